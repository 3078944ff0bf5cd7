package io.gyre.internal.pipeline;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.channel.CloseReason;
import io.gyre.spi.stream.SegmentQueue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A channel's unsent output: the segments that its I/O takes from, what stages hold back, the futures that wait for it,
 * and whether there is room for more. It belongs to the loop, except for {@link #isFull}.
 */
final class WriteQueue extends SegmentQueue {
    private static final int MAX_REPLY_GUESS_BYTES = 64 * 1024;

    private @Nullable Receipts receipts;
    private int heldBytes;

    /** The memory in use when the last message had been added, and the most that any one of those still queued took. */
    private int measuredBytes;

    private int largestMessageBytes;
    private int lastSentBytes;

    /** When its I/O last took bytes, or began to refuse them. */
    private long activeAtNanos;

    /** Whether bytes have been refused since the queue was last empty. */
    private boolean blocked;

    private boolean lostMessages;
    private volatile boolean full;

    /** Its segments, files included, and what stages hold back. */
    long totalBytes() {
        return size() + heldBytes;
    }

    int heldBytes() {
        return heldBytes;
    }

    void hold(int moreBytes) {
        heldBytes += moreBytes;
    }

    boolean isBlocked() {
        return blocked;
    }

    boolean isFull() {
        return full;
    }

    void setFull(boolean on) {
        full = on;
    }

    long activeAtNanos() {
        return activeAtNanos;
    }

    /** A wait for the peer begins now, unless one is under way. */
    void startClock(long nowNanos) {
        activeAtNanos = blocked || (full && heldBytes > 0) ? activeAtNanos : nowNanos;
    }

    /** A message that was accepted will never be sent. */
    void noteLoss() {
        lostMessages = true;
    }

    boolean hasUnsent() {
        return lostMessages || totalBytes() > 0;
    }

    /** A message has brought the output's memory to so many bytes. Returns how many it took. */
    long noteMessage(long memoryBytes) {
        long messageBytes = memoryBytes - measuredBytes;
        largestMessageBytes = Math.clamp(messageBytes, largestMessageBytes, Integer.MAX_VALUE);
        measuredBytes = Math.clamp(memoryBytes, 0, Integer.MAX_VALUE);
        return messageBytes;
    }

    int largestMessageBytes() {
        return largestMessageBytes;
    }

    /** Of so many bytes in memory, those beyond the largest message, which limits excuse. */
    long backlogOf(long memoryBytes) {
        return Math.max(0, memoryBytes - largestMessageBytes);
    }

    /** Input is about to be delivered. Its replies are likely as long as the last ones, so make room for them at once. */
    void expectReplies() {
        if (!blocked) {
            BUFFERS.reserve(tail(), Math.min(lastSentBytes, MAX_REPLY_GUESS_BYTES));
        }
    }

    void releaseUnusedRoom() {
        if (tail().isEmpty()) {
            BUFFERS.trim(tail());
        }
    }

    /** Drops bytes that have been taken. Returns whether the peer made the room for them, some time after a refusal. */
    boolean sent(int count, boolean refusedMore, long nowNanos) {
        boolean byPeer = count > 0 && blocked && nowNanos != activeAtNanos;
        activeAtNanos = count > 0 || !blocked ? nowNanos : activeAtNanos;
        if (receipts != null) {
            receipts.sent(count);
        }
        remove(count);
        lastSentBytes = count;
        blocked = refusedMore || (blocked && size() > 0);
        if (blocked) {
            sealIfLarge();
        }
        return byPeer;
    }

    /** Some output has gone, and so many bytes are left in memory. */
    void noteLeft(long memoryBytes) {
        measuredBytes = Math.clamp(memoryBytes, 0, Integer.MAX_VALUE);
        largestMessageBytes = Math.min(largestMessageBytes, measuredBytes);
    }

    /** Has a future completed when all that has been written so far, from the given stage down, has been taken. */
    void expect(CompletableFuture<@Nullable Void> receipt, @Nullable StageLayer<?, ?, ?, ?> top) {
        receipts = receipts != null ? receipts : new Receipts();
        receipts.add(receipt, heldBytes == 0 ? null : top);
    }

    boolean hasReceipts() {
        return receipts != null;
    }

    /** Not inside a write, where bytes may be on their way from one stage to the next. */
    void placeReceipts() {
        if (receipts != null && !lostMessages) {
            receipts.place(size());
        }
    }

    void completeReceipts() {
        if (receipts != null && !receipts.completeDue()) {
            receipts = null;
        }
    }

    void finishReceipts(CloseReason reason) {
        Receipts pending = receipts;
        receipts = null;
        if (pending != null) {
            pending.finish(reason);
        }
    }
}
