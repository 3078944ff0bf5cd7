package io.gyre.internal.pipeline;

/**
 * The states of a channel, and the one table of what changes them.
 *
 * <pre>
 * OPEN --shutdownOutput--&gt; SHUTTING --flushed--&gt; HALF_CLOSED --EOF--&gt; DONE --&gt; DETACHING --&gt; CLOSED
 *   |                         |close                |close             ^
 *   +---------close-------&gt; CLOSING --flushed--&gt; LINGERING --EOF-------+
 * </pre>
 *
 * An abort goes straight to {@code DONE}. A lost connection first delivers what came before, unless it was closing.
 */
enum Lifecycle {
    OPEN,
    /** What was written is being sent, and reading goes on. */
    SHUTTING,
    /** Our EOF is sent, and reading goes on. */
    HALF_CLOSED,
    /** What was written is being sent, and input is discarded. */
    CLOSING,
    /** Our EOF is sent, and the peer's is awaited. */
    LINGERING,
    /** Nothing can be sent, and input is left to deliver. */
    LOST,
    /** To be closed when it is next settled. */
    DONE,
    /** Waiting for its I/O to let go. */
    DETACHING,
    CLOSED;

    /** The first four can come at any time, and are ignored where they change nothing. The rest are the engine's. */
    enum Trigger {
        SHUT_OUTPUT,
        CLOSE,
        LOSE,
        ABORT,
        FLUSHED,
        INPUT_OVER,
        DETACH,
        DETACHED
    }

    /** @throws IllegalStateException if the engine cannot have reached that trigger in this state */
    Lifecycle after(Trigger trigger) {
        Lifecycle next = switch (trigger) {
            case SHUT_OUTPUT -> this == OPEN ? SHUTTING : this;
            case CLOSE ->
                switch (this) {
                    case OPEN, SHUTTING -> CLOSING;
                    case HALF_CLOSED -> LINGERING;
                    case LOST -> DONE;
                    default -> this;
                };
            case LOSE ->
                switch (this) {
                    case OPEN, SHUTTING, HALF_CLOSED -> LOST;
                    case CLOSING, LINGERING -> DONE;
                    default -> this;
                };
            case ABORT -> isLive() ? DONE : this;
            case FLUSHED -> this == SHUTTING ? HALF_CLOSED : this == CLOSING ? LINGERING : null;
            case INPUT_OVER -> this == HALF_CLOSED || this == LINGERING || this == LOST ? DONE : null;
            case DETACH -> this == DONE ? DETACHING : null;
            case DETACHED -> this == DETACHING ? CLOSED : null;
        };
        if (next == null) {
            throw new IllegalStateException("a channel that is " + this + " cannot be " + trigger);
        }
        return next;
    }

    boolean isLive() {
        return compareTo(DONE) < 0;
    }

    /** Whether what was written is still being sent. */
    boolean sends() {
        return this == OPEN || isEndingOutput();
    }

    boolean isEndingOutput() {
        return this == SHUTTING || this == CLOSING;
    }

    /** Whether the handler is still given input. */
    boolean delivers() {
        return isLive() && this != CLOSING && this != LINGERING;
    }
}
