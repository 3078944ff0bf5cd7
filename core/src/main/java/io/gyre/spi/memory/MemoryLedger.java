package io.gyre.spi.memory;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SequencedSet;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One loop's accounts with a {@link MemoryBudget}. It grants reads in turn, and evicts those that have stalled. It
 * belongs to the loop, except for {@link #alert}.
 *
 * <p>An account that passes its ceiling waits in that ceiling's queue. So that half-read messages do not wait for each
 * other, one waiter of the servers' and one of the clients' is the senior, and reads on until its message is whole.
 */
public final class MemoryLedger {
    private static final int MAX_CEILING = 10;
    private static final int MAX_SERVERS_CEILING = 8;
    private static final int SMALL_REQUESTS_CEILING = 7;
    /** The ceilings in the order in which their waiters become seniors: those whose messages free the most come first. */
    private static final int[] SENIORITY = {8, 5, 6, 7, 9, 10};

    private static final long LOOK_NANOS = MILLISECONDS.toNanos(1);
    private static final long REVIEW_NANOS = MILLISECONDS.toNanos(250);

    /** From this many eighths of the limit, writes are outrunning their peers so far that the heap is in danger. */
    private static final int OVERDRAFT = 12;

    /** The loop. */
    public interface Host {
        long now();

        /** Any thread may call it. */
        boolean submit(Runnable task);

        void schedule(Runnable task, long delayNanos);
    }

    final MemoryBudget budget;

    private final Host host;
    private final SequencedSet<MemoryAccount> holders = new LinkedHashSet<>();
    private final List<SequencedSet<MemoryAccount>> queues = new ArrayList<>();
    private final @Nullable MemoryAccount[] seniors = new MemoryAccount[2];
    private final AtomicBoolean alerted = new AtomicBoolean();
    private final Runnable serveWaiters = this::serveWaiters;
    private volatile long largestStalledBytes;
    private boolean reviewDue;

    public MemoryLedger(MemoryBudget budget, Host host) {
        this.budget = budget;
        this.host = host;
        for (int ceiling = 0; ceiling <= MAX_CEILING; ceiling++) {
            queues.add(new LinkedHashSet<>());
        }
        budget.ledgers.add(this);
    }

    /** The loop has ended, and its accounts with it. */
    public void close() {
        budget.ledgers.remove(this);
        List.copyOf(holders).forEach(MemoryAccount::leave);
    }

    long now() {
        return host.now();
    }

    /** Memory is short, or has been released while some wait. Any thread may call it. */
    void alert() {
        if (!alerted.get() && alerted.compareAndSet(false, true)) {
            boolean submitted = false;
            try {
                submitted = host.submit(serveWaiters);
            } finally {
                if (!submitted) {
                    alerted.set(false);
                }
            }
        }
    }

    void rebook(MemoryAccount account, long chargedBytes, long sharedBytes) {
        long growth = chargedBytes - account.chargedBytes;
        long held = chargedBytes + sharedBytes;
        boolean grew = held > account.heldBytes;
        if ((held > 0) != (account.heldBytes > 0)) {
            var _ = held > 0 ? holders.add(account) : holders.remove(account);
        }
        account.chargedBytes = chargedBytes;
        account.heldBytes = held;
        if (growth != 0 && account.waiting) {
            budget.waitingBytes.addAndGet(growth);
        }
        if (growth != 0) {
            budget.charge(growth);
        }
        if (grew && account.backlogBytes > MemoryAccount.FREE_BYTES && excessOver(OVERDRAFT) > 0) {
            shedBacklogs();
        }
    }

    /** Returns whether an account may read now. If not, it waits. */
    boolean admit(MemoryAccount account) {
        SequencedSet<MemoryAccount> queue = queues.get(account.ceiling);
        if (account.waiting) {
            return false;
        }
        boolean senior = seniors[side(account.ceiling)] == account;
        if (senior ? seniorMayRead(account) : (account.granted || queue.isEmpty()) && room(account) >= 0) {
            return true;
        }
        if (account.granted || senior) {
            queue.addFirst(account);
        } else {
            queue.add(account);
        }
        dismiss(account);
        account.waiting = true;
        account.waitBeganNanos = now();
        budget.waitingBytes.addAndGet(account.chargedBytes);
        if (budget.waiters.getAndIncrement() == 0) {
            budget.alertLedgers();
        }
        alert();
        return false;
    }

    /** Takes away its place in a queue, its grant and its seniority. */
    void dismiss(MemoryAccount account) {
        stopWaiting(account);
        account.granted = false;
        endSeniority(account);
    }

    private void stopWaiting(MemoryAccount account) {
        if (account.waiting) {
            account.onWaitOver();
            account.waiting = false;
            queues.get(account.ceiling).remove(account);
            budget.waitingBytes.addAndGet(-account.chargedBytes);
            budget.waiters.decrementAndGet();
        }
    }

    void endSeniority(MemoryAccount account) {
        if (seniors[side(account.ceiling)] == account && !account.granted) {
            seniors[side(account.ceiling)] = null;
            alert();
        }
    }

    private static int side(int ceiling) {
        return ceiling <= MAX_SERVERS_CEILING ? 0 : 1;
    }

    /** What an account holds itself never stops a small read, which may be what lets its output go. */
    private long room(MemoryAccount account) {
        boolean small = account.ceiling == SMALL_REQUESTS_CEILING || account.ceiling == MAX_CEILING;
        return budget.eighths(account.ceiling) - budget.totalBytes() + (small ? account.heldBytes : 0);
    }

    /** It may up to the highest ceiling, since paused channels may be waiting for its message; or if hardly anything but finishing a message frees memory. */
    private boolean seniorMayRead(MemoryAccount account) {
        long others = budget.totalBytes() - account.chargedBytes;
        long othersWaiting = budget.waitingBytes.get() - (account.waiting ? account.chargedBytes : 0);
        return others <= budget.eighths(side(account.ceiling) == 0 ? MAX_SERVERS_CEILING : MAX_CEILING)
                || others - othersWaiting <= budget.eighths(1);
    }

    private void serveWaiters() {
        alerted.set(false);
        long promised = 0;
        for (int ceiling = MAX_CEILING; ceiling > 0; ceiling--) {
            for (var queue = queues.get(ceiling); !queue.isEmpty() && room(queue.getFirst()) >= promised; ) {
                promised += MemoryAccount.FREE_BYTES;
                grant(queue.getFirst());
            }
        }
        for (int ceiling : SENIORITY) {
            var queue = queues.get(ceiling);
            if (seniors[side(ceiling)] == null && !queue.isEmpty() && seniorMayRead(queue.getFirst())) {
                appoint(queue.getFirst());
            }
        }
        if (!reviewDue && (budget.waiters.get() > 0 || budget.totalBytes() > budget.limitBytes())) {
            host.schedule(this::review, REVIEW_NANOS);
            reviewDue = true;
        }
    }

    /** One that turns out to have nothing to read must not keep the others waiting. */
    private void appoint(MemoryAccount account) {
        seniors[side(account.ceiling)] = account;
        grant(account);
        host.schedule(
                () -> account.holder.afterLooking(() -> {
                    if (account.granted && seniors[side(account.ceiling)] == account) {
                        dismiss(account);
                    }
                }),
                LOOK_NANOS);
    }

    private void grant(MemoryAccount account) {
        stopWaiting(account);
        account.granted = true;
        account.holder.onGranted();
    }

    /** Evicts the largest stalled holders. It runs a few times a second while memory is short, and never on a read. */
    private void review() {
        reviewDue = false;
        boolean needed = budget.waiters.get() > 0 || budget.totalBytes() > budget.limitBytes();
        var stalled = new PriorityQueue<MemoryAccount>(Comparator.comparingLong(account -> -account.heldBytes));
        holders.stream()
                .filter(account -> needed && !account.condemned && account.isStalled())
                .forEach(stalled::add);
        long largest = budget.ledgers.stream()
                .filter(other -> other != this)
                .mapToLong(other -> other.largestStalledBytes)
                .max()
                .orElse(0);
        while (!stalled.isEmpty() && excessOver(4) > 0 && stalled.element().heldBytes >= largest / 2) {
            condemn(stalled.remove());
        }
        largestStalledBytes = stalled.isEmpty() || excessOver(4) <= 0 ? 0 : stalled.element().heldBytes;

        serveWaiters();
    }

    private void condemn(MemoryAccount account) {
        long bytes = account.heldBytes;
        account.condemned = true;
        budget.condemnedBytes.addAndGet(bytes);
        account.holder.afterLooking(() -> {
            account.condemned = false;
            budget.condemnedBytes.addAndGet(-bytes);
            if (account.isStalled()) {
                evict(account, "it held " + bytes + " bytes, and its peer moved less than 4 KiB a second");
            }
        });
    }

    /** Writes cannot be refused, so channels that are written to regardless of their peers go, moving ones last. */
    private void shedBacklogs() {
        var backlogs = new PriorityQueue<>(Comparator.comparing((MemoryAccount account) -> account.hasCredit())
                .thenComparingLong(account -> -account.heldBytes));
        holders.stream()
                .filter(account -> account.backlogBytes > MemoryAccount.FREE_BYTES)
                .forEach(backlogs::add);
        for (long excess = excessOver(OVERDRAFT - 1); excess > 0 && !backlogs.isEmpty(); ) {
            MemoryAccount account = backlogs.remove();
            excess -= account.heldBytes;
            evict(account, "it had the largest backlog, which kept growing");
        }
    }

    private void evict(MemoryAccount account, String why) {
        account.holder.abortForMemory(
                why + ", when all channels together had used up maxBufferedBytes (" + budget.limitBytes() + ")");
        account.updateClosed();
    }

    private long excessOver(int eighths) {
        return budget.totalBytes() - budget.condemnedBytes.get() - budget.eighths(eighths);
    }
}
