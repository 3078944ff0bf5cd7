package io.gyre.contract.support;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.channel.Settings;
import io.gyre.fixtures.Program;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Stream;

/** One test's groups, servers and client sockets on one {@link Setup}. {@link LeakCheck} closes it after the test. */
public final class Rig implements AutoCloseable {
    public static final int PATIENCE_SECONDS = 20 * Program.SLOWNESS;
    public static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private static final Set<Setup> AVAILABLE = Setup.available();
    private static final Logger LOGGER = Logger.getLogger("io.gyre");
    private static final Set<Rig> IN_USE = ConcurrentHashMap.newKeySet();

    /** The bootstraps whose channels are to be nested, each with one of its workers. */
    private static final Map<ServerBootstrap, EventLoop> TO_NEST = new ConcurrentHashMap<>();

    public final Setup setup;

    /** Whether its servers' channels run inside others. */
    public final boolean nested;

    /** What Gyre has logged at warning level or above since the first group started. */
    public final List<LogRecord> warnings = new CopyOnWriteArrayList<>();

    private final List<EventLoopGroup> groups = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
    private EventLoopGroup shared;
    private final Handler logHandler = new Handler() {
        @Override
        public void publish(LogRecord record) {
            if (record.getLevel().intValue() >= Level.WARNING.intValue()) {
                warnings.add(record);
            }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    public Rig(Setup setup) {
        this(setup, false);
    }

    private Rig(Setup setup, boolean nested) {
        this.setup = setup;
        this.nested = nested;
    }

    public static Stream<Rig> allAndNested() {
        return Stream.concat(all(), Stream.of(new Rig(Setup.NIO, true)));
    }

    public static Stream<Rig> all() {
        return AVAILABLE.stream().map(Rig::new);
    }

    /** A new group, of one loop unless the settings say otherwise. */
    public EventLoopGroup group(UnaryOperator<EventLoopGroup.Builder> settings) {
        IN_USE.add(this);
        if (groups.isEmpty()) {
            LOGGER.setUseParentHandlers(false);
            LOGGER.addHandler(logHandler);
        }
        var builder = setup.builder().loops(1);
        if (Program.SLOWNESS > 1) {
            builder.blockedLoopWarning(Duration.ofSeconds(Program.SLOWNESS));
        }
        EventLoopGroup group = settings.apply(builder).build();
        groups.add(group);
        return group;
    }

    /** The one-loop group that the methods without a group use. */
    public EventLoopGroup group() {
        if (shared == null) {
            shared = group(builder -> builder);
        }
        return shared;
    }

    public EventLoop loop() {
        return group().next();
    }

    public ServerBootstrap server() {
        return server(group(), group());
    }

    public ServerBootstrap server(EventLoopGroup boss, EventLoopGroup workers) {
        var bootstrap = cramp(new ServerBootstrap(boss, workers));
        if (nested) {
            TO_NEST.put(bootstrap, workers.loops().getFirst());
        }
        return bootstrap;
    }

    public Bootstrap client() {
        return client(group());
    }

    public Bootstrap client(EventLoopGroup group) {
        return cramp(new Bootstrap(group));
    }

    public Server serve(Initializer initializer) throws Exception {
        return bind(server().pipeline(initializer));
    }

    public static Server bind(ServerBootstrap bootstrap) throws Exception {
        EventLoop worker = TO_NEST.remove(bootstrap);
        return await((worker == null ? bootstrap : Internals.nest(bootstrap, worker))
                .bind(new InetSocketAddress(LOOPBACK, 0)));
    }

    /** A plain blocking client, whose reads give up after a while. */
    public Socket connect(Server server) throws IOException {
        Socket socket = closeLater(new Socket(LOOPBACK, server.port()));
        socket.setSoTimeout(PATIENCE_SECONDS * 1000);
        socket.setTcpNoDelay(true);
        return socket;
    }

    public <T extends AutoCloseable> T closeLater(T resource) {
        IN_USE.add(this);
        resources.add(resource);
        return resource;
    }

    public static <T> T await(CompletableFuture<T> future) throws Exception {
        return future.get(PATIENCE_SECONDS, SECONDS);
    }

    public static void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime())
                    .as("time left to wait until " + what)
                    .isPositive();
            LockSupport.parkNanos(200_000);
        }
    }

    public static <T> T callOn(EventLoop loop, Callable<T> action) throws Exception {
        var task = new FutureTask<>(action);
        loop.execute(task);
        return task.get(PATIENCE_SECONDS, SECONDS);
    }

    /** Asserts that a loop makes only a few turns in a tenth of a second. */
    public static void assertSleeps(EventLoop loop) throws Exception {
        long before = callOn(loop, () -> Internals.turns(loop));
        Thread.sleep(100);
        assertThat(callOn(loop, () -> Internals.turns(loop)) - before)
                .as("turns while idle")
                .isLessThan(30);
    }

    public static void closeAll() throws Exception {
        for (Rig rig : IN_USE) {
            rig.close();
        }
    }

    @Override
    public void close() throws Exception {
        if (!IN_USE.remove(this)) {
            return;
        }
        try {
            for (AutoCloseable resource : resources) {
                resource.close();
            }
            groups.forEach(group -> group.shutdown(Duration.ZERO));
            for (EventLoopGroup group : groups) {
                await(group.terminated().exceptionally(_ -> null));
                group.close();
            }
        } finally {
            LOGGER.removeHandler(logHandler);
            LOGGER.setUseParentHandlers(true);
        }
    }

    @Override
    public String toString() {
        return nested ? "NESTED" : setup.toString();
    }

    private <B extends Settings<B>> B cramp(B bootstrap) {
        return setup.cramped ? bootstrap.sendBufferBytes(4096) : bootstrap;
    }
}
