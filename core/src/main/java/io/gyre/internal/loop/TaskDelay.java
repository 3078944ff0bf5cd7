package io.gyre.internal.loop;

import io.gyre.spi.transport.Transport;

/**
 * Times how long tasks wait in a loop's queue. Reading the clock for each would cost more than queueing it, so it times
 * one at a time, and at most one in a millisecond. Any thread may offer a task and read the totals.
 */
public final class TaskDelay {
    private static final long INTERVAL_NANOS = 1_000_000;

    private final Transport clock;

    /** Submitters race for it, which at worst times two tasks at once. */
    private boolean wanted = true;

    // Only the loop writes the rest.
    private boolean resting;
    private long sampledAtNanos;
    private volatile long count;
    private volatile long totalNanos;

    TaskDelay(Transport clock) {
        this.clock = clock;
    }

    /** How many tasks have been timed. */
    public long count() {
        return count;
    }

    /** How long they waited in all. */
    public long totalNanos() {
        return totalNanos;
    }

    /** Returns the task, or now and then one that also times it. */
    Runnable sample(Runnable task) {
        return wanted ? new Timed(task) : task;
    }

    /** For the loop, once in a turn. */
    void allowSample(long nowNanos) {
        if (resting && nowNanos - sampledAtNanos >= INTERVAL_NANOS) {
            resting = false;
            wanted = true;
        }
    }

    private final class Timed implements Runnable {
        private final Runnable task;
        private final long queuedAtNanos = clock.nanoTime();

        Timed(Runnable task) {
            this.task = task;
            wanted = false;
        }

        @Override
        @SuppressWarnings("NonAtomicVolatileUpdate") // there is one writer
        public void run() {
            resting = true;
            sampledAtNanos = clock.nanoTime();
            totalNanos += sampledAtNanos - queuedAtNanos;
            count++;
            task.run();
        }
    }
}
