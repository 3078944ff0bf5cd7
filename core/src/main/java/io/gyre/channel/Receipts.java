package io.gyre.channel;

import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The futures that wait for the kernel to take a connection's output up to some point. It belongs to the loop. */
final class Receipts {
    private record Mark(long position, CompletableFuture<@Nullable Void> receipt) {}

    private final ArrayDeque<Mark> marks = new ArrayDeque<>(2);

    /** Those whose bytes a stage still holds, so that their position is not yet known. */
    private final ArrayDeque<CompletableFuture<@Nullable Void>> unplaced = new ArrayDeque<>(2);

    private long sentBytes;

    void add(CompletableFuture<@Nullable Void> receipt) {
        unplaced.add(receipt);
    }

    /** Every receipt's bytes are now among the queued ones. */
    void place(long queuedBytes) {
        while (!unplaced.isEmpty()) {
            marks.add(new Mark(sentBytes + queuedBytes, unplaced.remove()));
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
            place(0);
            var failure = new ChannelClosedException(reason);
            marks.forEach(mark -> mark.receipt.completeExceptionally(failure));
        }
    }
}
