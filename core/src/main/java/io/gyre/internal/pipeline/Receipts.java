package io.gyre.internal.pipeline;

import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The futures that wait for a channel's output to be taken up to some point. It belongs to the loop. */
final class Receipts {
    /** A future, and the position of its last byte: in the output of the stage that holds it, or else in the queue. */
    private static final class Receipt {
        final CompletableFuture<@Nullable Void> future;

        @Nullable
        StageLayer<?, ?, ?, ?> holder;

        long position;

        Receipt(CompletableFuture<@Nullable Void> future) {
            this.future = future;
        }

        void findHolder(@Nullable StageLayer<?, ?, ?, ?> from) {
            for (holder = from; holder != null && holder.heldBytes() == 0; ) {
                holder = holder.lower();
            }
            position = holder == null ? 0 : holder.passedBytes() + holder.waitingBytes();
        }

        /** Returns whether it has left the last stage. */
        boolean follow() {
            if (holder != null && (holder.heldBytes() == 0 || holder.passedBytes() >= position)) {
                findHolder(holder.lower());
            }
            return holder == null;
        }
    }

    private final ArrayDeque<Receipt> unplaced = new ArrayDeque<>(2);
    private final ArrayDeque<Receipt> placed = new ArrayDeque<>(2);
    private long sentBytes;

    void add(CompletableFuture<@Nullable Void> future, @Nullable StageLayer<?, ?, ?, ?> top) {
        var receipt = new Receipt(future);
        receipt.findHolder(top);
        unplaced.add(receipt);
    }

    /** Gives a position to those whose bytes are now among the queued ones. */
    void place(long queuedBytes) {
        while (!unplaced.isEmpty() && unplaced.getFirst().follow()) {
            placed.add(unplaced.remove());
            placed.getLast().position = sentBytes + queuedBytes;
        }
    }

    void sent(int count) {
        sentBytes += count;
    }

    /** Completes those that are due, but none that their callbacks add. Returns whether any are left. */
    boolean completeDue() {
        for (int count = placed.size(); count > 0 && placed.getFirst().position <= sentBytes; count--) {
            placed.remove().future.complete(null);
        }
        return !placed.isEmpty() || !unplaced.isEmpty();
    }

    /** Completes those that are due, and fails the rest. */
    void finish(CloseReason reason) {
        if (completeDue()) {
            var failure = new ChannelClosedException(reason);
            placed.addAll(unplaced);
            placed.forEach(receipt -> receipt.future.completeExceptionally(failure));
        }
    }
}
