package io.gyre.reactor;

import io.gyre.transport.Transport;
import java.util.concurrent.atomic.AtomicLong;

/** Adds up spans of a loop's time. Only the loop starts and stops it. Any thread may read it, also while it runs. */
public final class Stopwatch {
    private static final long RUNNING = 1;

    private final Transport clock;

    /** Twice the total, less twice the time of the start while it runs. One word, so that a reader needs no lock. */
    private final AtomicLong state = new AtomicLong();

    private long lastRead; // guarded by this

    Stopwatch(Transport clock) {
        this.clock = clock;
    }

    /** Starts it, if it is stopped, from the given time. */
    public void start(long nowNanos) {
        state.setOpaque((state.getPlain() - 2 * nowNanos) | RUNNING);
    }

    /** Stops it, if it runs, at the given time. */
    public void stop(long nowNanos) {
        state.setOpaque(stopped(state.getPlain(), nowNanos));
    }

    /** The total. It never falls, although a reading can come between the loop's look at the clock and its stop. */
    public synchronized long nanos() {
        lastRead = Math.max(lastRead, stopped(state.get(), clock.nanoTime()) / 2);
        return lastRead;
    }

    private static long stopped(long state, long nowNanos) {
        return (state & RUNNING) == 0 ? state : state - RUNNING + 2 * nowNanos;
    }
}
