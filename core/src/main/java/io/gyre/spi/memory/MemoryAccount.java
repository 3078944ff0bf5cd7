package io.gyre.spi.memory;

import static java.util.concurrent.TimeUnit.SECONDS;

import org.jspecify.annotations.Nullable;

/**
 * What one channel keeps, whether it may take in more, and whether its peer keeps up the least rate. It belongs to its
 * ledger's loop. A channel that keeps next to nothing never has one.
 */
public final class MemoryAccount {
    /** A channel may keep this much uncharged. The limit on connections covers it. */
    public static final int FREE_BYTES = 2048;

    /** The least rate, at which a peer earns time. */
    private static final long NANOS_PER_BYTE = SECONDS.toNanos(1) / 4096;

    static final long GRACE_NANOS = SECONDS.toNanos(3);

    /** A slow reader's progress shows only in steps of about 64 KiB, so it can earn the time for one. */
    private static final long READERS_CREDIT_NANOS = SECONDS.toNanos(16);

    private static final int MODEST_BYTES = 32 * 1024;
    private static final int GRANT_BYTES = 16 * 1024;

    /** The channel. */
    public interface Holder {
        /** Whether it is a server's. Those stop first, so that handlers which hold memory can still use clients. */
        boolean isAccepted();

        /** Its wait is over: it may ask again. */
        void onGranted();

        /** Polls its peer, and then runs the action. */
        void afterNextPoll(Runnable action);

        void abortForMemory(String why);
    }

    final Holder holder;

    /** What it adds to the total, apart from shared values. */
    long chargedBytes;

    /** Messages that have not all come, or have not been decoded. */
    long inputBytes;

    /** All that it holds, shared values included. */
    long heldBytes;

    /** The output that waits beyond its largest message. */
    long backlogBytes;

    /** That of its last request. */
    Ceiling ceiling = Ceiling.SMALL;

    /** Whether it has waited its turn, and has yet to use that. */
    boolean granted;

    boolean waiting;
    /** What it held when it was chosen for eviction, until its peer has been polled. */
    long condemnedBytes;

    long waitBeganNanos;

    /** Whether it has stayed the senior through a pause, and since when. */
    boolean pausedAsSenior;

    long pausedAtNanos;

    /** That of the connection on whose stream it runs. Its peer cannot be heard while that waits. */
    final @Nullable MemoryAccount carrier;

    /** What the channels on its streams hold until their peer moves, and its own part in its carrier's. */
    long carriedBytes;

    long dependentBytes;

    private MemoryLedger ledger;
    private long workBytes;
    private long queuedBytes;
    private long streamsOwnBytes;
    private long streamsSharedBytes;
    private long outputBytes;
    private long waitedNanos;
    private boolean awaitsPeer;
    private boolean wasBlocked;
    private boolean hasTaken;

    /** When it counts as stalled, unless its peer moves more bytes; or, while it is not the peer's turn, how soon. */
    private long dueNanos;

    public MemoryAccount(MemoryLedger ledger, Holder holder, @Nullable MemoryAccount carrier) {
        this.carrier = carrier;
        this.ledger = ledger;
        this.holder = holder;
    }

    /** Changes what its handlers hold. That counts from the next {@link #update}. */
    public void addWork(long bytes) {
        workBytes += bytes;
    }

    /** Changes the output that its streams hold. That counts from the next {@link #update}. */
    public void holdForStreams(long ownBytes, long sharedBytes) {
        streamsOwnBytes = ownBytes;
        streamsSharedBytes = sharedBytes;
    }

    public boolean holdsForStreams() {
        return streamsOwnBytes + streamsSharedBytes > FREE_BYTES;
    }

    /**
     * Says what the channel holds now.
     *
     * @param queued its unsent output, apart from {@code shared} values, which the budget has been charged for
     * @param peersTurn whether only the peer can free some of it
     */
    public void update(long input, long queued, long shared, long backlog, boolean peersTurn) {
        long output = queued + streamsOwnBytes;
        long own = input + workBytes + output;
        // A message is whole when most of the input has gone. The stages below it take a little all the time.
        if (input <= Math.max(inputBytes / 2, FREE_BYTES)) {
            ledger.endSeniority(this);
        }
        long left = heldBytes == 0 ? Math.max(GRACE_NANOS, leftNanos()) : leftNanos();
        if (!wasBlocked && peersTurn && queued + shared > FREE_BYTES) {
            // Until a reader's first step, nothing tells it from one that never reads.
            wasBlocked = true;
            left = READERS_CREDIT_NANOS;
        }
        awaitsPeer = peersTurn || holdsForStreams();
        setLeft(left);
        inputBytes = input;
        backlogBytes = backlog;
        noteOutput(output > FREE_BYTES ? output : 0);
        ledger.rebook(this, own > FREE_BYTES ? own : 0, shared + streamsSharedBytes);
    }

    /** Charges what outlives the connection, of which nothing is free. */
    public void updateClosed() {
        ledger.dismiss(this);
        awaitsPeer = false;
        inputBytes = 0;
        backlogBytes = 0;
        noteOutput(0);
        ledger.rebook(this, workBytes, 0);
    }

    /**
     * Asks to take in more input, and returns how much it may. After 0, the holder hears {@code onGranted}.
     *
     * @param spareBytes how much input fits in memory that it has been charged for
     */
    public int request(int wantedBytes, long spareBytes) {
        if (!waiting && !ledger.budget.isTight()) {
            return wantedBytes;
        }
        long held = spareBytes > 0 ? 0 : inputBytes + workBytes;
        boolean small = held <= FREE_BYTES;
        if (!waiting) {
            ceiling = ceilingFor(held, spareBytes > 0 && inputBytes > MODEST_BYTES);
        }
        if (!ledger.mayReadOrEnqueue(this)) {
            return 0;
        }
        int most = small && ledger.budget.totalBytes() > ledger.budget.eighths(ceiling.eighths - 1)
                ? FREE_BYTES
                : GRANT_BYTES;
        return (int) Math.min(wantedBytes, spareBytes > 0 ? spareBytes : most);
    }

    private Ceiling ceilingFor(long held, boolean finishing) {
        if (!holder.isAccepted()) {
            return held <= FREE_BYTES ? Ceiling.CLIENT_SMALL : Ceiling.CLIENT_LARGE;
        } else if (finishing) {
            return Ceiling.FINISHING;
        }
        return held <= FREE_BYTES ? Ceiling.SMALL : held <= MODEST_BYTES ? Ceiling.MODEST : Ceiling.LARGE;
    }

    /** Input has been delivered, which uses up a grant. {@code count} bytes of it are the peer's progress. */
    public void noteDelivered(int count) {
        granted = false;
        pausedAsSenior = false;
        earn(count, GRACE_NANOS);
    }

    /** It does not read for now, or has one of several messages whole, so others need not wait for it. */
    public void giveWay() {
        ledger.endSeniority(this);
    }

    /** A stage has paused it, perhaps for a moment and in the midst of a message, as a rate limit does. */
    public void notePaused() {
        ledger.onPaused(this);
    }

    /** The peer has taken bytes of a backlog. */
    public void noteTaken(int count) {
        hasTaken |= count > 0;
        earn(count, READERS_CREDIT_NANOS);
    }

    /** Remembers the channel's unsent output for the statistics, to spare every channel a field. Returns the growth. */
    public long noteQueued(long bytes) {
        long growth = bytes - queuedBytes;
        queuedBytes = bytes;
        return growth;
    }

    /** For how long it has waited for grants, in all. */
    public long waitedNanos() {
        return waitedNanos
                + (waiting ? ledger.now() - waitBeganNanos : 0)
                + (carrier == null ? 0 : carrier.waitedNanos());
    }

    /** Releases everything in this ledger, before the channel leaves the loop. */
    public void leave() {
        ledger.pardon(this);
        ledger.dismiss(this);
        noteOutput(0);
        ledger.rebook(this, 0, 0);
    }

    /** The channel has come to another loop. */
    public void enter(MemoryLedger newLedger) {
        ledger = newLedger;
    }

    /** What cannot be freed unless it reads. */
    long stuckBytes() {
        return chargedBytes + carriedBytes;
    }

    /** Whether it is written to regardless of its peer. One whose streams hold their output back is not. */
    boolean isOutrun() {
        return backlogBytes > FREE_BYTES && !holdsForStreams();
    }

    boolean awaitsPeer() {
        return awaitsPeer;
    }

    void onWaitOver() {
        waitedNanos += ledger.now() - waitBeganNanos;
    }

    boolean isStalled() {
        return awaitsPeer && leftNanos() < 0;
    }

    /** Whether its peer has fallen behind the least rate by so long. */
    boolean isQuiet(long nanos) {
        return awaitsPeer && leftNanos() < GRACE_NANOS - nanos;
    }

    /** Whether its peer has moved enough to earn more than the time that any new holder gets. */
    boolean hasCredit() {
        return hasTaken && leftNanos() > GRACE_NANOS;
    }

    private void noteOutput(long bytes) {
        if (bytes != outputBytes) {
            ledger.budget.outputBytes.addAndGet(bytes - outputBytes);
            outputBytes = bytes;
        }
    }

    private void earn(int count, long mostNanos) {
        if (count > 0 && leftNanos() < mostNanos) {
            setLeft(Math.min(Math.max(leftNanos(), 0) + count * NANOS_PER_BYTE, mostNanos));
        }
    }

    private long leftNanos() {
        return awaitsPeer ? dueNanos - clock() : dueNanos;
    }

    private long clock() {
        return ledger.now() - (carrier == null ? 0 : carrier.waitedNanos());
    }

    private void setLeft(long nanos) {
        dueNanos = awaitsPeer ? clock() + nanos : nanos;
    }
}
