package io.gyre.internal.server;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Placement;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.HeapRecovery;
import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.ChannelOwner;
import io.gyre.internal.pipeline.Limits;
import io.gyre.internal.socket.SocketIo;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A server: its acceptors, the count of its connections, and its shutdown. Any thread may call it. */
public final class ServerCore implements ChannelOwner {
    /** Settings copied from {@link ServerBootstrap}. */
    public record Plan(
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

    private final Plan plan;
    private final GuardedFuture<Server> bound = new GuardedFuture<>();
    private final GuardedFuture<@Nullable Void> closed = new GuardedFuture<>();
    private final List<Acceptor> acceptors = new CopyOnWriteArrayList<>();
    private final AtomicInteger connections = new AtomicInteger();

    /** The acceptors that have not left, and one more until all have been started. */
    private final AtomicInteger listeners = new AtomicInteger(1);

    /** The connections whose work, such as an offloaded {@code onClose}, has not ended. It may outlive them. */
    private final AtomicInteger busy = new AtomicInteger();

    private volatile SocketAddress address = new InetSocketAddress(0);
    private volatile @Nullable Server handle;
    private volatile boolean stopping;
    private volatile boolean warnedOfLimit;
    private volatile boolean outOfTime;

    public ServerCore(Plan plan) {
        this.plan = plan;
    }

    public SocketAddress address() {
        return address;
    }

    public int connections() {
        return connections.get();
    }

    public CompletableFuture<@Nullable Void> closed() {
        return closed.copy();
    }

    @Override
    public String toString() {
        return "the server on " + address;
    }

    Plan plan() {
        return plan;
    }

    public void stop(long graceNanos) {
        stopping = true;
        acceptors.forEach(Acceptor::updateSoon);
        loops().forEach(loop -> Reactor.of(loop).submit(() -> {
            forEachChannel(loop, ChannelCore::drain);
            Timer deadline = loop.schedule(() -> evictAll(loop), graceNanos, NANOSECONDS);
            closed.thenRun(deadline::cancel);
        }));
    }

    public List<EventLoop> loops() {
        return Stream.concat(plan.boss.loops().stream(), plan.workers.loops().stream())
                .distinct()
                .toList();
    }

    /** Starts listening. The future completes with {@code handle}. */
    public CompletableFuture<Server> start(CompletableFuture<List<SocketAddress>> addresses, Server handle) {
        this.handle = handle;
        addresses.whenComplete((found, failure) -> {
            if (failure != null) {
                failToStart(failure);
            } else {
                listen(0, found, null);
            }
        });
        return bound;
    }

    /** Starts the boss loops' acceptors, one after the other, from the given index. */
    private void listen(int index, List<SocketAddress> candidates, Acceptor.@Nullable SharedSocket shared) {
        List<EventLoop> loops = plan.boss.loops();
        if (index == loops.size()) {
            if (shared != null) {
                shared.release();
            }
            if (!bound.complete(Objects.requireNonNull(handle))) {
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

    @Override
    public boolean isStopping() {
        return stopping;
    }

    @Override
    public boolean isOutOfTime() {
        return outOfTime;
    }

    boolean isFull() {
        return connections.get() >= plan.maxConnections;
    }

    /** Counts one more connection, if there is room for it. {@link #serve} follows. */
    boolean reserve() {
        int max = plan.maxConnections;
        return connections.getAndUpdate(count -> count < max ? count + 1 : count) < max;
    }

    /** For a boss loop. */
    void serve(Socket socket, EventLoop boss) {
        busy.incrementAndGet();
        ChannelCore channel = null;
        try {
            if (isFull() && !warnedOfLimit) {
                warnedOfLimit = true;
                Log.log(
                        Level.INFO,
                        this + " has maxConnections (" + plan.maxConnections
                                + ") open; further clients wait until one closes",
                        null);
            }
            if (plan.admission != null) {
                var admission = new Admission(this, new SocketIo(socket), boss);
                channel = admission.channel();
                admission.begin(plan.admission);
            } else {
                channel = new ChannelCore(new SocketIo(socket), plan.limits, this, boss);
                channel.sendTo(place(channel), plan.pipeline);
            }
        } catch (Throwable thrown) {
            HeapRecovery.awaitAfter(thrown);
            Log.warn("The placement of a connection with " + socket.remoteAddress() + " failed", thrown);
            if (channel != null) {
                channel.turnAway(CloseReason.of(Kind.ERROR, thrown));
            } else {
                socket.reset();
                onClosed();
                onReleased();
            }
        }
    }

    EventLoop place(ChannelCore channel) {
        EventLoop worker = plan.placement.choose(plan.workers, channel);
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

    @Override
    public void onClosed() {
        if (connections.getAndDecrement() == plan.maxConnections) {
            acceptors.forEach(Acceptor::updateSoon);
        }
        completeIfClosed();
    }

    void onListenerLeft() {
        listeners.decrementAndGet();
        completeIfClosed();
    }

    @Override
    public void onReleased() {
        busy.decrementAndGet();
        completeIfClosed();
    }

    private void completeIfClosed() {
        if (listeners.get() == 0 && connections.get() == 0 && (busy.get() == 0 || outOfTime)) {
            closed.complete(null);
        }
    }

    private void evictAll(EventLoop loop) {
        outOfTime = true;
        forEachChannel(loop, channel -> channel.evict(null));
        completeIfClosed();
    }

    private void forEachChannel(EventLoop loop, Consumer<ChannelCore> action) {
        for (LoopResource resource : Reactor.of(loop).resources()) {
            if (resource instanceof ChannelCore channel
                    && channel.server() != null
                    && channel.server().server() == this) {
                action.accept(channel);
            }
        }
    }
}
