package io.gyre.loop;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.gyre.reactor.Inside;
import io.gyre.transport.Datagrams;
import io.gyre.transport.Dial;
import io.gyre.transport.Listener;
import io.gyre.transport.Socket;
import io.gyre.transport.SocketOptions;
import io.gyre.transport.Stream;
import io.gyre.transport.Transport;
import io.gyre.transport.TransportProvider;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A transport without sockets, whose clock moves only when the loop sleeps or the test says so. For one run. */
final class FakeClockTransport implements Transport, TransportProvider {
    /** The clock wraps a second into each run, as the system's may. */
    private static final long ORIGIN = Long.MAX_VALUE - 1_000_000_000;

    /** Stands for a turn's I/O, and says whether there was any. */
    BooleanSupplier io = () -> false;

    private final Semaphore wakeUps = new Semaphore(0);
    private final CompletableFuture<Void> idle = new CompletableFuture<>();
    private volatile long elapsedNanos;
    private boolean begun;

    /** Runs a script on a new loop, and returns once that loop would sleep for ever. */
    void run(EventLoopGroup.Builder builder, Consumer<EventLoop> script) throws Exception {
        try (var group = Inside.withTransport(builder.loops(1), this).build()) {
            EventLoop loop = group.next();
            CompletableFuture.runAsync(
                            () -> {
                                begun = true;
                                script.accept(loop);
                            },
                            loop)
                    .get(20, SECONDS);
            idle.get(20, SECONDS);
        }
    }

    void run(Consumer<EventLoop> script) throws Exception {
        run(EventLoopGroup.builder(), script);
    }

    long elapsed() {
        return elapsedNanos;
    }

    /** For the loop's thread. */
    void spend(long nanos) {
        elapsedNanos = Math.addExact(elapsedNanos, nanos);
    }

    @Override
    public long nanoTime() {
        return ORIGIN + elapsedNanos;
    }

    @Override
    public void poll(long timeoutNanos) {
        if (timeoutNanos != FOREVER) {
            spend(timeoutNanos);
            return;
        }
        if (begun) {
            idle.complete(null);
        }
        wakeUps.acquireUninterruptibly();
    }

    @Override
    public boolean dispatch() {
        return begun && io.getAsBoolean();
    }

    @Override
    public void wakeUp() {
        wakeUps.release();
    }

    @Override
    public String name() {
        return "fake";
    }

    @Override
    public Transport open() {
        return this;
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
    public Listener listen(Socket socket, Listener.Events events) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Dial connect(SocketAddress address, SocketOptions options, Dial.Events events) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Datagrams openDatagrams(
            InetSocketAddress address, InetSocketAddress peer, Datagrams.Options options, Datagrams.Events events) {
        throw new UnsupportedOperationException();
    }

    @Override
    public Stream attach(Socket socket, Stream.Events events) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
}
