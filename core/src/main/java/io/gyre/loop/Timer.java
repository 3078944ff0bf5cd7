package io.gyre.loop;

import io.gyre.internal.loop.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A task that an {@link EventLoop} will run later, never early. Timers fire in the order of their deadlines, and of
 * their scheduling where those are equal. Every method may be called from any thread.
 */
public final class Timer {
    private static final long FIRED = -1;
    private static final long CANCELLED = -2;
    private static final VarHandle DEADLINE = Fields.handle(MethodHandles.lookup(), "deadline", long.class);

    private final TimerQueue queue;

    /** Positive for a fixed rate, negative for a fixed delay, and 0 for once. */
    private final long periodNanos;

    /** The truth about this timer, which any thread may change. The queue follows it, in {@link #requeue}. */
    private volatile long deadline;

    private @Nullable Runnable task;

    // Where it is queued. Only the loop touches these.
    long queuedFor;
    long sequence;
    int place = TimerQueue.NOWHERE;

    @Nullable
    Timer previous;

    @Nullable
    Timer next;

    Timer(TimerQueue queue, Runnable task, long delayNanos, long periodNanos) {
        this.queue = queue;
        this.task = task;
        this.periodNanos = periodNanos;
        DEADLINE.set(this, later(queue.readClock(), delayNanos));
    }

    /**
     * Stops the timer for good and lets go of its task. Returns true if that prevented a run; a run that has begun is
     * not interrupted.
     */
    public boolean cancel() {
        long before = (long) DEADLINE.getAndSet(this, CANCELLED);
        if (before != CANCELLED) {
            requeueOnLoop();
        }
        return before >= 0;
    }

    /**
     * Moves the next run to {@code delay} from now, also if the timer has already fired. Returns false if the timer has
     * been cancelled or its loop has ended. On the loop's thread it allocates nothing.
     */
    public boolean reset(long delay, TimeUnit unit) {
        long wanted = later(queue.readClock(), unit.toNanos(delay));
        for (long seen = deadline; seen != CANCELLED; seen = deadline) {
            if (DEADLINE.compareAndSet(this, seen, wanted)) {
                return requeueOnLoop();
            }
        }
        return false;
    }

    /** As {@link #reset(long, TimeUnit)}. */
    public boolean reset(Duration delay) {
        return reset(TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    /** Whether the timer is still to run. */
    public boolean isPending() {
        return deadline >= 0;
    }

    /** The time until the next run; zero if it is overdue or not pending. */
    public Duration remaining() {
        return Duration.ofNanos(Math.max(0, deadline - queue.readClock()));
    }

    /** Returns false, with the timer cancelled, if the loop has ended. */
    boolean requeueOnLoop() {
        if (queue.reactor.inLoop()) {
            requeue();
        } else if (!queue.reactor.submit(this::requeue)) {
            deadline = CANCELLED;
            task = null;
            return false;
        }
        return true;
    }

    private void requeue() {
        queue.remove(this);
        long wanted = deadline;
        if (wanted >= 0) {
            queue.add(this, wanted);
        } else if (wanted == CANCELLED) {
            task = null;
        }
    }

    /** Called when the queue has found this timer due, which another thread may since have made untrue. */
    void fire(long now) {
        long due = deadline;
        long following = periodNanos == 0 ? FIRED : later(due, Math.abs(periodNanos));
        Runnable toRun = task;
        if (toRun == null || due < 0 || due > now || !DEADLINE.compareAndSet(this, due, following)) {
            requeue();
            return;
        }
        queue.reactor.runGuarded(toRun);
        if (periodNanos != 0) {
            long after = queue.readClock();
            if (periodNanos < 0) {
                var _ = DEADLINE.compareAndSet(this, following, later(after, -periodNanos));
            }
            queue.remove(this);
            long wanted = deadline;
            if (wanted >= 0) {
                // A fixed rate that is behind catches up from the back of the line, or it would starve the rest.
                queue.add(this, Math.max(wanted, after));
            }
        }
    }

    /** Cancels it because the loop has ended, and completes the task if that is a future. */
    void abandon() {
        Runnable abandoned = task;
        cancel();
        queue.remove(this);
        if (abandoned instanceof Future<?> future) {
            queue.reactor.runGuarded(() -> future.cancel(false));
        }
    }

    private static long later(long time, long delayNanos) {
        return time + Math.clamp(delayNanos, 0, Long.MAX_VALUE - Math.max(time, 0));
    }
}
