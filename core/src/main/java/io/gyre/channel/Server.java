package io.gyre.channel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.CloseReason.Kind;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.Timer;
import io.gyre.reactor.Checks;
import io.gyre.reactor.Environment;
import io.gyre.reactor.GuardedFuture;
import io.gyre.reactor.LoopThread;
import io.gyre.reactor.Reactor;
import io.gyre.reactor.Resident;
import io.gyre.reactor.ShutdownDeadline;
import io.gyre.transport.Log;
import io.gyre.transport.Socket;
import io.gyre.transport.SocketOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A listening server and the connections that it has accepted. Every method may be called from any thread, except that
 * {@link #close} waits and so throws on a loop's.
 */
public final class Server implements AutoCloseable {
    /** What the bootstrap said. */
    record Plan(
            EventLoopGroup boss,
            EventLoopGroup workers,
            Initializer pipeline,
            @Nullable Initializer admission,
            long admissionTimeoutNanos,
            Placement placement,
            int maxConnections,
            int backlog,
            SocketOptions options,
            Limits limits) {}

    final Plan plan;
    private final GuardedFuture<Server> bound = new GuardedFuture<>();
    private final GuardedFuture<@Nullable Void> closed = new GuardedFuture<>();
    private final List<Acceptor> acceptors = new CopyOnWriteArrayList<>();
    private final AtomicInteger connections = new AtomicInteger();

    /** The acceptors that have not left, and one more until all have been started. */
    private final AtomicInteger listeners = new AtomicInteger(1);

    /** Offloaded work, such as an {@code onClose}, that may outlive its connection. */
    private final AtomicInteger offloads = new AtomicInteger();

    private volatile SocketAddress address = new InetSocketAddress(0);
    private volatile boolean stopping;
    private volatile boolean outOfTime;

    private Server(Plan plan) {
        this.plan = plan;
    }

    /** The address that it listens on. */
    public SocketAddress localAddress() {
        return address;
    }

    /**
     * The port that it listens on.
     *
     * @throws IllegalStateException on a Unix socket
     */
    public int port() {
        return Checks.inet(address).getPort();
    }

    /** How many connections are open, those being admitted included. */
    public int connections() {
        return connections.get();
    }

    /**
     * Completes when the server has stopped listening, its last connection has closed, and its offloaded code has
     * returned or a shutdown's grace period is over.
     */
    public CompletableFuture<@Nullable Void> closed() {
        return closed.copy();
    }

    /**
     * Shuts down gracefully, and leaves the loops running. It stops accepting, and every connection's handler gets
     * {@code onDrain}, which by default closes it after what was written has been sent. Connections still open after
     * {@code grace} are aborted.
     *
     * @return as {@link #closed}, but it fails with a {@link TimeoutException} if the grace period is over and a loop has
     *     been blocked for two seconds
     */
    public CompletableFuture<@Nullable Void> shutdown(Duration grace) {
        long graceNanos = Checks.nanos("grace", grace);
        stop(graceNanos);
        return Environment.current()
                .withDeadline(closed(), loops().map(Reactor::of).toList(), graceNanos);
    }

    private void stop(long graceNanos) {
        stopping = true;
        acceptors.forEach(Acceptor::updateSoon);
        loops().forEach(loop -> Reactor.of(loop).submit(() -> {
            forEachLink(loop, Link::drain);
            Timer deadline = loop.schedule(() -> evictAll(loop), graceNanos, NANOSECONDS);
            closed.thenRun(deadline::cancel);
        }));
    }

    private Stream<EventLoop> loops() {
        return Stream.concat(plan.boss.loops().stream(), plan.workers.loops().stream())
                .distinct();
    }

    /** Shuts down with {@link EventLoopGroup#DEFAULT_GRACE}, and waits for that. */
    @Override
    public void close() {
        LoopThread.refuseToWait("Server.close(), unlike shutdown(),");
        ShutdownDeadline.await(shutdown(EventLoopGroup.DEFAULT_GRACE));
    }

    @Override
    public String toString() {
        return "the server on " + address;
    }

    static CompletableFuture<Server> start(Plan plan, CompletableFuture<List<SocketAddress>> addresses) {
        var server = new Server(plan);
        addresses.whenComplete((found, failure) -> {
            if (failure != null) {
                server.failToStart(failure);
            } else {
                server.listen(0, found, null);
            }
        });
        return server.bound;
    }

    /** Starts the boss loops' acceptors, one after the other, from the given index. */
    private void listen(int index, List<SocketAddress> candidates, Acceptor.@Nullable SharedSocket shared) {
        List<EventLoop> loops = plan.boss.loops();
        if (index == loops.size()) {
            if (shared != null) {
                shared.release();
            }
            if (!bound.complete(this)) {
                stop(0);
            }
            onListenerLeft();
            return;
        }
        EventLoop loop = loops.get(index);
        if (Reactor.of(loop).isShuttingDown() && (index + 1 < loops.size() || !acceptors.isEmpty())) {
            listen(index + 1, candidates, shared);
            return;
        }
        Runnable step = () -> {
            var socket = shared;
            try {
                socket = shared != null ? shared : Acceptor.bind(loop, plan, candidates);
                address = socket.socket().localAddress();
                acceptors.add(new Acceptor(this, loop, socket));
            } catch (IOException | RuntimeException e) {
                if (socket != null) {
                    socket.release();
                }
                failToStart(e);
                return;
            }
            listeners.incrementAndGet();
            acceptors.getLast().update();
            boolean passOn = !plan.options.reusePort() || address instanceof UnixDomainSocketAddress;
            listen(index + 1, List.of(address), passOn ? socket.retain() : null);
        };
        if (!Reactor.of(loop).submit(step)) {
            if (shared != null) {
                shared.release();
            }
            failToStart(new IOException(loop + " has shut down"));
        }
    }

    private void failToStart(Throwable cause) {
        stop(0);
        closed.thenRun(() -> bound.completeExceptionally(cause));
        onListenerLeft();
    }

    boolean isStopping() {
        return stopping;
    }

    boolean isOutOfTime() {
        return outOfTime;
    }

    boolean isFull() {
        return connections.get() >= plan.maxConnections;
    }

    Initializer pipeline() {
        return plan.pipeline;
    }

    /** On a boss loop: serves a socket if there is room for one more connection, and returns whether there was. */
    boolean serve(Socket socket, EventLoop boss) {
        int max = plan.maxConnections;
        if (connections.getAndUpdate(count -> count < max ? count + 1 : count) >= max) {
            return false;
        }
        var link = new Link(socket, plan.limits, this, boss);
        if (plan.admission != null) {
            link.admission = new Admission(link, this, plan.admissionTimeoutNanos);
            link.arrive(plan.admission);
            return true;
        }
        EventLoop worker;
        try {
            worker = place(link);
        } catch (Throwable thrown) {
            Log.warn("The placement of " + link + " failed", thrown);
            link.turnAway(CloseReason.of(Kind.ERROR, thrown));
            return true;
        }
        link.sendTo(worker, () -> link.arrive(plan.pipeline));
        return true;
    }

    EventLoop place(Link link) {
        EventLoop worker = plan.placement.choose(plan.workers, link);
        if (!plan.workers.loops().contains(worker)) {
            throw new IllegalStateException("the placement chose " + worker + ", which is not one of the workers");
        }
        if (Reactor.of(worker).isShuttingDown()) {
            worker = plan.workers.next();
            if (Reactor.of(worker).isShuttingDown()) {
                // Nobody is left to serve anything.
                acceptors.forEach(Acceptor::stopSoon);
            }
        }
        return worker;
    }

    void onConnectionClosed() {
        if (connections.getAndDecrement() == plan.maxConnections) {
            acceptors.forEach(Acceptor::updateSoon);
        }
        completeIfClosed();
    }

    void onListenerLeft() {
        listeners.decrementAndGet();
        completeIfClosed();
    }

    /** Counts offloaded work that begins (1) or ends (-1). */
    void countOffload(int change) {
        offloads.addAndGet(change);
        completeIfClosed();
    }

    private void completeIfClosed() {
        if (listeners.get() == 0 && connections.get() == 0 && (offloads.get() == 0 || outOfTime)) {
            closed.complete(null);
        }
    }

    private void evictAll(EventLoop loop) {
        outOfTime = true;
        forEachLink(loop, link -> link.evict(null));
        completeIfClosed();
    }

    private void forEachLink(EventLoop loop, Consumer<Link> action) {
        for (Resident resident : Reactor.of(loop).residents()) {
            if (resident instanceof Link link && link.server == this) {
                action.accept(link);
            }
        }
    }
}
