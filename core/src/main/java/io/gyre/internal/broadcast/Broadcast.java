package io.gyre.internal.broadcast;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.internal.loop.CommandQueue;
import java.util.List;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * An encoded message in a group's log. Each member keeps its place in the log, so a message takes memory once, and goes
 * when the last member has passed it. Only {@code next} changes, once.
 *
 * <p>The broadcasts of all groups are numbered by one epoch, which orders them among each other and among writes.
 */
final class Broadcast {
    /** How many of the latest broadcasts can be looked up by their epoch. */
    static final int RECENT = 4096;

    private static final int OVERHEAD_BYTES = 128;

    /** The ids of their groups. It is also the lock under which an epoch is given. */
    private static final AtomicLongArray RECENT_GROUPS = new AtomicLongArray(RECENT);

    final long epoch;
    final List<Payload> parts;
    final long exceptId;

    /** The memory that this and all earlier messages of the log have taken. */
    final long totalBytes;

    volatile @Nullable Broadcast next;

    Broadcast(long epoch, List<Payload> parts, long exceptId, long totalBytes) {
        this.epoch = epoch;
        this.parts = parts;
        this.exceptId = exceptId;
        this.totalBytes = totalBytes;
    }

    /** Appends to the log that this ends. The epoch is published last, so whoever sees it can find the message. */
    Broadcast append(long groupId, List<Payload> message, long except) {
        long bytes = totalBytes + OVERHEAD_BYTES;
        for (Payload part : message) {
            bytes += part instanceof Bytes value ? value.size() : 0;
        }
        synchronized (RECENT_GROUPS) {
            var added = new Broadcast(CommandQueue.EPOCH.get() + 1, message, except, bytes);
            next = added;
            RECENT_GROUPS.set((int) (added.epoch % RECENT), groupId);
            CommandQueue.EPOCH.set(added.epoch);
            return added;
        }
    }

    /** The group of a recent epoch. It is right if that is still recent afterwards. */
    static long groupOf(long epoch) {
        return RECENT_GROUPS.get((int) (epoch % RECENT));
    }
}
