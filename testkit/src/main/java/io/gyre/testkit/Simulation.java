package io.gyre.testkit;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.transport.SocketOptions;
import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Gyre's real loops, channels and pipelines over a simulated network and clock. One thread runs at a time, and a seed
 * makes every choice: which thread is next, where reads are split, which sends are short, which events come late.
 *
 * <p>Nothing happens while the test's own code runs. The others run when it calls {@link #runUntilIdle} or
 * {@link #advance}, or waits on one of Gyre's futures or blocking channels; time then jumps to each deadline in turn.
 * Offloaded and blocking code is part of the simulation. It must not wait on anything else, or use a real clock.
 *
 * <p>Only the simulation's threads may call its methods, and those that wait not on a loop.
 */
public final class Simulation {
    private static final SocketOptions PEER_OPTIONS = new SocketOptions(true, false, false, Integer.MAX_VALUE, 0, 0);
    private static final long MAX_BUFFERED_BYTES = 1L << 30;

    /** A test, or a thread of one. */
    @FunctionalInterface
    public interface Scenario {
        /** Runs it. */
        void run(Simulation simulation) throws Exception;
    }

    private final long seed;
    private final RandomChoices choices;
    private final Scheduler scheduler;
    private final Network network;
    private final long beganNanos;
    private final List<EventLoopGroup> groups = new ArrayList<>();
    private final List<Peer> peers = new ArrayList<>();
    private @Nullable EventLoopGroup shared;

    private Simulation(long seed) {
        this.seed = seed;
        choices = new RandomChoices(seed);
        scheduler = new Scheduler(choices);
        network = new Network(choices);
        beganNanos = scheduler.nanoTime();
    }

    /** Runs a scenario with each seed from 1 to {@code seeds}, on the calling thread. */
    public static void run(int seeds, Scenario scenario) {
        Checks.positive("seeds", seeds);
        for (int seed = 1; seed <= seeds; seed++) {
            replay(seed, scenario);
        }
    }

    /**
     * Runs a scenario with one seed, on the calling thread. Afterwards it shuts down the groups, and checks that no
     * thread, socket or buffer is left.
     *
     * @throws AssertionError if anything failed, with the seed
     */
    public static void replay(long seed, Scenario scenario) {
        var simulation = new Simulation(seed);
        simulation.scheduler.install();
        try (AutoCloseable _ = simulation::end) {
            scenario.run(simulation);
        } catch (Throwable thrown) {
            throw new AssertionError(
                    "seed " + seed + " failed; Simulation.replay(" + seed + ", ...) repeats it: " + thrown, thrown);
        } finally {
            simulation.scheduler.uninstall();
        }
    }

    /** The seed. */
    public long seed() {
        return seed;
    }

    /** A random generator for the test's own choices, from the same seed. */
    public RandomGenerator random() {
        return choices.random;
    }

    /** Starts a group of simulated loops. */
    public EventLoopGroup group(int loops) {
        return group(EventLoopGroup.builder().loops(loops).maxBufferedBytes(MAX_BUFFERED_BYTES));
    }

    /** Starts a group with the builder's settings, after setting its transport. */
    public EventLoopGroup group(EventLoopGroup.Builder builder) {
        EventLoopGroup group = LoopAccess.LOOPS
                .withTransport(builder, new SimulatedTransport.Provider(scheduler, network))
                .daemon(true)
                .blockedLoopWarning(Duration.ZERO)
                .build();
        groups.add(group);
        return group;
    }

    /** Starts a server with default settings, on a loop that the test's other servers and clients share. */
    public Server serve(Initializer pipeline) {
        return new ServerBootstrap(shared()).pipeline(pipeline).bind(0).join();
    }

    /** Connects a client with default settings to a server. */
    public <O> Channel<O> connect(Server server, Initializer.Typed<O> pipeline) {
        return new Bootstrap(shared())
                .pipeline(pipeline)
                .connect(server.localAddress())
                .join();
    }

    /** Connects a bare socket to a server. */
    public Peer connect(Server server) throws IOException {
        peers.add(new Peer(scheduler, network.connect(server.localAddress(), PEER_OPTIONS)));
        return peers.getLast();
    }

    /** A made-up connection from the given address, on a new loop, for code that needs only its addresses, attributes and clock. */
    public Connection connectionFrom(SocketAddress peer) {
        return new MadeUpConnection(peer, group(1).next());
    }

    /** The network under one of the simulation's open connections, to stall or reset it. */
    public Wire wire(Connection connection) {
        return network.wires.stream()
                .filter(wire -> wire.client.belongsTo(connection) || wire.server.belongsTo(connection))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(connection + " is not open in this simulation"));
    }

    /** Sets whether attempts to connect to an address go unanswered, as behind a firewall that drops them. */
    public void silence(InetAddress address, boolean silent) {
        var _ = silent ? network.silent.add(address) : network.silent.remove(address);
    }

    /** Picks one of the connections, if there is any, and either resets it or stalls it for up to the given time. */
    public void disturb(Duration longestStall) {
        long nanos = Checks.positiveNanos("longestStall", longestStall);
        if (network.wires.isEmpty()) {
            return;
        }
        Wire wire = choices.oneOf(network.wires);
        if (choices.random.nextBoolean()) {
            wire.reset();
        } else {
            wire.stall();
            scheduler.start(() -> {
                scheduler.waitUntil(() -> groups.isEmpty(), choices.random.nextLong(nanos));
                wire.resume();
            });
        }
    }

    /** Runs everything that can run without the clock moving. */
    public void runUntilIdle() {
        advance(Duration.ZERO);
    }

    /** Lets exactly this much time pass, with every timer firing at its deadline, and then runs until idle. */
    public void advance(Duration time) {
        LoopThread.refuseToWait("Running a simulation");
        scheduler.outlast(Checks.nanos("time", time));
    }

    /**
     * Runs at most this many steps, each a turn of a loop or a thread's run until it waits. It stops things half-way.
     */
    public void step(int steps) {
        LoopThread.refuseToWait("Running a simulation");
        scheduler.step(Checks.positive("steps", steps));
    }

    /** Moves the clock while nothing runs, as a long garbage collection does. Timers and I/O then fall due together. */
    public void freeze(Duration time) {
        scheduler.skip(Checks.nanos("time", time));
    }

    /** Runs, and lets time pass, until the condition holds. It fails if that can never be. */
    public void runUntil(BooleanSupplier condition) {
        LoopThread.refuseToWait("Running a simulation");
        scheduler.waitUntil(condition, Transport.FOREVER);
    }

    /** What {@code Thread.sleep} would do, on the simulated clock: for offloaded code and spawned threads. */
    public void sleep(Duration time) {
        LoopThread.refuseToWait("sleep");
        scheduler.waitUntil(() -> false, Checks.nanos("time", time));
    }

    /** Starts a simulated thread. If it throws, the test fails. */
    public CompletableFuture<@Nullable Void> spawn(Scenario thread) {
        var done = new GuardedFuture<@Nullable Void>();
        scheduler.start(() -> {
            try {
                thread.run(this);
                done.complete(null);
            } catch (Throwable thrown) {
                scheduler.fail(new AssertionError("a spawned thread threw " + thrown, thrown));
                done.completeExceptionally(thrown);
            }
        });
        return done;
    }

    /**
     * Stands in for a thread pool, as in {@code Offload.on(simulation.executor())}. Each task gets a simulated thread.
     */
    public Executor executor() {
        return scheduler::start;
    }

    /** How much simulated time has passed. */
    public Duration elapsed() {
        return Duration.ofNanos(scheduler.nanoTime() - beganNanos);
    }

    private EventLoopGroup shared() {
        if (shared == null) {
            shared = group(1);
        }
        return shared;
    }

    private void end() {
        List<EventLoopGroup> started = List.copyOf(groups);
        groups.clear();
        peers.forEach(Peer::close);
        started.forEach(group -> group.shutdown(Duration.ZERO));
        try {
            runUntil(() -> scheduler.threads() == 0);
        } catch (AssertionError e) {
            throw new AssertionError(scheduler.threads() + " threads did not end with the test: " + e.getMessage(), e);
        }
        if (!network.openSockets().isEmpty()) {
            throw new AssertionError("sockets were left open: " + network.openSockets());
        }
        for (EventLoopGroup group : started) {
            for (EventLoop loop : group.loops()) {
                if (!LoopAccess.LOOPS.holdsNothing(loop)) {
                    throw new AssertionError(loop + " ended with storage in use, or with connections counted");
                }
            }
        }
    }
}
