package io.gyre.internal.pipeline;

import io.gyre.spi.transport.Stream;

/**
 * The reasons not to deliver a channel's input, how much to read when there are none, and the clock of the peer's
 * silence, which stops while there are. It belongs to the loop.
 *
 * <p>Any change shuts the gate at once, and stages look at it between messages. Only {@link #reopen} opens it, outside
 * any callback. So a resume never delivers anything itself, and what was parked keeps its place.
 */
final class ReadGate {
    static final int MIN_WINDOW_BYTES = 2048;

    private static final int READ_UNIT_BYTES = 32 * 1024;

    enum Reason {
        /** The replies to its input have filled the output. */
        OUTPUT_FULL,
        /** It waits for a grant of memory. */
        MEMORY,
        /** It is on its way to a loop, or to its handler there. */
        MOVING,
        /** Input is discarded, for good. */
        CLOSING;

        @SuppressWarnings("EnumOrdinal") // an EnumSet would take as much memory as the gate
        private final int bit = 1 << ordinal();
    }

    private byte reasons = (byte) Reason.MOVING.bit;

    /** How many layers and limiters have paused it. Each pause is its own, so no resume can undo another's. */
    private short pauses;

    /** The layers below this depth may pass input up. */
    private short openDepth;

    /** It doubles while the pipeline keeps up, and halves when not, so that a flood stays in the kernel. */
    private int windowBytes = MIN_WINDOW_BYTES;

    /** The size of the read that is being delivered, in whole units. Two bytes are all the room that a gate has spare. */
    private byte readUnits;

    private boolean pausesAfterRead;

    /** When the peer was last heard of; or, while that clock is stopped, for how long it had not been. */
    private long heardNanos;

    private boolean clockStopped = true;

    /** Returns whether that was a change. */
    boolean set(Reason reason, boolean on) {
        if (has(reason) == on) {
            return false;
        }
        reasons ^= (byte) reason.bit;
        shut();
        return true;
    }

    boolean has(Reason reason) {
        return (reasons & reason.bit) != 0;
    }

    boolean hasAnyReason() {
        return reasons != 0;
    }

    void pause(boolean on) {
        pauses += (short) (on ? 1 : -1);
        shut();
    }

    void shut() {
        openDepth = 0;
    }

    /**
     * Opens it as far as the reasons allow, and returns whether any input can be delivered.
     *
     * @param depthNeedingInput that of a stage which needs its input even in a pause, or 0
     */
    boolean reopen(int depthNeedingInput, long nowNanos) {
        openDepth = (short) depthFor(depthNeedingInput);
        if (isOpen() == clockStopped) {
            clockStopped = !clockStopped;
            heardNanos = nowNanos - heardNanos;
        }
        return openDepth > 0;
    }

    /** The depth that {@link #reopen} would give. */
    int depthFor(int depthNeedingInput) {
        return !isPaused() ? Short.MAX_VALUE : has(Reason.MEMORY) || has(Reason.MOVING) ? 0 : depthNeedingInput;
    }

    boolean isPaused() {
        return reasons != 0 || pauses > 0;
    }

    boolean isOpen() {
        return openDepth == Short.MAX_VALUE;
    }

    /** Whether the layer at a depth may pass input up. That at the depth above may then take it. */
    boolean passes(int depth) {
        return depth < openDepth;
    }

    boolean endsAt(int depth) {
        return depth == openDepth;
    }

    void beginRead(int receivedBytes) {
        readUnits = (byte) (receivedBytes < READ_UNIT_BYTES ? 0 : Math.ceilDiv(receivedBytes, READ_UNIT_BYTES));
    }

    /** The size of the read that is being delivered, rounded up. It is 0 for a small one, and between reads. */
    int largeReadBytes() {
        return readUnits * READ_UNIT_BYTES;
    }

    void pauseAfterRead() {
        pausesAfterRead = true;
    }

    /** Returns whether a pause is due. */
    boolean endRead() {
        boolean due = pausesAfterRead;
        pausesAfterRead = false;
        readUnits = 0;
        return due;
    }

    int windowBytes() {
        return windowBytes;
    }

    void adjustWindow(int receivedBytes, boolean keptUp) {
        windowBytes = keptUp
                ? Math.min(windowBytes + receivedBytes, Stream.MAX_WINDOW_BYTES)
                : Math.max(windowBytes / 2, MIN_WINDOW_BYTES);
    }

    /** The peer has shown a sign of life. */
    void hear(long nowNanos) {
        heardNanos = clockStopped ? 0 : nowNanos;
    }

    long silentNanos(long nowNanos) {
        return clockStopped ? heardNanos : nowNanos - heardNanos;
    }
}
