package io.gyre.loop;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.internal.Bridge;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.HeapRecovery;
import io.gyre.internal.loop.Meters;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.loop.Stopwatch;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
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
    static {
        Bridge.offer(Reactor.Access.class, loop -> loop.reactor);
    }

    private static final long MIN_TASK_SLICE_NANOS = 50_000;

    private final Reactor reactor;
    private final LoopSettings settings;
    private final TimerQueue timers;
    private final @Nullable Semaphore taskPermits;
    private final GuardedFuture<@Nullable Void> terminated = new GuardedFuture<>();

    // Only the loop's thread touches the rest.
    private final ArrayDeque<Runnable> tailTasks = new ArrayDeque<>();
    private long lastWorkNanos;
    private long flushBeganNanos;
    private boolean outOfTime;
    private boolean ended;

    private EventLoop(Transport transport, LoopSettings settings) {
        reactor = new Reactor(this, transport, settings.budget());
        this.settings = settings;
        timers = new TimerQueue(reactor);
        taskPermits = settings.maxPendingTasks() == 0 ? null : new Semaphore(settings.maxPendingTasks());
        lastWorkNanos = reactor.now();
        flushBeganNanos = reactor.now();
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
            HeapRecovery.awaitBeforeEnding(thrown);
            failure = thrown;
            Log.log(Level.ERROR, this + " cannot go on, and closes its channels", thrown);
        }
        try {
            end(failure);
        } finally {
            var _ = failure == null ? terminated.complete(null) : terminated.completeExceptionally(failure);
            // The last callbacks may have started or woken virtual threads, which wait for the end of a turn.
            reactor.settle();
        }
    }

    private void turn() throws IOException {
        Stopwatch io = reactor.meters.io;
        long began = reactor.now();
        boolean spinning = began - lastWorkNanos < settings.spinNanos();
        boolean leftOver = hasWork();
        boolean waited = reactor.poll(spinning || leftOver ? 0 : timers.nanosToNext());
        long polled = reactor.tick();
        io.start(waited ? polled : began);
        boolean worked = reactor.transport.dispatch() || leftOver;
        if (timers.hasDue() || reactor.hasTasks() || !tailTasks.isEmpty()) {
            worked = true;
            runTimersAndTasks(waited ? polled : flushBeganNanos);
        }
        flushBeganNanos = reactor.now();
        reactor.settle();
        long ended = reactor.tick();
        io.stop(spinning && !worked ? began : ended);
        lastWorkNanos = worked ? ended : lastWorkNanos;
    }

    private boolean hasWork() {
        return reactor.hasWork() || !tailTasks.isEmpty();
    }

    private void runTimersAndTasks(long ioBegan) {
        Meters meters = reactor.meters;
        long began = reactor.tick();
        meters.io.stop(began);
        meters.tasks.start(began);
        long now = timers.runDue() ? reactor.tick() : began;
        int ioRatio = settings.ioRatio();
        if (ioRatio == 100) {
            reactor.runQueuedTasks();
        } else {
            reactor.runTasksUntil(now + Math.max(MIN_TASK_SLICE_NANOS, (now - ioBegan) * (100 - ioRatio) / ioRatio));
        }
        runTailTasks();
        meters.tasks.stop(reactor.tick());
        meters.io.start(reactor.now());
    }

    private void runTailTasks() {
        for (int count = tailTasks.size(); count > 0; count--) {
            reactor.runGuarded(tailTasks.remove());
        }
    }

    private void end(@Nullable Throwable failure) {
        reactor.meters.io.stop(reactor.tick());
        reactor.meters.tasks.stop(reactor.now());
        reactor.evictAll(failure);
        ended = true;
        while (hasWork() || !timers.isEmpty()) {
            reactor.runQueuedTasks();
            runTailTasks();
            reactor.settle();
            timers.abandonAll();
        }
        reactor.ledger.close();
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

    /**
     * This loop for libraries that want the JDK's interface. Shutting the view down ends the view and its scheduled
     * tasks, never the loop. Cancelling a task does not interrupt it.
     */
    public ScheduledExecutorService asScheduledExecutor() {
        return new ExecutorView(this);
    }

    /** The name of the loop's thread. */
    @Override
    public String toString() {
        return reactor.thread.getName();
    }

    CompletableFuture<@Nullable Void> terminated() {
        return terminated;
    }

    /** Drains the loop's channels for at most the given time, and ends it. Clients get at least its last tenth. */
    void shutdown(long graceNanos) {
        reactor.submit(() -> {
            arm(reactor::drainClients, graceNanos - graceNanos / 10, 0);
            arm(() -> outOfTime = true, graceNanos, 0);
            reactor.drainServers();
        });
    }

    private RejectedExecutionException hasEnded() {
        return new RejectedExecutionException(this + " has shut down");
    }
}
