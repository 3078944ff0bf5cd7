package io.gyre.grpc.internal.server;

import io.grpc.ServerServiceDefinition;
import io.gyre.grpc.internal.call.Loops;
import io.gyre.grpc.internal.call.Transports;
import io.gyre.http.HttpHandler;
import io.gyre.http.internal.message.Futures;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.GuardedFuture;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** grpc-java's view of a Gyre server. Any thread may call it. */
public final class GrpcServer extends io.grpc.Server {
    /** Binds a port of its own, with the given handler. */
    public interface Binder {
        io.gyre.channel.Server bind(EventLoopGroup group, HttpHandler handler);
    }

    private final Services services;
    private final Mount mount;
    private final @Nullable EventLoopGroup group;
    private final @Nullable Binder binder;
    private final CompletableFuture<Boolean> terminated = new GuardedFuture<>();

    // Guarded by the lock.
    private io.gyre.channel.@Nullable Server bound;
    private boolean shutDown;

    /** Without a binder it is never started, and only lists its services. */
    @SuppressWarnings("this-escape")
    public GrpcServer(
            Services services,
            Lifetimes lifetimes,
            HttpHandler others,
            @Nullable EventLoopGroup group,
            @Nullable Binder binder) {
        this.services = services;
        this.group = group;
        this.binder = binder;
        mount = new Mount(services, lifetimes, this, others);
    }

    public HttpHandler handler() {
        return mount;
    }

    @Override
    public synchronized GrpcServer start() throws IOException {
        if (bound != null || shutDown || binder == null) {
            throw new IllegalStateException(shutDown ? "Shutdown" : "Already started");
        }
        var loops = new Loops(group);
        try {
            bound = binder.bind(loops.group(), mount);
        } catch (CompletionException e) {
            loops.close();
            throw new IOException("Failed to bind: " + Futures.causeOf(e).getMessage(), e.getCause());
        }
        bound.closed().thenRun(() -> {
            loops.close();
            terminated.complete(true);
        });
        return this;
    }

    @Override
    public int getPort() {
        return getListenSockets().getFirst() instanceof InetSocketAddress address ? address.getPort() : -1;
    }

    @Override
    public synchronized List<SocketAddress> getListenSockets() {
        if (bound == null || terminated.isDone()) {
            throw new IllegalStateException(bound == null ? "Not started" : "Already terminated");
        }
        return List.of(bound.localAddress());
    }

    @Override
    public List<ServerServiceDefinition> getServices() {
        List<ServerServiceDefinition> all = new ArrayList<>(getImmutableServices());
        all.addAll(getMutableServices());
        return List.copyOf(all);
    }

    @Override
    public List<ServerServiceDefinition> getImmutableServices() {
        return services.definitions();
    }

    @Override
    public List<ServerServiceDefinition> getMutableServices() {
        return services.fallback() == null
                ? List.of()
                : List.copyOf(services.fallback().getServices());
    }

    @Override
    public GrpcServer shutdown() {
        return shutdown(Transports.NEVER);
    }

    @Override
    public GrpcServer shutdownNow() {
        return shutdown(Duration.ZERO);
    }

    private synchronized GrpcServer shutdown(Duration grace) {
        shutDown = true;
        var _ = bound == null ? terminated.complete(true) : bound.shutdown(grace);
        return this;
    }

    @Override
    public synchronized boolean isShutdown() {
        return shutDown;
    }

    @Override
    public boolean isTerminated() {
        return terminated.isDone();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        try {
            return terminated.get(timeout, unit);
        } catch (TimeoutException | ExecutionException e) {
            return false;
        }
    }

    @Override
    public void awaitTermination() throws InterruptedException {
        var _ = awaitTermination(Transports.NEVER.toDays(), TimeUnit.DAYS);
    }
}
