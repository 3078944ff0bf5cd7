package io.gyre.internal.pipeline;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.gyre.spi.loop.Environment;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.memory.TypicalSize;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Bounds the offloaded handlers that run at once across a server, and charges each for its thread. Past the limit, tasks
 * wait in one line; their channels stop reading meanwhile, so each has about one place in it. Any thread may call it.
 */
public final class HandlerLimit {
    /** What a running handler is taken to need for its thread and its stack. */
    public static final int THREAD_BYTES = 8 * 1024;

    private static final long PAUSE_NANOS = MILLISECONDS.toNanos(10);
    private static final int MAX_PAUSES = 500;

    /** Work for an executor. */
    public interface Task extends Runnable {
        /** Its wait is over. */
        default void onDequeued() {}

        /** The executor has refused it, after it had waited. */
        void onRefused(Throwable refusal);
    }

    private record Job(Executor executor, Task task) {}

    private final int max;
    private final boolean rejects;
    private final MemoryBudget budget;
    private final AtomicInteger running = new AtomicInteger();
    private final Queue<Job> waiting = new ConcurrentLinkedQueue<>();

    private final TypicalSize replies = new TypicalSize();

    public HandlerLimit(int max, boolean rejects, MemoryBudget budget) {
        this.max = max;
        this.rejects = rejects;
        this.budget = budget;
    }

    /**
     * Starts a task, or returns false and starts it in its turn.
     *
     * @param isNew whether it is new work, which a server may choose to reject
     * @throws RejectedExecutionException if it does so, or whatever the executor throws
     */
    public boolean start(Executor executor, Task task, boolean isNew) {
        if (waiting.isEmpty() && tryAcquire()) {
            launch(executor, task);
            return true;
        }
        if (rejects && isNew) {
            throw new RejectedExecutionException("maxRunningHandlers (" + max + ") are running");
        }
        waiting.add(new Job(executor, task));
        startWaiting();
        return false;
    }

    public TypicalSize replies() {
        return replies;
    }

    private boolean tryAcquire() {
        return running.getAndUpdate(count -> count < max ? count + 1 : count) < max;
    }

    private void launch(Executor executor, Task task) {
        try {
            executor.execute(() -> run(task));
        } catch (Throwable refusal) {
            running.decrementAndGet();
            throw refusal;
        }
    }

    private void run(Task task) {
        budget.charge(THREAD_BYTES);
        try {
            // Replies that were larger than expected have overdrawn the budget, and this would add another.
            for (int i = 0;
                    i < MAX_PAUSES && budget.isOverdrawnByOutput(0) && !(Thread.currentThread() instanceof LoopThread);
                    i++) {
                Environment.current().park(PAUSE_NANOS);
            }
            task.run();
        } finally {
            budget.charge(-THREAD_BYTES);
            running.decrementAndGet();
            startWaiting();
        }
    }

    private void startWaiting() {
        while (!waiting.isEmpty() && tryAcquire()) {
            Job job = waiting.poll();
            if (job == null) {
                running.decrementAndGet();
                continue;
            }
            try {
                job.task.onDequeued();
                launch(job.executor, job.task);
            } catch (Throwable refusal) {
                job.task.onRefused(refusal);
            }
        }
    }
}
