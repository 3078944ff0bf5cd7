package io.gyre.internal.loop;

import io.gyre.spi.transport.Transport;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;

/**
 * What one loop counts. Only the loop writes the fields, and plainly, so that counting costs next to nothing. Another
 * thread reads {@link Reactor#turns} first, and then sees them as they were at the last poll or later.
 */
public final class Meters {
    /** When the loop began. */
    public final long startedNanos;

    /** Runs while the loop reads, handles and sends, or polls without waiting. */
    public final Stopwatch io;

    /** Runs while it is in timers and tasks. */
    public final Stopwatch tasks;

    /** How long tasks wait. */
    public final TaskDelay taskDelay;

    /** The connections that have ended, by the kind of reason. */
    public final Map<Enum<?>, AtomicLong> closes = new ConcurrentHashMap<>();

    /** What the sockets have received. */
    public long bytesRead;

    /** What the kernel has taken. */
    public long bytesWritten;

    /** The unsent output of the channels that have an account with the budget. */
    public long queuedBytes;

    /** How many timers are queued. */
    public IntSupplier pendingTimers = () -> 0;

    Meters(Transport clock) {
        startedNanos = clock.nanoTime();
        io = new Stopwatch(clock::nanoTime);
        tasks = new Stopwatch(clock::nanoTime);
        taskDelay = new TaskDelay(clock);
    }

    /** Counts a connection that has ended. */
    public void countClose(Enum<?> kind) {
        AtomicLong count = closes.computeIfAbsent(kind, _ -> new AtomicLong());
        count.setOpaque(count.getPlain() + 1);
    }
}
