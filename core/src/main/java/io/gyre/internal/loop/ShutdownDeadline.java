package io.gyre.internal.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.gyre.internal.log.Log;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.Environment;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Ends the wait for a shutdown that a stuck loop holds up, such as one whose handler has called {@code System.exit}.
 * The loops' own timers enforce the grace period, so this runs on a thread of its own. Like the {@link Watchdog}, it
 * counts samples, and so does not blame a loop for a pause of the whole JVM.
 */
public final class ShutdownDeadline implements Runnable {
    private static final long SAMPLE_MILLIS = 100;
    private static final int STUCK_SAMPLES = 20;

    private final CompletableFuture<@Nullable Void> outcome;
    private final CountDownLatch over = new CountDownLatch(1);
    private final List<Reactor> loops;
    private final long graceNanos;
    private final long beganNanos = System.nanoTime();

    private ShutdownDeadline(CompletableFuture<@Nullable Void> ended, List<Reactor> loops, long graceNanos) {
        this.loops = loops;
        this.graceNanos = graceNanos;
        outcome = ended;
        outcome.whenComplete((_, _) -> over.countDown());
    }

    /** Waits for a shutdown, and returns false, with a warning, if a stuck loop has made it give up. */
    public static boolean await(CompletableFuture<@Nullable Void> shutdown) {
        Throwable failure = shutdown.handle((_, thrown) -> Optional.ofNullable(thrown))
                .join()
                .orElse(null);
        if (failure instanceof TimeoutException) {
            Log.warn("Gave up waiting for a shutdown", failure);
        }
        return !(failure instanceof TimeoutException);
    }

    /** Returns {@code ended}, which now also fails if a stuck loop keeps it waiting past the deadline. */
    public static CompletableFuture<@Nullable Void> guard(
            CompletableFuture<@Nullable Void> ended, List<EventLoop> loops, long graceNanos) {
        if (!ended.isDone()) {
            Environment.current()
                    .startMonitor(
                            "gyre-shutdown",
                            new ShutdownDeadline(
                                    ended, loops.stream().map(Reactor::of).toList(), graceNanos));
        }
        return ended;
    }

    @Override
    public void run() {
        long[] progress = new long[loops.size()];
        int[] sameSamples = new int[loops.size()];
        try {
            while (!over.await(SAMPLE_MILLIS, MILLISECONDS)) {
                for (int i = 0; i < loops.size(); i++) {
                    Reactor loop = loops.get(i);
                    // Closing very many connections takes one long turn.
                    long seen = loop.pulse() - 2L * loop.connections.get();
                    sameSamples[i] =
                            seen == progress[i] && seen % 2 == 0 && loop.thread.isAlive() ? sameSamples[i] + 1 : 0;
                    progress[i] = seen;
                    if (sameSamples[i] >= STUCK_SAMPLES && System.nanoTime() - beganNanos >= graceNanos) {
                        outcome.completeExceptionally(stuck(loop.thread));
                    }
                }
            }
        } catch (InterruptedException e) {
            outcome.completeExceptionally(e);
        }
    }

    private TimeoutException stuck(Thread loop) {
        var failure = new TimeoutException(
                loop.getName() + " is still blocked, here, after the grace period of " + Duration.ofNanos(graceNanos));
        failure.setStackTrace(loop.getStackTrace());
        return failure;
    }
}
