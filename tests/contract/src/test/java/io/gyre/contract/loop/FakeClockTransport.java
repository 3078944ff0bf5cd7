package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.gyre.contract.support.Internals;
import io.gyre.fixtures.SocketlessTransport;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A transport without sockets, whose clock moves only when the loop sleeps or the test says so. For one run. */
final class FakeClockTransport extends SocketlessTransport implements TransportProvider {

    /** Stands for a turn's I/O, and says whether there was any. */
    BooleanSupplier io = () -> false;

    private final Semaphore wakeUps = new Semaphore(0);
    private final CompletableFuture<Void> idle = new CompletableFuture<>();

    private boolean begun;

    /** Runs a script on a new loop, and returns once that loop would sleep for ever. */
    void run(EventLoopGroup.Builder builder, Consumer<EventLoop> script) throws Exception {
        try (var group = Internals.withTransport(builder.loops(1), this).build()) {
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
    public void close() {}
}
