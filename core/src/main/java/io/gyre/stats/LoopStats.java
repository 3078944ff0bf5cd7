package io.gyre.stats;

import io.gyre.channel.CloseReason;
import io.gyre.internal.loop.Meters;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * A snapshot of what one loop has done and holds. Totals count from the loop's start, or after {@link #since} from an
 * earlier snapshot. The figures are read one after the other while the loop runs, so they may be a turn apart. An
 * immutable value, for any thread.
 */
public final class LoopStats {
    /** What a loop counts up, and so what {@link #since} subtracts. A {@link CloseReason.Kind} is one too. */
    private enum Total {
        ELAPSED_NANOS,
        IO_NANOS,
        TASK_NANOS,
        TIMED_TASKS,
        TASK_DELAY_NANOS,
        BYTES_READ,
        BYTES_WRITTEN,
        REBUILDS
    }

    private record Levels(int tasks, int timers, int connections, long queuedBytes, long pooledBytes) {}

    private final EventLoop loop;
    private final Map<Enum<?>, Long> totals;
    private final Levels levels;

    private LoopStats(EventLoop loop, Map<Enum<?>, Long> totals, Levels levels) {
        this.loop = loop;
        this.totals = totals;
        this.levels = levels;
    }

    /**
     * Takes a snapshot. It neither waits for the loop nor wakes it, so it works on one that is blocked or has ended.
     */
    public static LoopStats of(EventLoop loop) {
        Reactor reactor = Reactor.of(loop);
        // An acquiring read, after which the plain fields are no older than the last poll.
        var _ = reactor.turns();
        Meters meters = reactor.meters;
        Map<Enum<?>, Long> totals = new HashMap<>();
        for (Total total : Total.values()) {
            totals.put(total, read(total, reactor));
        }
        meters.closes.forEach((kind, count) -> totals.put(kind, count.get()));
        return new LoopStats(
                loop,
                totals,
                new Levels(
                        reactor.pendingTasks(),
                        meters.pendingTimers.getAsInt(),
                        reactor.connections.get(),
                        meters.queuedBytes,
                        reactor.pool.bytesInUse() + reactor.pool.bytesFree()));
    }

    /**
     * This snapshot with its totals counted from an earlier one.
     *
     * @throws IllegalArgumentException if that is of another loop
     */
    public LoopStats since(LoopStats earlier) {
        if (earlier.loop != loop) {
            throw new IllegalArgumentException("one snapshot is of " + loop + ", and the other of " + earlier.loop);
        }
        Map<Enum<?>, Long> growth = new HashMap<>(totals);
        growth.replaceAll((total, value) -> value - earlier.get(total));
        return new LoopStats(loop, growth, levels);
    }

    /** The time that the totals cover. */
    public Duration elapsed() {
        return Duration.ofNanos(get(Total.ELAPSED_NANOS));
    }

    /** The share of that time, from 0 to 1, that went to I/O and tasks. Waiting and idle spinning are the rest. */
    public double utilisation() {
        long busy = get(Total.IO_NANOS) + get(Total.TASK_NANOS);
        return Math.clamp((double) busy / (double) Math.max(1, get(Total.ELAPSED_NANOS)), 0, 1);
    }

    /** The total time spent reading, in the channels' callbacks, and sending. */
    public Duration ioTime() {
        return Duration.ofNanos(get(Total.IO_NANOS));
    }

    /** The total time spent in tasks and timers. */
    public Duration taskTime() {
        return Duration.ofNanos(get(Total.TASK_NANOS));
    }

    /**
     * The total of tasks whose wait in the queue was timed: a sample of at most about one in a millisecond. Of a burst
     * that is submitted at once, it is the first.
     */
    public long timedTasks() {
        return get(Total.TIMED_TASKS);
    }

    /** The total time that the {@link #timedTasks} waited. */
    public Duration taskDelay() {
        return Duration.ofNanos(get(Total.TASK_DELAY_NANOS));
    }

    /** How long the {@link #timedTasks} waited on average, or zero if there were none. */
    public Duration meanTaskDelay() {
        return taskDelay().dividedBy(Math.max(1, timedTasks()));
    }

    /** The total of bytes that TCP, Unix and UDP sockets have received. */
    public long bytesRead() {
        return get(Total.BYTES_READ);
    }

    /** The total of bytes that the kernel has taken to send. */
    public long bytesWritten() {
        return get(Total.BYTES_WRITTEN);
    }

    /** The total of times that the NIO transport has replaced its selector. */
    public long selectorRebuilds() {
        return get(Total.REBUILDS);
    }

    /** The total of connections that have ended on this loop for a kind of reason. */
    public long closes(CloseReason.Kind kind) {
        return get(kind);
    }

    /** How many tasks wait in the queue, Gyre's own included. Those held for the tail of a turn do not count. */
    public int pendingTasks() {
        return levels.tasks;
    }

    /** How many timers are pending, Gyre's own included. */
    public int pendingTimers() {
        return levels.timers;
    }

    /** How many connections the loop serves. */
    public int connections() {
        return levels.connections;
    }

    /**
     * The connections' output, files included, that the kernel has had no room for. Backlogs of less than 2 KiB may not
     * count.
     */
    public long queuedBytes() {
        return levels.queuedBytes;
    }

    /** The size of the loop's pooled arrays, in use or free. They are on the heap. */
    public long pooledBytes() {
        return levels.pooledBytes;
    }

    /** The main figures on one line, for a log. */
    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "%s: %.0f%% busy, %d connections, %d tasks waiting, mean delay %d us,"
                        + " %d bytes read, %d written, %d queued",
                loop,
                100 * utilisation(),
                connections(),
                pendingTasks(),
                meanTaskDelay().toNanos() / 1000,
                bytesRead(),
                bytesWritten(),
                queuedBytes());
    }

    private long get(Enum<?> total) {
        return totals.getOrDefault(total, 0L);
    }

    private static long read(Total total, Reactor reactor) {
        Meters meters = reactor.meters;
        return switch (total) {
            case ELAPSED_NANOS -> reactor.transport.nanoTime() - meters.startedNanos;
            case IO_NANOS -> meters.io.nanos();
            case TASK_NANOS -> meters.tasks.nanos();
            case TIMED_TASKS -> meters.taskDelay.count();
            case TASK_DELAY_NANOS -> meters.taskDelay.totalNanos();
            case BYTES_READ -> meters.bytesRead;
            case BYTES_WRITTEN -> meters.bytesWritten;
            case REBUILDS -> reactor.transport.rebuilds();
        };
    }
}
