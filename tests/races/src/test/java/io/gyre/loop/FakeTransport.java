package io.gyre.loop;

import io.gyre.fixtures.SocketlessTransport;
import io.gyre.races.Spin;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A transport whose clock stands still, so that only an event or a wake-up ends a sleep. A sleep that nothing is left
 * to end throws {@link Stuck}, which turns a lost wake-up from a hang into an outcome.
 */
final class FakeTransport extends SocketlessTransport {
    /** A real wake-up is a system call, and a close can fall inside it. */
    private static final long WAKE_UP_NANOS = 300;

    static final class Stuck extends RuntimeException {
        Stuck() {
            super(null, null, false, false);
        }
    }

    private enum State {
        AWAKE,
        ASLEEP,
        WOKEN
    }

    /** Whether another thread is running that may yet wake the loop. */
    volatile boolean hasCompany;

    volatile boolean wokenAfterClose;

    private final AtomicReference<State> state = new AtomicReference<>(State.AWAKE);
    private final ArrayDeque<Runnable> events = new ArrayDeque<>();
    private volatile boolean closed;

    /** Queues an event. Each has a turn of its own. */
    void raise(Runnable event) {
        events.add(event);
        state.compareAndSet(State.ASLEEP, State.AWAKE);
    }

    boolean isAsleep() {
        return state.get() == State.ASLEEP;
    }

    @Override
    public void poll(long timeoutNanos) {
        if (timeoutNanos != 0 && events.isEmpty()) {
            state.compareAndSet(State.AWAKE, State.ASLEEP);
            Spin.until(() -> !hasCompany || !isAsleep());
            if (isAsleep()) {
                throw new Stuck();
            }
        }
        state.set(State.AWAKE);
    }

    @Override
    public boolean dispatch() {
        Runnable event = events.poll();
        if (event != null) {
            event.run();
        }
        return event != null;
    }

    @Override
    public void wakeUp() {
        state.set(State.WOKEN);
        Spin.forNanos(WAKE_UP_NANOS);
        if (closed) {
            wokenAfterClose = true;
        }
    }

    @Override
    public void close() {
        closed = true;
    }
}
