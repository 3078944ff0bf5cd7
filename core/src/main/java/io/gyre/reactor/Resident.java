package io.gyre.reactor;

import org.jspecify.annotations.Nullable;

/**
 * Something that holds a socket on a loop: a connection, a listener or an attempt to connect. A loop that shuts down
 * waits for its residents to leave. The loop calls these methods on its thread, outside any callback of the user's.
 */
public abstract class Resident {
    int index = -1;
    boolean unsettled;

    /** Whether it is waiting in its loop's list for {@link #settle}. */
    protected final boolean isUnsettled() {
        return unsettled;
    }

    /**
     * Marks it as waiting to be settled without putting it in the list, unless it is there already. If this returns
     * true, the caller must follow with {@link #settleNow}.
     */
    protected final boolean reserveSettling() {
        boolean reserved = !unsettled;
        unsettled = true;
        return reserved;
    }

    /** Settles it while its memory is still in the CPU's cache. */
    protected final void settleNow() {
        unsettled = false;
        settle();
    }

    /** Does the work that was put off until the end of the turn with {@link Reactor#settleLater}. */
    protected abstract void settle();

    /** The loop is shutting down: finish, and leave. */
    protected abstract void drain();

    /** The loop is out of time, or has failed with the given cause: detach from the transport now. */
    protected abstract void evict(@Nullable Throwable cause);
}
