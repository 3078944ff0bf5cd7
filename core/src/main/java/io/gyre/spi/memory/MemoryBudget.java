package io.gyre.spi.memory;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Limits what peers make many channels, on any loops, keep between them. It has only the totals; each loop's
 * {@link MemoryLedger} has that loop's accounts, so no lock is shared. Any thread may call it.
 */
public final class MemoryBudget {
    /** The budget of all loops that were given no other. */
    public static final MemoryBudget SHARED =
            new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);

    /** The parts of the total that belong to servers' and to clients' accounts which wait for more. */
    final AtomicLong serversWaitingBytes = new AtomicLong();

    final AtomicLong clientsWaitingBytes = new AtomicLong();

    /** The part that belongs to clients' accounts. */
    final AtomicLong clientsBytes = new AtomicLong();

    /** The part that belongs to accounts which are about to be evicted. */
    final AtomicLong condemnedBytes = new AtomicLong();

    /** The part that is unsent output. */
    final AtomicLong outputBytes = new AtomicLong();

    final AtomicInteger waiters = new AtomicInteger();
    final List<MemoryLedger> ledgers = new CopyOnWriteArrayList<>();

    private final long limitBytes;
    private final AtomicLong totalBytes = new AtomicLong();

    /** How many queues hold each large value. */
    private final Map<Identity, Integer> sharers = new ConcurrentHashMap<>();

    private record Identity(Object value) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Identity that && value == that.value;
        }

        @Override
        public int hashCode() {
            return System.identityHashCode(value);
        }
    }

    public MemoryBudget(long limitBytes) {
        this.limitBytes = Math.min(limitBytes, Long.MAX_VALUE / 16);
    }

    public long limitBytes() {
        return limitBytes;
    }

    public long totalBytes() {
        return totalBytes.get();
    }

    /** Whether half is in use. From there on reads need a grant, and channels take on little at a time. */
    public boolean isTight() {
        return totalBytes.get() > limitBytes / 2;
    }

    /** Whether unsent output has taken the total well past the limit, or would with so much more. */
    public boolean isOverdrawnByOutput(long moreBytes) {
        return totalBytes.get() + moreBytes > eighths(10) && outputBytes.get() > eighths(3);
    }

    /** So many eighths of the limit. */
    public long eighths(int count) {
        return limitBytes * count / 8;
    }

    /** Charges bytes, or with a negative number releases them. */
    public void charge(long bytes) {
        long total = totalBytes.addAndGet(bytes);
        if (bytes < 0 ? waiters.get() > 0 : total > limitBytes && total - bytes <= limitBytes) {
            alertLedgers();
        }
    }

    /** As {@link #charge}, for what clients hold. What has no account must be freed without any more of their reads. */
    public void chargeClients(long bytes) {
        clientsBytes.addAndGet(bytes);
        charge(bytes);
    }

    /** Charges a value that others may hold too, and that counts once. No one value fills more than half the budget. */
    public void share(Object value, long bytes) {
        if (sharers.merge(new Identity(value), 1, Integer::sum) == 1) {
            chargeOutput(Math.min(bytes, limitBytes / 2));
        }
    }

    /** Undoes {@link #share}. */
    public void unshare(Object value, long bytes) {
        if (sharers.computeIfPresent(new Identity(value), (_, count) -> count == 1 ? null : count - 1) == null) {
            chargeOutput(-Math.min(bytes, limitBytes / 2));
        }
    }

    private void chargeOutput(long bytes) {
        outputBytes.addAndGet(bytes);
        charge(bytes);
    }

    void alertLedgers() {
        ledgers.forEach(MemoryLedger::alert);
    }
}
