package io.gyre.internal.loop;

import org.jspecify.annotations.Nullable;

/**
 * Something that a loop waits for when it shuts down: a connection, a listener, an attempt to connect. The loop calls
 * these methods on its thread, outside any callback of the user's.
 */
public abstract class LoopResource {
    int index = -1;
    boolean unsettled;

    /** Whether it serves peers. Those finish first in a shutdown, and may use clients meanwhile. It never changes. */
    protected boolean isAccepted() {
        return false;
    }

    /** Whether it is waiting for {@link #settle}. */
    protected final boolean isUnsettled() {
        return unsettled;
    }

    /** Marks it as waiting, if it was not, without listing it. After true, the caller follows with {@link #settleNow}. */
    protected final boolean reserveSettling() {
        boolean reserved = !unsettled;
        unsettled = true;
        return reserved;
    }

    protected final void settleNow() {
        unsettled = false;
        settle();
    }

    /** Does the work that was put off until the end of the turn with {@link Reactor#settleLater}. */
    protected void settle() {}

    /** The loop is shutting down: finish, and leave. */
    protected abstract void drain();

    /** The loop is out of time, or has failed with the given cause: detach from the transport now. */
    protected void evict(@Nullable Throwable cause) {
        drain();
    }

    /** The transport is closed, and it is still here: complete its futures, since nothing else will come. */
    protected void abandon() {}
}
