package io.gyre.internal.loop;

import io.gyre.internal.log.FlightEvents;
import io.gyre.internal.log.Log;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A thread that warns when one of a group's loops is stuck in a turn. It samples each loop's pulse twice in a
 * threshold, and counts samples rather than time, so that a pause of the whole JVM is not blamed on a loop.
 */
public final class Watchdog {
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final List<Watched> loops;
    private final long intervalNanos;
    private final Thread thread;

    private final class Watched {
        final Reactor reactor;
        long pulse = -1;
        long sameSamples;
        long warnedAtNanos = System.nanoTime() - QUIET_NANOS;

        Watched(Reactor reactor) {
            this.reactor = reactor;
        }

        void sample() {
            long seen = reactor.pulse();
            sameSamples = (seen == pulse && seen % 2 == 0 && reactor.thread.isAlive()) ? sameSamples + 1 : 0;
            pulse = seen;
            if (sameSamples == 2) {
                FlightEvents.loopBlocked(reactor.thread, 2 * intervalNanos, culprit());
            }
            if (sameSamples >= 2 && System.nanoTime() - warnedAtNanos >= QUIET_NANOS) {
                warnedAtNanos = System.nanoTime();
                warn();
            }
        }

        String culprit() {
            Object running = reactor.running;
            return running == null ? "a task or timer" : "a callback of " + running;
        }

        void warn() {
            var stack = new Throwable("the stack of " + reactor.thread.getName());
            stack.setStackTrace(reactor.thread.getStackTrace());
            Log.warn(
                    reactor.thread.getName() + " has been blocked for at least "
                            + TimeUnit.NANOSECONDS.toMillis(sameSamples * intervalNanos) + " ms in "
                            + culprit()
                            + ", and all its channels wait. Move slow work off the loop with offload, or raise"
                            + " blockedLoopWarning",
                    stack);
        }
    }

    /** Starts watching, unless the threshold is 0. */
    public Watchdog(String group, List<Reactor> reactors, long thresholdNanos) {
        loops = reactors.stream().map(Watched::new).toList();
        intervalNanos = Math.max(thresholdNanos / 2, TimeUnit.MILLISECONDS.toNanos(1));
        thread = Thread.ofPlatform()
                .name(group + "-watchdog")
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(this::watch);
        if (thresholdNanos > 0) {
            thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
            thread.start();
        }
    }

    /** Ends the thread. Any thread may call it. */
    public void stop() {
        thread.interrupt();
    }

    /** Its thread. */
    public Thread thread() {
        return thread;
    }

    private void watch() {
        try {
            while (true) {
                try {
                    TimeUnit.NANOSECONDS.sleep(intervalNanos);
                    loops.forEach(Watched::sample);
                } catch (OutOfMemoryError full) {
                    HeapRecovery.awaitAfter(full);
                }
            }
        } catch (InterruptedException stopped) {
            // The group has ended, and may be kept for longer than its application.
            thread.setContextClassLoader(null);
        }
    }
}
