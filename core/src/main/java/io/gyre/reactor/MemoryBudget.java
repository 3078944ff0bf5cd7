package io.gyre.reactor;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Limits the bytes that many channels, on any loops, hold between them. Only a channel with a backlog has an account,
 * so one that keeps up never comes here.
 *
 * <p>Past the limit, accounts are evicted until the rest fit: first those that have stopped moving, and the largest
 * first. A moving account is judged without its largest message, so that big messages get through to peers that read
 * them, as long as those messages stay within a second helping of the limit.
 */
public final class MemoryBudget {
    /** The budget of all loops that were given no other. */
    public static final MemoryBudget SHARED =
            new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);

    private static final long STALLED_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long SCAN_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final long limitBytes;
    private final AtomicLong totalBytes = new AtomicLong();
    private final AtomicLong opened = new AtomicLong();
    private final Set<Account> accounts = ConcurrentHashMap.newKeySet();

    /** How many accounts hold each shared value. Guarded by itself. */
    private final IdentityHashMap<Object, Integer> sharers = new IdentityHashMap<>();

    private volatile long scannedAtNanos;
    private volatile long scannedAtBytes;

    /** Makes a budget. */
    public MemoryBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** The limit. */
    public long limitBytes() {
        return limitBytes;
    }

    /** What all accounts hold. */
    public long totalBytes() {
        return totalBytes.get();
    }

    /** Whether channels with a backlog should hold back new work. Reads that are under way need the other half. */
    public boolean isNearLimit() {
        return totalBytes.get() > limitBytes / 2;
    }

    /** Opens an account. {@code evict} may be run once, by any loop's thread. */
    public Account open(Runnable evict) {
        var account = new Account(evict);
        accounts.add(account);
        return account;
    }

    /** One channel's holdings. Only that channel's loop may call it. */
    public final class Account {
        private final long number = opened.incrementAndGet();
        private final Runnable evict;
        private volatile Holding holding = new Holding(this, 0, 0, 0);
        private long ownBytes;
        private long sharedBytes;
        private long queuedBytes;
        private boolean evicted; // guarded by the budget

        private Account(Runnable evict) {
            this.evict = evict;
        }

        /** Adds a value that other accounts may hold too, and that counts only once in the total. */
        public void share(Object value, long bytes) {
            sharedBytes += bytes;
            synchronized (sharers) {
                if (sharers.merge(value, 1, Integer::sum) == 1) {
                    totalBytes.addAndGet(bytes);
                }
            }
        }

        /** Undoes {@link #share}. */
        public void unshare(Object value, long bytes) {
            sharedBytes -= bytes;
            synchronized (sharers) {
                if (sharers.computeIfPresent(value, (_, count) -> count == 1 ? null : count - 1) == null) {
                    totalBytes.addAndGet(-bytes);
                }
            }
        }

        /** Says what the channel holds apart from shared values, and enforces the limit. */
        public void update(long bytes, long largestMessageBytes, long movedAtNanos, long nowNanos) {
            long all = bytes + sharedBytes;
            holding = new Holding(this, all, Math.min(largestMessageBytes, all), movedAtNanos);
            long total = totalBytes.addAndGet(bytes - ownBytes);
            ownBytes = bytes;
            // A scan takes time in proportion to the accounts, so it waits for time to pass or the total to grow.
            if (total > limitBytes
                    && (total > scannedAtBytes + limitBytes / 16 || nowNanos - scannedAtNanos > SCAN_NANOS)) {
                chooseVictims(nowNanos).forEach(victim -> victim.evict.run());
            }
        }

        /** Remembers the channel's unsent output, to spare every channel a field, and returns the growth. */
        public long noteQueued(long bytes) {
            long growth = bytes - queuedBytes;
            queuedBytes = bytes;
            return growth;
        }

        /** Ends an account that shares nothing. */
        public void close() {
            totalBytes.addAndGet(-ownBytes);
            accounts.remove(this);
        }
    }

    private record Holding(Account account, long bytes, long largestBytes, long movedAtNanos) {
        boolean isMoving(long nowNanos) {
            return nowNanos - movedAtNanos < STALLED_NANOS;
        }
    }

    private synchronized List<Account> chooseVictims(long nowNanos) {
        long total = totalBytes.get();
        long largestSum = 0;
        long largestMax = 0;
        List<Holding> candidates = new ArrayList<>();
        for (Account account : accounts) {
            Holding holding = account.holding;
            if (account.evicted) {
                total -= holding.bytes;
            } else {
                candidates.add(holding);
                largestSum += holding.largestBytes;
                largestMax = Math.max(largestMax, holding.largestBytes);
            }
        }
        candidates.sort(Comparator.comparing((Holding holding) -> holding.isMoving(nowNanos))
                .thenComparingLong(holding -> -holding.bytes)
                .thenComparingLong(holding -> holding.account.number));
        List<Account> victims = new ArrayList<>();
        for (Holding holding : candidates) {
            boolean moving = holding.isMoving(nowNanos);
            long pardoned = moving ? Math.min(largestSum - largestMax, limitBytes) + largestMax : largestMax;
            if (total - pardoned <= limitBytes) {
                break;
            }
            holding.account.evicted = true;
            victims.add(holding.account);
            total -= holding.bytes;
            largestSum -= holding.largestBytes;
        }
        scannedAtNanos = nowNanos;
        scannedAtBytes = Math.max(total, limitBytes - limitBytes / 16);
        return victims;
    }
}
