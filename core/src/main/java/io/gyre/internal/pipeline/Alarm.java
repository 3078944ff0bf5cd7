package io.gyre.internal.pipeline;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.loop.Timer;
import org.jspecify.annotations.Nullable;

/**
 * A timer of a channel's that judges its peer, and so rings only after that has been polled: the process may have been
 * stopped, with the peer's bytes waiting in the kernel. It follows the channel to another loop, and belongs to that.
 */
public final class Alarm {
    private static final long MIN_EXTENSION_NANOS = MILLISECONDS.toNanos(100);

    private final ChannelCore core;
    private final Runnable action;
    private @Nullable Timer timer;

    /** Counts the changes, so that a ring which is under way can tell that it has been overtaken. */
    private int generation;

    private boolean armed;
    private long suspendedNanos;

    /** How long the channel had waited for memory when it was set, or -1 if such waits count. */
    private long waitedNanos;

    public Alarm(ChannelCore core, Runnable action) {
        this.core = core;
        this.action = action;
    }

    /** Has it ring once, in place of any earlier time. */
    public void set(long delayNanos, boolean excusesWaits) {
        generation++;
        armed = true;
        waitedNanos = excusesWaits ? core.waitedForMemoryNanos() : -1;
        if (timer == null || !timer.reset(delayNanos, NANOSECONDS)) {
            timer = core.loop().schedule(this::ringAfterPoll, delayNanos, NANOSECONDS);
        }
    }

    public void cancel() {
        armed = false;
        suspend();
    }

    boolean isArmed() {
        return armed;
    }

    void suspend() {
        generation++;
        if (timer != null) {
            suspendedNanos = timer.remaining().toNanos();
            timer.cancel();
            timer = null;
        }
    }

    void resume() {
        if (armed && timer == null) {
            set(suspendedNanos, waitedNanos >= 0);
        }
    }

    private void ringAfterPoll() {
        int mine = generation;
        core.afterNextPoll(() -> {
            if (mine != generation) {
                return;
            }
            long excused = waitedNanos < 0 ? 0 : core.waitedForMemoryNanos() - waitedNanos;
            if (excused > 0) {
                set(Math.max(excused, MIN_EXTENSION_NANOS), true);
            } else {
                armed = false;
                action.run();
            }
        });
    }
}
