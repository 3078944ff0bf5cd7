package io.gyre.channel;

import io.gyre.internal.connect.Lookups;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.pipeline.HandlerLimit;
import io.gyre.internal.server.ServerCore;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.memory.MemoryBudget;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sets up and starts servers. For one thread at a time, which may be any. */
public final class ServerBootstrap extends Settings<ServerBootstrap> {
    /** Twice the most that an accepted connection keeps uncharged, with TLS and HTTP. */
    private static final int HEAP_BYTES_PER_CONNECTION = 16 * 1024;

    private final EventLoopGroup boss;
    private final EventLoopGroup workers;
    private @Nullable Initializer pipeline;
    private @Nullable Initializer admission;
    private long admissionTimeoutNanos = Duration.ofSeconds(10).toNanos();
    private Placement placement = Placement.roundRobin();
    private int maxConnections =
            Math.clamp(Runtime.getRuntime().maxMemory() / HEAP_BYTES_PER_CONNECTION, 1, Integer.MAX_VALUE);
    private int maxRunningHandlers;
    private boolean rejectWhenBusy;
    private int backlog = 4096;
    private boolean reusePort;

    /** Every loop of the group accepts connections and serves them. */
    public ServerBootstrap(EventLoopGroup group) {
        this(group, group);
    }

    /** The boss group's loops accept (and admit) connections, and the workers serve them. */
    public ServerBootstrap(EventLoopGroup boss, EventLoopGroup workers) {
        if (!Reactor.of(workers.loops().getFirst())
                .transport
                .accepts(Reactor.of(boss.loops().getFirst()).transport)) {
            throw new IllegalArgumentException("workers on " + workers.transport()
                    + " cannot take sockets from a boss on " + boss.transport() + "; give both groups one transport");
        }
        this.boss = boss;
        this.workers = workers;
        maxRunningHandlers = Math.clamp(budget().eighths(2) / HandlerLimit.THREAD_BYTES, 16, Integer.MAX_VALUE);
    }

    /** How to build each connection's pipeline. Required. */
    public ServerBootstrap pipeline(Initializer initializer) {
        pipeline = Objects.requireNonNull(initializer, "initializer");
        return this;
    }

    /**
     * A pipeline that each connection must pass first, on the boss loop that accepted it. Its handler calls
     * {@link Channel#admit} to hand the connection to a worker, or closes it. Unread input, unsent output, byte stages
     * and attributes go along.
     */
    public ServerBootstrap admission(Initializer initializer) {
        admission = Objects.requireNonNull(initializer, "initializer");
        return this;
    }

    /** A connection is aborted if it has not been admitted this long after it was accepted. By default 10 seconds. */
    public ServerBootstrap admissionTimeout(Duration timeout) {
        admissionTimeoutNanos = Checks.positiveNanos("admissionTimeout", timeout);
        return this;
    }

    /** How to choose each connection's worker. By default, each in turn. */
    public ServerBootstrap placement(Placement placement) {
        this.placement = Objects.requireNonNull(placement, "placement");
        return this;
    }

    /**
     * With this many connections open, further clients wait in the kernel's backlog. By default it is one for each 16 KiB
     * of the maximum heap.
     */
    public ServerBootstrap maxConnections(int connections) {
        maxConnections = Checks.positive("maxConnections", connections);
        return this;
    }

    /**
     * How many offloaded handlers and responders may run at once, on all connections. Past it, requests wait in turn
     * and their connections are not read. By default it is one for each 32 KiB of {@code maxBufferedBytes}.
     */
    public ServerBootstrap maxRunningHandlers(int handlers) {
        maxRunningHandlers = Checks.positive("maxRunningHandlers", handlers);
        return this;
    }

    /**
     * Whether work past {@link #maxRunningHandlers} is rejected, as by a full executor, in place of waiting. HTTP then
     * answers 503, and a responder's fallback is asked. It is off by default.
     */
    public ServerBootstrap rejectWhenBusy(boolean on) {
        rejectWhenBusy = on;
        return this;
    }

    /** How many connections the kernel holds before they are accepted. By default 4096, or the system's maximum. */
    public ServerBootstrap backlog(int connections) {
        backlog = Checks.positive("backlog", connections);
        return this;
    }

    /**
     * {@code SO_REUSEPORT}: each boss loop gets a listening socket of its own, and other servers that set it may share
     * the port. Binding fails on a system without it. It is off by default.
     */
    public ServerBootstrap reusePort(boolean on) {
        reusePort = on;
        return this;
    }

    /** Listens on a port of all interfaces, IPv4 and IPv6. Port 0 picks a free one. */
    public CompletableFuture<Server> bind(int port) {
        return bind(CompletableFuture.completedFuture(Lookups.everywhere(port)));
    }

    /** Listens on a port of one address, or of the first that a name has. */
    public CompletableFuture<Server> bind(String host, int port) {
        return bind(InetSocketAddress.createUnresolved(host, port));
    }

    /**
     * Listens on an IP address or a {@link UnixDomainSocketAddress}. The future fails with a {@link BindException} if
     * that is taken. A Unix socket's file is removed when the server stops, and one that a dead server left is
     * replaced.
     */
    public CompletableFuture<Server> bind(SocketAddress address) {
        return bind(Lookups.system().resolve(address));
    }

    private CompletableFuture<Server> bind(CompletableFuture<List<SocketAddress>> addresses) {
        if (pipeline == null) {
            throw new IllegalStateException("call pipeline(...) before bind");
        }
        var plan = new ServerCore.Plan(
                boss,
                workers,
                pipeline,
                admission,
                admissionTimeoutNanos,
                placement,
                maxConnections,
                backlog,
                socketOptions(reusePort, null),
                limits(true, new HandlerLimit(maxRunningHandlers, rejectWhenBusy, budget())));
        var server = new ServerCore(plan);
        return server.start(addresses, new Server(server));
    }

    private MemoryBudget budget() {
        return Reactor.of(workers.loops().getFirst()).budget;
    }

    @Override
    ServerBootstrap self() {
        return this;
    }
}
