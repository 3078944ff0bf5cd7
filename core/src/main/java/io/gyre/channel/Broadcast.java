package io.gyre.channel;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * An encoded message in a group's log. Each member keeps its place in the log, so a message takes memory once, and goes
 * when the last member has passed it. Only {@code next} changes, once.
 */
final class Broadcast {
    /**
     * Numbers the broadcasts of all groups, so that they can be ordered among each other and among writes. It wraps.
     */
    private static final AtomicInteger EPOCH = new AtomicInteger();

    private static final int OVERHEAD_BYTES = 128;

    final int epoch;
    final Bytes head;
    final @Nullable Payload body;
    final long exceptId;

    /** The memory that this and all earlier messages of the log have taken. */
    final long totalBytes;

    volatile @Nullable Broadcast next;

    /** The start of a log. */
    Broadcast() {
        epoch = 0;
        head = Bytes.EMPTY;
        body = null;
        exceptId = 0;
        totalBytes = 0;
    }

    /** Appends to a log, whose lock the caller holds. */
    Broadcast(Broadcast last, Bytes head, @Nullable Payload body, long exceptId) {
        epoch = EPOCH.incrementAndGet();
        this.head = head;
        this.body = body;
        this.exceptId = exceptId;
        totalBytes = last.totalBytes + OVERHEAD_BYTES + head.size() + (body instanceof Bytes bytes ? bytes.size() : 0);
        last.next = this;
    }

    static int epoch() {
        return EPOCH.get();
    }
}
