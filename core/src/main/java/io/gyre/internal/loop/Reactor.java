package io.gyre.internal.loop;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.internal.Bridge;
import io.gyre.internal.log.Log;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.loop.VirtualThreads;
import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.memory.MemoryLedger;
import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The parts of an event loop that its channels use and its users do not see. Only the loop's thread may call it, except
 * where a method says otherwise.
 */
public final class Reactor implements MemoryLedger.Host {
    private static final int TASKS_PER_CLOCK_READ = 64;
    private static final Access LOOPS = Bridge.open(EventLoop.class, Access.class);

    /** The way from a loop to its reactor. */
    public interface Access {
        Reactor reactorOf(EventLoop loop);
    }

    /** A shutdown goes down this list. */
    private enum Phase {
        RUNNING,
        DRAINING_SERVERS,
        DRAINING_CLIENTS,
        EVICTING
    }

    public final EventLoop loop;

    /** The loop's thread. */
    public final Thread thread = Thread.currentThread();

    /** The loop's I/O and clock. */
    public final Transport transport;

    /** The storage of the loop's buffers. */
    public final ArrayPool pool = new ArrayPool();

    /** The limit on buffered bytes that this loop shares with others. */
    public final MemoryBudget budget;

    /** This loop's part of that. */
    public final MemoryLedger ledger;

    /** Completes when a shutdown has left nothing on this loop that serves peers. Any thread may use it. */
    public final CompletableFuture<@Nullable Void> serversDrained = new CompletableFuture<>();

    /** The connections that are on this loop or on their way to it. Any thread may use it. */
    public final AtomicInteger connections = new AtomicInteger();

    /** What the loop counts. */
    public final Meters meters;

    /** The connection whose callback is running, if any. The watchdog reads it, and can bear a stale value. */
    public @Nullable Object running;

    private final TaskQueue tasks = new TaskQueue();
    private final Waker waker;
    private final TaskDelay delay;
    private final ArrayList<LoopResource> resources = new ArrayList<>();
    private final ArrayDeque<LoopResource> unsettled = new ArrayDeque<>();
    private final ArrayDeque<Runnable> nextTurn = new ArrayDeque<>();
    private long now;

    /** Goes up before and after each poll, so it is odd inside one. The watchdog reads it. */
    private final AtomicLong pulse = new AtomicLong();

    private volatile Phase phase = Phase.RUNNING;
    private int acceptedResources;

    /** Makes the calling thread a loop's. */
    public Reactor(EventLoop loop, Transport transport, MemoryBudget budget) {
        this.loop = loop;
        this.transport = transport;
        this.budget = budget;
        waker = new Waker(transport);
        now = transport.nanoTime();
        meters = new Meters(transport);
        delay = meters.taskDelay;
        ledger = new MemoryLedger(budget, this);
    }

    /** A loop's. Any thread may call it. */
    public static Reactor of(EventLoop loop) {
        return LOOPS.reactorOf(loop);
    }

    /** Whether the caller is the loop's thread. Any thread may ask. */
    public boolean inLoop() {
        return Thread.currentThread() == thread;
    }

    /** The time of the last {@link #tick}: free to read, but it may be a phase of a turn behind. */
    @Override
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
    @Override
    public boolean submit(Runnable task) {
        if (inLoop()) {
            tasks.addLocal(delay.sample(task));
            return true;
        }
        boolean accepted = tasks.offerRemote(delay.sample(task));
        waker.wake();
        return accepted;
    }

    @Override
    public void schedule(Runnable task, long delayNanos) {
        if (!isEvicting()) {
            loop.schedule(task, delayNanos, NANOSECONDS);
        }
    }

    /** Queues a task for the next turn, so that this one's output is sent and I/O is polled before it runs. */
    public void submitAfterTurn(Runnable task) {
        nextTurn.add(task);
    }

    /** Whether tasks or resources wait for their turn. */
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
            HeapRecovery.awaitAfter(thrown);
            Log.warn("A task on " + thread.getName() + " threw", thrown);
        }
    }

    /** Has a resource's {@code settle} called at the end of this turn, once however often this is called. */
    public void settleLater(LoopResource resource) {
        if (!resource.unsettled) {
            unsettled.add(resource);
            resource.unsettled = true;
        }
    }

    /** Settles the resources that have asked so far. Those that ask meanwhile get the next turn. */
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
        if (acceptedResources == 0 && isShuttingDown()) {
            serversDrained.complete(null);
        }
    }

    /** Adds a resource. */
    public void enter(LoopResource resource) {
        resources.add(resource);
        resource.index = resources.size() - 1;
        acceptedResources += resource.isAccepted() ? 1 : 0;
    }

    /** Removes a resource, if it is here. */
    public void leave(LoopResource resource) {
        if (resource.index < 0) {
            return;
        }
        acceptedResources -= resource.isAccepted() ? 1 : 0;
        LoopResource last = resources.removeLast();
        if (resource.index < resources.size()) {
            last.index = resource.index;
            resources.set(last.index, last);
        }
        resource.index = -1;
    }

    /** A copy of the list of resources. */
    public List<LoopResource> resources() {
        return List.copyOf(resources);
    }

    /** Whether the loop serves no new peers. Any thread may ask. */
    public boolean isShuttingDown() {
        return phase != Phase.RUNNING;
    }

    /** Whether it makes no new connections either. Any thread may ask. */
    public boolean refusesClients() {
        return phase.compareTo(Phase.DRAINING_CLIENTS) >= 0;
    }

    /** Whether the loop is shutting down and its last resource has left, with no connection on its way. */
    public boolean isDrained() {
        return resources.isEmpty() && refusesClients() && connections.get() == 0;
    }

    /** Whether the time for finishing is over, so that the transport can no longer be used. */
    public boolean isEvicting() {
        return phase == Phase.EVICTING;
    }

    /** Asks the resources that serve peers to finish. */
    public void drainServers() {
        if (phase == Phase.RUNNING) {
            phase = Phase.DRAINING_SERVERS;
            forEachResource(LoopResource::isAccepted, LoopResource::drain);
        }
    }

    /** Asks the rest to finish. */
    public void drainClients() {
        drainServers();
        if (phase == Phase.DRAINING_SERVERS) {
            phase = Phase.DRAINING_CLIENTS;
            forEachResource(resource -> !resource.isAccepted(), LoopResource::drain);
        }
    }

    /** Ends every resource and the transport, then refuses other threads' tasks. */
    public void evictAll(@Nullable Throwable cause) {
        phase = Phase.EVICTING;
        waker.retire();
        forEachResource(_ -> true, resource -> resource.evict(cause));
        runGuarded(this::settle);
        runGuarded(transport::close);
        runGuarded(this::settle);
        forEachResource(_ -> true, LoopResource::abandon);
        tasks.seal();
        serversDrained.complete(null);
    }

    private void forEachResource(Predicate<LoopResource> which, Consumer<LoopResource> action) {
        for (LoopResource resource : resources()) {
            if (resource.index >= 0 && which.test(resource)) {
                runGuarded(() -> action.accept(resource));
            }
        }
    }
}
