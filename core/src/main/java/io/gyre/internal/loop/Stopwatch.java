package io.gyre.internal.loop;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Adds up spans of a loop's time. Only the loop starts and stops it. Any thread may read it, also while it runs. */
public final class Stopwatch {
    private static final long RUNNING = 1;

    private final LongSupplier clock;

    /** Twice the total, less twice the time of the start while it runs. One word, so that a reader needs no lock. */
    private final AtomicLong state = new AtomicLong();

    private long lastRead; // guarded by this

    Stopwatch(LongSupplier clock) {
        this.clock = clock;
    }

    /** Starts it from the given time. It must not be running. */
    public void start(long nowNanos) {
        state.setOpaque((state.getPlain() - 2 * nowNanos) | RUNNING);
    }

    /** Stops it, if it runs, at the given time. */
    public void stop(long nowNanos) {
        state.setOpaque(stopped(state.getPlain(), nowNanos));
    }

    /** The total. It never falls, although a reading can come between the loop's look at the clock and its stop. */
    public synchronized long nanos() {
        // The clock comes first, so that a reader that is held up between the two errs low, which the next one mends.
        long nowNanos = clock.getAsLong();
        lastRead = Math.max(lastRead, stopped(state.get(), nowNanos) / 2);
        return lastRead;
    }

    private static long stopped(long state, long nowNanos) {
        return (state & RUNNING) == 0 ? state : state - RUNNING + 2 * nowNanos;
    }
}
