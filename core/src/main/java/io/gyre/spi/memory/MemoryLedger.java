package io.gyre.spi.memory;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.SequencedSet;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One loop's accounts with a {@link MemoryBudget}. It grants reads in turn, and evicts those that have stalled. It
 * belongs to the loop, except for {@link #alert}.
 *
 * <p>An account that passes its ceiling waits in that ceiling's queue. So that half-read messages do not wait for each
 * other, one waiter of the servers' and one of the clients' is the senior, and reads on until its message is whole.
 */
public final class MemoryLedger {

    /** Whose waiters become seniors first: those whose messages free the most. */
    private static final List<Ceiling> SENIORITY = List.of(
            Ceiling.FINISHING,
            Ceiling.LARGE,
            Ceiling.MODEST,
            Ceiling.SMALL,
            Ceiling.CLIENT_LARGE,
            Ceiling.CLIENT_SMALL);

    private static final List<Ceiling> HIGHEST_FIRST = List.of(Ceiling.values()).reversed();

    private static final long POLL_NANOS = MILLISECONDS.toNanos(1);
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
    private final Map<Ceiling, SequencedSet<MemoryAccount>> queues = new EnumMap<>(Ceiling.class);
    private final @Nullable MemoryAccount[] seniors = new MemoryAccount[2];
    private final AtomicBoolean alerted = new AtomicBoolean();
    private final Runnable serveWaiters = this::serveWaiters;
    private volatile long largestStalledBytes;
    private boolean reviewDue;
    private long appointments;

    public MemoryLedger(MemoryBudget budget, Host host) {
        this.budget = budget;
        this.host = host;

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
            waitingBytes(account).addAndGet(growth);
        }
        if (account.carrier != null) {
            depend(account, account.carrier);
        }
        if (growth != 0 && !account.holder.isAccepted()) {
            budget.chargeClients(growth);
        } else if (growth != 0) {
            budget.charge(growth);
        }
        if (account.waiting && account.holdsForStreams()) {
            grant(account);
        }
        if (grew && account.isOutrun() && excessOver(OVERDRAFT) > 0) {
            shedBacklogs();
        }
    }

    /** What a channel on a stream holds for its peer waits whenever its carrier does. */
    private void depend(MemoryAccount account, MemoryAccount carrier) {
        long growth = (account.awaitsPeer() ? account.chargedBytes : 0) - account.dependentBytes;
        account.dependentBytes += growth;
        carrier.carriedBytes += growth;
        if (growth != 0 && carrier.waiting) {
            waitingBytes(carrier).addAndGet(growth);
            alert();
        }
    }

    /** Returns whether an account may read now. If not, it waits. */
    boolean mayReadOrEnqueue(MemoryAccount account) {
        SequencedSet<MemoryAccount> queue = queue(account.ceiling);
        if (account.waiting) {
            return false;
        }
        MemoryAccount first = seniors[side(account.ceiling)];
        if (first != null && first.carrier == account) {
            // The rest of the senior's message comes through it.
            return true;
        }
        if (account.holdsForStreams()) {
            // That output can leave only if the peer's credits are read. Flow control bounds what comes with them.
            return true;
        }
        boolean senior = first == account;
        if (senior ? seniorMayRead(account) : (account.granted || queue.isEmpty()) && room(account) >= 0) {
            return true;
        }
        if (account.granted || senior) {
            queue.addFirst(account);
        } else {
            queue.add(account);
        }
        account.granted = false;
        endSeniority(account);
        account.waiting = true;
        account.waitBeganNanos = now();
        waitingBytes(account).addAndGet(account.stuckBytes());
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
            queue(account.ceiling).remove(account);
            waitingBytes(account).addAndGet(-account.stuckBytes());
            budget.waiters.decrementAndGet();
        }
    }

    /** If every short pause gave the next waiter a turn, all their messages would grow, so far past the limit it does not. */
    void onPaused(MemoryAccount account) {
        if (account.inputBytes <= MemoryAccount.FREE_BYTES || mayChangeSeniors()) {
            endSeniority(account);
        } else if (seniors[side(account.ceiling)] == account && !account.pausedAsSenior) {
            account.pausedAsSenior = true;
            account.pausedAtNanos = now();
        }
    }

    /** Whether there is room for another message to grow before the senior's is whole. */
    private boolean mayChangeSeniors() {
        return excessOver(OVERDRAFT - 2) < 0;
    }

    void endSeniority(MemoryAccount account) {
        if (seniors[side(account.ceiling)] == account && !account.granted) {
            account.pausedAsSenior = false;
            seniors[side(account.ceiling)] = null;
            alert();
        }
    }

    private SequencedSet<MemoryAccount> queue(Ceiling ceiling) {
        return queues.computeIfAbsent(ceiling, _ -> new LinkedHashSet<>());
    }

    private static int side(Ceiling ceiling) {
        return ceiling.isForClients() ? 1 : 0;
    }

    private AtomicLong waitingBytes(MemoryAccount account) {
        return account.holder.isAccepted() ? budget.serversWaitingBytes : budget.clientsWaitingBytes;
    }

    /** What an account holds itself never stops a small read, which may be what lets its output go. */
    private long room(MemoryAccount account) {
        boolean small = account.ceiling == Ceiling.SMALL || account.ceiling == Ceiling.CLIENT_SMALL;
        return budget.eighths(account.ceiling.eighths)
                - totalFor(account.ceiling, account)
                + (small ? account.heldBytes : 0);
    }

    /** The total, less what must not shut out those under a ceiling. */
    private long totalFor(Ceiling ceiling, MemoryAccount asker) {
        long total = budget.totalBytes();
        if (ceiling.isForClients()) {
            // Servers' requests may be waiting for the clients' replies.
            return Math.min(total, budget.eighths(7) + budget.clientsBytes.get() + budget.outputBytes.get());
        }
        // The answer must not change when the asker stops waiting, or it would be granted and refused without end.
        long waiting = budget.serversWaitingBytes.get() + (asker.waiting ? 0 : asker.stuckBytes());
        // Half-read messages that wait count for one eighth at most, and at most four are overlooked.
        return ceiling == Ceiling.SMALL ? total - Math.clamp(waiting - budget.eighths(1), 0, budget.eighths(4)) : total;
    }

    /** A senior may read while the others hold no more than the highest ceiling of its side, since paused channels may be waiting for its message. It also may if next to nothing would be freed without it. */
    private boolean seniorMayRead(MemoryAccount account) {
        boolean client = account.ceiling.isForClients();
        Ceiling highest = client ? Ceiling.CLIENT_SMALL : Ceiling.FINISHING;
        long moving = (client
                        ? budget.clientsBytes.get() + budget.outputBytes.get()
                        : budget.totalBytes() - budget.serversWaitingBytes.get())
                - budget.clientsWaitingBytes.get();
        return totalFor(highest, account) - account.chargedBytes <= budget.eighths(highest.eighths)
                || moving - (account.waiting ? 0 : account.stuckBytes()) <= budget.eighths(1);
    }

    private void serveWaiters() {
        alerted.set(false);
        long promised = 0;
        for (Ceiling ceiling : HIGHEST_FIRST) {
            for (var queue = queue(ceiling); !queue.isEmpty() && room(queue.getFirst()) >= promised; ) {
                promised += MemoryAccount.FREE_BYTES;
                grant(queue.getFirst());
            }
        }
        for (Ceiling ceiling : SENIORITY) {
            var queue = queue(ceiling);
            if (seniors[side(ceiling)] == null && !queue.isEmpty() && seniorMayRead(queue.getFirst())) {
                // Every other time the newest goes first, so that a crowd which has stalled cannot hold it up for
                // minutes.
                boolean newest = !ceiling.isForClients() && appointments++ % 2 == 1;
                appoint(newest ? newestOfServers() : queue.getFirst());
            }
        }
        if (!reviewDue && (budget.waiters.get() > 0 || budget.totalBytes() > budget.limitBytes())) {
            host.schedule(this::review, REVIEW_NANOS);
            reviewDue = true;
        }
    }

    private MemoryAccount newestOfServers() {
        return queues.values().stream()
                .filter(queue -> !queue.isEmpty())
                .map(SequencedSet::getLast)
                .filter(account -> account.holder.isAccepted())
                .max(Comparator.comparingLong(account -> account.waitBeganNanos - now()))
                .orElseThrow();
    }

    /** One that turns out to have nothing to read must not keep the others waiting. */
    private void appoint(MemoryAccount account) {
        seniors[side(account.ceiling)] = account;
        grant(account);
        if (account.carrier != null && account.carrier.waiting) {
            grant(account.carrier);
        }
        BooleanSupplier unused = () -> (seniors[0] == account || seniors[1] == account) && account.granted;
        host.schedule(
                () -> {
                    // If it is no longer the senior, it may be on another loop.
                    if (unused.getAsBoolean()) {
                        account.holder.afterNextPoll(() -> {
                            if (unused.getAsBoolean()) {
                                dismiss(account);
                            }
                        });
                    }
                },
                POLL_NANOS);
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
                .filter(account -> needed && account.condemnedBytes == 0 && account.isStalled())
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
        for (MemoryAccount senior : seniors) {
            // One whose peer is silent keeps what it holds until it is evicted. Meanwhile the next may try.
            if (senior != null && senior.isQuiet(REVIEW_NANOS) && mayChangeSeniors()) {
                endSeniority(senior);
            } else if (senior != null
                    && senior.pausedAsSenior
                    && now() - senior.pausedAtNanos > MemoryAccount.GRACE_NANOS) {
                // Its pause may last until another's message is whole.
                endSeniority(senior);
            }
        }

        serveWaiters();
    }

    private void condemn(MemoryAccount account) {
        long bytes = account.heldBytes;
        account.condemnedBytes = bytes;
        budget.condemnedBytes.addAndGet(bytes);
        account.holder.afterNextPoll(() -> {
            pardon(account);
            if (account.isStalled()) {
                evict(account, "it held " + bytes + " bytes, and its peer moved less than 4 KiB a second");
            }
        });
    }

    void pardon(MemoryAccount account) {
        budget.condemnedBytes.addAndGet(-account.condemnedBytes);
        account.condemnedBytes = 0;
    }

    /** Writes cannot be refused, so channels that are written to regardless of their peers go, moving ones last. */
    private void shedBacklogs() {
        var backlogs = new PriorityQueue<>(Comparator.comparing((MemoryAccount account) -> account.hasCredit())
                .thenComparingLong(account -> -account.heldBytes));
        holders.stream().filter(account -> account.isOutrun()).forEach(backlogs::add);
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
