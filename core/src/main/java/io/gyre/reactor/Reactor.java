package io.gyre.reactor;

import io.gyre.memory.ArrayPool;
import io.gyre.transport.Log;
import io.gyre.transport.Transport;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The parts of an event loop that its channels use and its users do not see. Only the loop's thread may call it, except
 * where a method says otherwise.
 */
public final class Reactor {
    private static final int TASKS_PER_CLOCK_READ = 64;

    /** The loop's thread. */
    public final Thread thread = Thread.currentThread();

    /** The loop's I/O and clock. */
    public final Transport transport;

    /** The storage of the loop's buffers. */
    public final ArrayPool pool = new ArrayPool();

    /** The limit on buffered bytes that this loop shares with others. */
    public final MemoryBudget budget;

    /** The connections that are on this loop or on their way to it. Any thread may use it. */
    public final AtomicInteger connections = new AtomicInteger();

    /** What the loop counts. */
    public final Meters meters;

    /** The connection whose callback is running, if any. The watchdog reads it, and can bear a stale value. */
    public @Nullable Object running;

    private final TaskQueue tasks = new TaskQueue();
    private final Waker waker;
    private final TaskDelay delay;
    private final ArrayList<Resident> residents = new ArrayList<>();
    private final ArrayDeque<Resident> unsettled = new ArrayDeque<>();
    private final ArrayDeque<Runnable> nextTurn = new ArrayDeque<>();
    private long now;

    /** Goes up before and after each poll, so it is odd inside one. The watchdog reads it. */
    private final AtomicLong pulse = new AtomicLong();

    private volatile boolean shuttingDown;
    private boolean evicting;

    /** Makes the calling thread a loop's. */
    public Reactor(Transport transport, MemoryBudget budget) {
        this.transport = transport;
        this.budget = budget;
        waker = new Waker(transport);
        now = transport.nanoTime();
        meters = new Meters(transport);
        delay = meters.taskDelay;
    }

    /** A loop's. Any thread may call it. */
    public static Reactor of(Inside.Loop loop) {
        return loop.reactor;
    }

    /** Whether the caller is the loop's thread. Any thread may ask. */
    public boolean inLoop() {
        return Thread.currentThread() == thread;
    }

    /** The time of the last {@link #tick}: free to read, but it may be a phase of a turn behind. */
    public long now() {
        return now;
    }

    /** How many turns the loop has begun. Any thread may ask. */
    public long turns() {
        return (pulse.get() + 1) / 2;
    }

    long pulse() {
        return pulse.get();
    }

    /** Reads the clock. */
    public long tick() {
        now = transport.nanoTime();
        return now;
    }

    /** Queues a task, whatever the limit on tasks. Returns false if the loop has ended. Any thread may call it. */
    public boolean submit(Runnable task) {
        if (inLoop()) {
            tasks.addLocal(delay.sample(task));
            return true;
        }
        boolean accepted = tasks.offerRemote(delay.sample(task));
        waker.wake();
        return accepted;
    }

    /** Queues a task for the next turn, so that this one's output is sent and I/O is polled before it runs. */
    public void submitAfterTurn(Runnable task) {
        nextTurn.add(task);
    }

    /** Whether tasks or residents wait for their turn. */
    public boolean hasWork() {
        return !unsettled.isEmpty() || !tasks.isEmpty() || !nextTurn.isEmpty();
    }

    /** Whether tasks wait. */
    public boolean hasTasks() {
        return !tasks.isEmpty();
    }

    /** About how many tasks wait. Any thread may ask. */
    public int pendingTasks() {
        return Math.max(0, tasks.size());
    }

    /** Polls the transport, without waiting if a task has come in. Returns whether it may have waited. */
    public boolean poll(long timeoutNanos) throws IOException {
        // A handler may have interrupted its own thread, and a selector does not wait on an interrupted one.
        Thread.interrupted();
        // A release, so that whoever reads the pulse sees the meters as the last turn left them.
        pulse.setRelease(pulse.getPlain() + 1);
        delay.allowSample(now);
        boolean waits = false;
        if (timeoutNanos == 0 || transport.isBusy()) {
            transport.poll(0);
        } else {
            waker.announceSleep();
            waits = tasks.isEmpty();
            transport.poll(waits ? timeoutNanos : 0);
            waker.announceAwake();
        }
        pulse.setOpaque(pulse.getPlain() + 1);
        return waits;
    }

    /** Runs the tasks that are queued now, and none that come meanwhile. */
    public void runQueuedTasks() {
        runTasks(tasks.size());
    }

    /** Runs tasks until there are none or the clock passes the deadline. */
    public void runTasksUntil(long deadlineNanos) {
        boolean more = true;
        while (more) {
            more = runTasks(TASKS_PER_CLOCK_READ) && tick() - deadlineNanos < 0;
        }
    }

    private boolean runTasks(int count) {
        for (int i = 0; i < count; i++) {
            Runnable task = tasks.poll();
            if (task == null) {
                return false;
            }
            runGuarded(task);
        }
        return true;
    }

    /** Runs a task, and logs whatever it throws. */
    public void runGuarded(Runnable task) {
        try {
            task.run();
        } catch (Throwable thrown) {
            Log.warn("A task on " + thread.getName() + " threw", thrown);
        }
    }

    /** Has a resident's {@code settle} called at the end of this turn, once however often this is called. */
    public void settleLater(Resident resident) {
        if (!resident.unsettled) {
            resident.unsettled = true;
            unsettled.add(resident);
        }
    }

    /** Settles the residents that have asked so far. Those that ask meanwhile get the next turn. */
    public void settle() {
        for (int count = unsettled.size(); count > 0; count--) {
            unsettled.remove().settleNow();
        }
        if (thread instanceof LoopThread loop) {
            VirtualThreads.release(loop);
        }
        while (!nextTurn.isEmpty()) {
            tasks.addLocal(nextTurn.remove());
        }
    }

    /** Adds a resident. */
    public void enter(Resident resident) {
        resident.index = residents.size();
        residents.add(resident);
    }

    /** Removes a resident. */
    public void leave(Resident resident) {
        Resident last = residents.removeLast();
        if (resident.index < residents.size()) {
            last.index = resident.index;
            residents.set(last.index, last);
        }
        resident.index = -1;
    }

    /** A copy of the list of residents. */
    public List<Resident> residents() {
        return List.copyOf(residents);
    }

    /** Whether the loop takes no new work. Any thread may ask. */
    public boolean isShuttingDown() {
        return shuttingDown;
    }

    /** Whether the loop is shutting down and its last resident has left, with no connection on its way. */
    public boolean isDrained() {
        return residents.isEmpty() && shuttingDown && connections.get() == 0;
    }

    /** Whether no storage is in use and no connection is counted, as must be so once the loop has ended. */
    public boolean holdsNothing() {
        return pool.bytesInUse() == 0 && connections.get() == 0;
    }

    /** Whether the time for finishing is over, so that the transport can no longer be used. */
    public boolean isEvicting() {
        return evicting;
    }

    /** Asks the residents to finish. */
    public void drain() {
        if (!shuttingDown) {
            shuttingDown = true;
            forEachResident(Resident::drain);
        }
    }

    /** Ends every resident and the transport, then refuses other threads' tasks. */
    public void evictAll(@Nullable Throwable cause) {
        shuttingDown = true;
        evicting = true;
        waker.retire();
        forEachResident(resident -> resident.evict(cause));
        runGuarded(this::settle);
        runGuarded(transport::close);
        runGuarded(this::settle);
        tasks.seal();
    }

    private void forEachResident(Consumer<Resident> action) {
        for (Resident resident : residents()) {
            if (resident.index >= 0) {
                runGuarded(() -> action.accept(resident));
            }
        }
    }
}
