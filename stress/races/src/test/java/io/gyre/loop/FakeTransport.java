package io.gyre.loop;

import io.gyre.races.Spin;
import io.gyre.transport.Datagrams;
import io.gyre.transport.Dial;
import io.gyre.transport.Listener;
import io.gyre.transport.Socket;
import io.gyre.transport.SocketOptions;
import io.gyre.transport.Stream;
import io.gyre.transport.Transport;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A transport whose clock stands still, so that only an event or a wake-up ends a sleep. A sleep that nothing is left
 * to end throws {@link Stuck}, which turns a lost wake-up from a hang into an outcome.
 */
final class FakeTransport implements Transport {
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
    long nowNanos;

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
    public long nanoTime() {
        return nowNanos;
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
    public Stream attach(Socket socket, Stream.Events streamEvents) {
        return ((FakeSocket) socket).attach(streamEvents);
    }

    @Override
    public void close() {
        closed = true;
    }

    @Override
    public boolean accepts(Transport other) {
        return false;
    }

    @Override
    public Socket bind(SocketAddress address, SocketOptions options, int backlog) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Listener listen(Socket socket, Listener.Events listenerEvents) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Dial connect(SocketAddress address, SocketOptions options, Dial.Events dialEvents) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Datagrams openDatagrams(
            InetSocketAddress address,
            InetSocketAddress peer,
            Datagrams.Options options,
            Datagrams.Events datagramEvents) {
        throw new UnsupportedOperationException();
    }
}
