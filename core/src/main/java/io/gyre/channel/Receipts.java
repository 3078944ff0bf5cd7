package io.gyre.channel;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The futures that wait for the kernel to take a connection's output up to some point. It belongs to the loop. */
final class Receipts {
    private record Mark(long position, CompletableFuture<@Nullable Void> receipt) {}

    /** A receipt, and how far down the pipeline the last of its bytes is known to be. */
    private static final class Unplaced {
        final CompletableFuture<@Nullable Void> receipt;
        private @Nullable Stage<?, ?, ?, ?> holder;
        private long mark;

        Unplaced(CompletableFuture<@Nullable Void> receipt, Layer<?, ?> top) {
            this.receipt = receipt;
            findHolder(top);
        }

        /** Returns whether it has left the last stage. */
        boolean follow() {
            if (holder != null && holder.hasPassed(mark)) {
                findHolder(holder.below);
            }
            return holder == null;
        }

        private void findHolder(Layer<?, ?> from) {
            holder = null;
            for (var layer = from; holder == null && layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
                if (stage.heldBytes > 0) {
                    holder = stage;
                    mark = stage.outputMark();
                }
            }
        }
    }

    private final ArrayDeque<Mark> marks = new ArrayDeque<>(2);

    /** Those whose bytes a stage still holds, so that their position is not yet known. */
    private final ArrayDeque<Unplaced> unplaced = new ArrayDeque<>(2);

    private long sentBytes;

    void add(CompletableFuture<@Nullable Void> receipt, Layer<?, ?> top) {
        unplaced.add(new Unplaced(receipt, top));
    }

    /** Gives a position to those whose bytes are now among the queued ones. */
    void place(long queuedBytes) {
        while (!unplaced.isEmpty() && unplaced.getFirst().follow()) {
            marks.add(new Mark(sentBytes + queuedBytes, unplaced.remove().receipt));
        }
    }

    void sent(int count) {
        sentBytes += count;
    }

    /** Completes those that are due, but none that their callbacks add. Returns whether any are left. */
    boolean completeDue() {
        for (int count = marks.size(); count > 0 && marks.getFirst().position <= sentBytes; count--) {
            marks.remove().receipt.complete(null);
        }
        return !marks.isEmpty() || !unplaced.isEmpty();
    }

    /** Completes those that are due, and fails the rest. */
    void finish(CloseReason reason) {
        if (completeDue()) {
            var failure = new ChannelClosedException(reason);
            marks.forEach(mark -> mark.receipt.completeExceptionally(failure));
            unplaced.forEach(waiting -> waiting.receipt.completeExceptionally(failure));
        }
    }
}
