package io.gyre.loop;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.internal.loop.Reactor;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.transport.Transport;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Delayed;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.NullUnmarked;

/**
 * An event loop as a {@link ScheduledExecutorService}. Libraries shut down the executors they are given, so the view
 * has a life of its own: it ends when it is shut down and its tasks have run, or when the loop ends. Thread-safe.
 */
@NullUnmarked // the JDK's executor interfaces do not say where null may go
final class ExecutorView extends AbstractExecutorService implements ScheduledExecutorService {
    private final EventLoop loop;
    private final Set<Job<?>> scheduled = ConcurrentHashMap.newKeySet();
    private final CompletableFuture<Void> drained = new CompletableFuture<>();
    private volatile boolean shutDown;

    ExecutorView(EventLoop loop) {
        this.loop = loop;
    }

    @Override
    public synchronized void execute(Runnable task) {
        refuseIfShutDown();
        loop.execute(task);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return schedule(Executors.callable(task), delay, unit);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        return arm(new Job<>(task, false), job -> loop.schedule(job, delay, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long initialDelay, long period, TimeUnit unit) {
        return arm(
                new Job<>(Executors.callable(task), true),
                job -> loop.scheduleAtFixedRate(job, initialDelay, period, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long initialDelay, long delay, TimeUnit unit) {
        return arm(
                new Job<>(Executors.callable(task), true),
                job -> loop.scheduleWithFixedDelay(job, initialDelay, delay, unit));
    }

    @Override
    public synchronized void shutdown() {
        shutDown = true;
        scheduled.forEach(job -> job.cancel(false));
        Reactor.of(loop).submit(() -> drained.complete(null));
    }

    /** As {@link #shutdown}: a task that the loop has accepted is never taken back. */
    @Override
    public List<Runnable> shutdownNow() {
        shutdown();
        return List.of();
    }

    @Override
    public boolean isShutdown() {
        return shutDown || isTerminated();
    }

    @Override
    public boolean isTerminated() {
        return drained.isDone() || loop.terminated().isDone();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        LoopThread.refuseToWait("awaitTermination");
        try {
            var ended = CompletableFuture.anyOf(drained, loop.terminated());
            ended.get(LoopThread.beforeWaitingFor(ended, unit.toNanos(timeout)), NANOSECONDS);
            return true;
        } catch (ExecutionException | TimeoutException e) {
            return isTerminated();
        }
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks) throws InterruptedException, ExecutionException {
        LoopThread.refuseToWait("invokeAny");
        return super.invokeAny(tasks);
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        LoopThread.refuseToWait("invokeAny");
        return super.invokeAny(tasks, timeout, unit);
    }

    @Override
    protected <T> RunnableFuture<T> newTaskFor(Runnable task, T value) {
        return newTaskFor(Executors.callable(task, value));
    }

    @Override
    protected <T> RunnableFuture<T> newTaskFor(Callable<T> task) {
        return new Job<>(task, false);
    }

    private synchronized <V> Job<V> arm(Job<V> job, Function<Runnable, Timer> schedule) {
        refuseIfShutDown();
        job.timer = schedule.apply(job);
        scheduled.add(job);
        if (job.isDone()) {
            job.done();
        }
        return job;
    }

    private void refuseIfShutDown() {
        if (shutDown) {
            throw new RejectedExecutionException("this view of " + loop + " has been shut down");
        }
    }

    private final class Job<V> extends FutureTask<V> implements ScheduledFuture<V> {
        private final boolean periodic;
        private volatile Timer timer;

        Job(Callable<V> task, boolean periodic) {
            super(task);
            this.periodic = periodic;
        }

        @Override
        public void run() {
            if (periodic) {
                runAndReset();
            } else {
                super.run();
            }
        }

        @Override
        public boolean cancel(boolean mayInterrupt) {
            return super.cancel(false);
        }

        @Override
        protected void done() {
            if (timer != null) {
                timer.cancel();
                scheduled.remove(this);
            }
        }

        @Override
        public V get() throws InterruptedException, ExecutionException {
            LoopThread.beforeWaitingFor(this, Transport.FOREVER);
            return super.get();
        }

        @Override
        public V get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
            return super.get(LoopThread.beforeWaitingFor(this, unit.toNanos(timeout)), NANOSECONDS);
        }

        @Override
        public long getDelay(TimeUnit unit) {
            return timer == null ? 0 : unit.convert(timer.remaining());
        }

        @Override
        public int compareTo(Delayed other) {
            return other == this
                    ? 0
                    : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
        }
    }
}
