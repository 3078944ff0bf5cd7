package io.gyre.loop;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.reactor.Checks;
import io.gyre.reactor.GuardedFuture;
import io.gyre.reactor.LoopThread;
import io.gyre.reactor.Reactor;
import io.gyre.transport.Log;
import io.gyre.transport.Transport;
import io.gyre.transport.TransportProvider;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One thread that serves many channels, and runs tasks and timers between their events. Whatever runs here delays all
 * of them, so it must not block. A task that throws is logged, and the loop goes on.
 *
 * <p>Every method may be called from any thread. Once the loop has ended, submitting throws
 * {@link RejectedExecutionException}; a task that was accepted runs exactly once. Timers that are pending then, or
 * that the last tasks schedule, are cancelled.
 */
public final class EventLoop implements Executor {
    private static final long MIN_TASK_SLICE_NANOS = 50_000;

    private final LoopSettings settings;
    private final Reactor reactor;
    private final TimerQueue timers;
    private final @Nullable Semaphore taskPermits;
    private final GuardedFuture<@Nullable Void> terminated = new GuardedFuture<>();

    // Only the loop's thread touches the rest.
    private final ArrayDeque<Runnable> tailTasks = new ArrayDeque<>();
    private long lastWorkNanos;
    private boolean outOfTime;
    private boolean ended;

    private EventLoop(Transport transport, LoopSettings settings) {
        this.settings = settings;
        reactor = new Reactor(transport, settings.budget());
        timers = new TimerQueue(reactor);
        taskPermits = settings.maxPendingTasks() == 0 ? null : new Semaphore(settings.maxPendingTasks());
        lastWorkNanos = reactor.now();
    }

    /** Starts a thread that opens a transport and, if that works, becomes a loop. */
    static CompletableFuture<EventLoop> start(String name, TransportProvider provider, LoopSettings settings) {
        var started = new CompletableFuture<EventLoop>();
        Runnable body = () -> {
            EventLoop loop;
            try {
                loop = new EventLoop(provider.open(), settings);
            } catch (Throwable thrown) {
                started.completeExceptionally(thrown);
                return;
            }
            started.complete(loop);
            loop.run();
        };
        new LoopThread(name, settings.daemon(), provider.host(body)).start();
        return started;
    }

    private void run() {
        Throwable failure = null;
        try {
            while (!outOfTime && !reactor.isDrained()) {
                turn();
            }
        } catch (Throwable thrown) {
            failure = thrown;
            Log.log(Level.ERROR, this + " cannot go on, and closes its channels", thrown);
        }
        try {
            end(failure);
        } finally {
            var _ = failure == null ? terminated.complete(null) : terminated.completeExceptionally(failure);
        }
    }

    private void turn() throws IOException {
        long ioBegan = reactor.now();
        boolean waited = reactor.poll(pollTimeoutNanos());
        long polled = reactor.tick();
        boolean worked = reactor.transport.dispatch();
        worked |= timers.runDue();
        worked |= runTasks(waited ? polled : ioBegan);
        runTailTasks();
        reactor.settle();
        if (worked && settings.spinNanos() > 0) {
            lastWorkNanos = reactor.tick();
        }
    }

    private long pollTimeoutNanos() {
        boolean spinning = reactor.now() - lastWorkNanos < settings.spinNanos();
        return spinning || reactor.hasWork() || !tailTasks.isEmpty() ? 0 : timers.nanosToNext();
    }

    private boolean runTasks(long ioBegan) {
        if (!reactor.hasTasks()) {
            return false;
        }
        int ioRatio = settings.ioRatio();
        if (ioRatio == 100) {
            reactor.runQueuedTasks();
        } else {
            long now = reactor.tick();
            reactor.runTasksUntil(now + Math.max(MIN_TASK_SLICE_NANOS, (now - ioBegan) * (100 - ioRatio) / ioRatio));
        }
        reactor.tick();
        return true;
    }

    private void runTailTasks() {
        for (int count = tailTasks.size(); count > 0; count--) {
            reactor.runGuarded(tailTasks.remove());
        }
    }

    private void end(@Nullable Throwable failure) {
        reactor.evictAll(failure);
        ended = true;
        while (reactor.hasWork() || !tailTasks.isEmpty() || !timers.isEmpty()) {
            reactor.runQueuedTasks();
            runTailTasks();
            reactor.settle();
            timers.abandonAll();
        }
    }

    /** Whether the caller is this loop's thread. */
    public boolean inEventLoop() {
        return reactor.inLoop();
    }

    /**
     * Runs a task on the loop, after those submitted before it and never before this method returns to the loop.
     *
     * @throws RejectedExecutionException if the loop has ended, or {@code maxPendingTasks} are waiting
     */
    @Override
    public void execute(Runnable task) {
        if (!reactor.submit(admit(task))) {
            throw hasEnded();
        }
    }

    /**
     * Runs a task at the end of a turn, after the turn's other tasks and before their output is sent.
     *
     * @throws RejectedExecutionException if the loop has ended, or {@code maxPendingTasks} are waiting
     */
    public void executeAtTail(Runnable task) {
        Runnable admitted = admit(task);
        if (inEventLoop()) {
            tailTasks.add(admitted);
        } else if (!reactor.submit(() -> tailTasks.add(admitted))) {
            throw hasEnded();
        }
    }

    private Runnable admit(Runnable task) {
        Objects.requireNonNull(task, "task");
        if (inEventLoop() && ended) {
            throw hasEnded();
        }
        Semaphore permits = taskPermits;
        if (permits == null) {
            return task;
        }
        if (!permits.tryAcquire()) {
            throw terminated.isDone()
                    ? hasEnded()
                    : new RejectedExecutionException(
                            this + " already has maxPendingTasks (" + settings.maxPendingTasks() + ") tasks waiting");
        }
        return () -> {
            permits.release();
            task.run();
        };
    }

    /** Runs a task once, after a delay. */
    public Timer schedule(Runnable task, long delay, TimeUnit unit) {
        return arm(task, unit.toNanos(delay), 0);
    }

    /** Runs a task once, after a delay. */
    public Timer schedule(Runnable task, Duration delay) {
        return arm(task, NANOSECONDS.convert(delay), 0);
    }

    /** Runs a task every {@code period}, also after it has thrown. Late runs are made up for, one in each turn. */
    public Timer scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
        return arm(task, unit.toNanos(initialDelay), unit.toNanos(Checks.atLeast("period", period, 1)));
    }

    /** Runs a task every {@code period}, also after it has thrown. Late runs are made up for, one in each turn. */
    public Timer scheduleAtFixedRate(Runnable task, Duration initialDelay, Duration period) {
        return arm(task, NANOSECONDS.convert(initialDelay), Checks.positiveNanos("period", period));
    }

    /** Runs a task again and again, also after it has thrown, with {@code delay} from each run's end to the next. */
    public Timer scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
        return arm(task, unit.toNanos(initialDelay), -unit.toNanos(Checks.atLeast("delay", delay, 1)));
    }

    /** Runs a task again and again, also after it has thrown, with {@code delay} from each run's end to the next. */
    public Timer scheduleWithFixedDelay(Runnable task, Duration initialDelay, Duration delay) {
        return arm(task, NANOSECONDS.convert(initialDelay), -Checks.positiveNanos("delay", delay));
    }

    private Timer arm(Runnable task, long delayNanos, long periodNanos) {
        var timer = new Timer(timers, Objects.requireNonNull(task, "task"), delayNanos, periodNanos);
        if (!timer.requeueOnLoop()) {
            throw hasEnded();
        }
        return timer;
    }

    /** How many connections this loop serves. */
    public int connections() {
        return reactor.connections.get();
    }

    /** The loop's monotonic clock, by which its timers run. */
    public long nanoTime() {
        return reactor.transport.nanoTime();
    }

    /** As {@link #nanoTime}, but free to read and up to a turn behind. Only for the loop's thread. */
    public long recentNanoTime() {
        return reactor.now();
    }

    /** A new future like Gyre's own: waiting for it on a loop throws, and in a simulation runs that. */
    public static <T extends @Nullable Object> CompletableFuture<T> newFuture() {
        return new GuardedFuture<>();
    }

    /**
     * This loop for libraries that want the JDK's interface. Shutting the view down ends the view and its scheduled
     * tasks, never the loop. Cancelling a task does not interrupt it.
     */
    public ScheduledExecutorService asScheduledExecutor() {
        return new ExecutorView(this);
    }

    /** Not API: for Gyre's own channels. */
    @SuppressWarnings("exports")
    public Reactor reactor() {
        return reactor;
    }

    /** The name of the loop's thread. */
    @Override
    public String toString() {
        return reactor.thread.getName();
    }

    CompletableFuture<@Nullable Void> terminated() {
        return terminated;
    }

    /** Drains the loop's channels for at most the given time, and ends it. */
    void shutdown(long graceNanos) {
        reactor.submit(() -> {
            arm(() -> outOfTime = true, graceNanos, 0);
            reactor.drain();
        });
    }

    private RejectedExecutionException hasEnded() {
        return new RejectedExecutionException(this + " has shut down");
    }
}
