package io.gyre.testkit;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Client;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Offload;
import io.gyre.channel.Placement;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.channel.Settings;
import io.gyre.codec.Codecs;
import io.gyre.fixtures.XorStage;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * One seed's servers, clients and misfortunes, checked against Gyre's promises.
 *
 * <p>In a calm scenario nothing goes wrong and the clock stands still, so every message must arrive. In a rough one
 * there are aborts, resets, stalls, exceptions, deadlines and shutdowns, and what arrives must be a prefix that nobody
 * takes for the whole.
 */
final class RandomScenario {
    private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(3);

    final Findings findings;
    final boolean rough;

    private final Simulation simulation;
    private final RandomGenerator random;
    private final Chores chores;
    private final List<EventLoopGroup> groups = new ArrayList<>();
    private final List<Side> sides = new ArrayList<>();
    private final Map<SocketAddress, Side> clientsByAddress = new HashMap<>();
    private final ChannelGroup<String> room = ChannelGroup.of(Codecs::lines);
    private final Map<Channel<String>, Side> members = new LinkedHashMap<>();

    /** Upgrades and admissions that wait, with reading paused. */
    private final Map<Side, Runnable> postponed = new LinkedHashMap<>();

    private final int largestMessage;
    private final boolean scrambled;
    private final boolean admission;
    private Server server;
    private Client<String> client;
    private boolean windingDown;

    private RandomScenario(Simulation simulation, Findings findings) {
        this.simulation = simulation;
        this.findings = findings;
        random = simulation.random();
        chores = new Chores(simulation, findings);
        rough = percent(60);
        largestMessage = oneOf(List.of(10, 3000, 50_000));
        scrambled = percent(30);
        admission = percent(40);
    }

    /** Returns the trace. */
    static List<String> run(Simulation simulation) {
        try (var findings = new Findings()) {
            try {
                new RandomScenario(simulation, findings).play();
            } finally {
                findings.throwFirst();
            }
            return findings.trace;
        }
    }

    private void play() {
        start();
        for (int moves = random.nextInt(10, 80); moves > 0; moves--) {
            move();
            findings.throwFirst();
        }
        if (!rough) {
            windDownCalmly();
        } else if (percent(50)) {
            closeAgainstTheDeadlines();
        }
        groups.forEach(group -> findings.expect(group.shutdown(someTime())));
        groups.forEach(group -> group.terminated().join());
        simulation.advance(Duration.ofMinutes(1));
        sides.forEach(Side::checkEnd);
        chores.checkNoneOverdue(false);
        findings.checkFutures();
        findings.check(server.connections() == 0 && room.size() == 0, server, "still counts connections");
        groups.forEach(
                group -> findings.check(Reactor.of(group.next()).budget.totalBytes() == 0, "a budget", "leaked"));
    }

    private void start() {
        EventLoopGroup workers = group("worker");
        EventLoopGroup boss = percent(50) ? workers : group("boss");
        var bootstrap = settle(new ServerBootstrap(boss, workers))
                .reusePort(percent(20))
                .placement(percent(50) ? Placement.roundRobin() : Placement.leastLoaded())
                .pipeline(p -> Voice.install(
                        clientOf(p.connection().remoteAddress()).peer, admission ? p : base(p), false, false));
        if (admission) {
            bootstrap.admission(
                    p -> Voice.install(clientOf(p.connection().remoteAddress()).peer, base(p), false, true));
        }
        if (rough && percent(20)) {
            bootstrap.maxConnections(2);
        }
        server = bootstrap.bind(0).join();
        findings.expect(server.closed());
        client = settle(new Bootstrap(percent(30) ? workers : group("client")))
                .pipeline(p -> Voice.install(clientOf(p.connection().localAddress()), base(p), false, false));
        connect();
    }

    private EventLoopGroup group(String name) {
        groups.add(simulation.group(EventLoopGroup.builder()
                .name(name)
                .loops(random.nextInt(1, 3))
                .ioRatio(oneOf(List.of(1, 50, 100)))
                .maxBufferedBytes(rough && percent(20) ? 60_000 : 1L << 30)));
        return groups.getLast();
    }

    private <B extends Settings<B>> B settle(B bootstrap) {
        int high = oneOf(List.of(64, 4096, 65_536));
        return bootstrap
                .waterMarks(high / 2, high)
                .writeTimeout(WRITE_TIMEOUT)
                .maxQueuedOutputBytes(rough && percent(20) ? 30_000 : 64L << 20);
    }

    private ChannelPipeline<Buffer, Payload> base(ChannelPipeline<Buffer, Payload> pipeline) {
        return scrambled ? pipeline.add(new XorStage()) : pipeline;
    }

    private Side clientOf(SocketAddress address) {
        return clientsByAddress.computeIfAbsent(address, _ -> {
            int number = sides.size() / 2;
            var near =
                    new Side(this, "client" + number, false, percent(70) ? Side.Style.ON_LOOP : Side.Style.OFFLOADED);
            var far = new Side(
                    this,
                    "server" + number,
                    true,
                    percent(40) ? Side.Style.ON_LOOP : oneOf(List.of(Side.Style.values())));
            findings.note(near, near.style + ", " + far + " " + far.style + (scrambled ? ", scrambled" : ""));
            near.peer = far;
            far.peer = near;
            sides.addAll(List.of(near, far));
            return near;
        });
    }

    private void connect() {
        var connecting = findings.expect(client.connect(server.localAddress()));
        if (rough && percent(10)) {
            simulation.step(random.nextInt(1, 8));
            connecting.cancel(false);
        }
    }

    private void move() {
        int choice = random.nextInt(100);
        EventLoop loop = oneOf(oneOf(groups).loops());
        if (choice < 5) {
            connect();
        } else if (choice < 50 && !sides.isEmpty()) {
            Side side = oneOf(sides);
            fromAnyThread(side.connection == null || percent(30) ? loop : side.connection.loop(), () -> act(side));
        } else if (choice < 58) {
            fromAnyThread(loop, () -> chores.act(loop));
        } else if (choice < 63) {
            fromAnyThread(loop, this::broadcast);
        } else if (choice < 70 && rough) {
            misfortune();
        } else if (choice < 95) {
            simulation.step(random.nextInt(1, 20));
        } else {
            simulation.runUntilIdle();
        }
    }

    private void fromAnyThread(EventLoop loop, Runnable action) {
        if (percent(50) || Reactor.of(loop).isShuttingDown()) {
            action.run();
        } else {
            loop.execute(action);
        }
    }

    void act(Side side) {
        if (windingDown) {
            return;
        }
        int choice = random.nextInt(rough ? 100 : 91);
        if (postponed.containsKey(side) && choice >= 50 && choice < 85) {
            postponed.remove(side).run();
        } else if (choice < 50) {
            for (int count = random.nextInt(1, 5); count > 0; count--) {
                side.write("");
            }
        } else if (choice < 75) {
            side.pause(choice < 60);
        } else if (choice < 85) {
            boolean upgradable = side.peer.style == Side.Style.ON_LOOP || side.peer.style == Side.Style.ONE_AT_A_TIME;
            side.write(!side.isServer && upgradable && !side.written.isEmpty() ? Framing.SWITCH : "");
        } else if (choice < 89 && side.style != Side.Style.BLOCKING) {
            side.burstLeft += 10;
            side.produce();
        } else if (choice < 91) {
            side.call("asks to hear when it is drained", channel -> findings.expect(channel.drained()));
        } else if (choice < 94) {
            side.shutdownOutput();
        } else {
            side.call(choice < 98 ? "closes" : "aborts", choice < 98 ? Channel::close : Channel::abort);
        }
    }

    void later(Side side, Runnable replace) {
        postponed.put(side, replace);
    }

    void join(Side side) {
        if (room.add(side.channel)) {
            members.put(side.channel, side);
        }
    }

    private void broadcast() {
        String message = "all#" + findings.trace.size() + "y".repeat(messageSize());
        findings.note("the room", "is sent " + message.length());
        room.broadcast(message);
        members.forEach((channel, side) -> {
            if (side.channel == channel && channel.isOpen() && !side.outputShut) {
                side.written.add(message);
            }
        });
        findings.expect(room.drained());
    }

    private void misfortune() {
        int choice = random.nextInt(20);
        findings.note("misfortune", "number " + choice);
        if (choice < 7) {
            simulation.disturb(WRITE_TIMEOUT.multipliedBy(2));
        } else if (choice < 12) {
            simulation.freeze(someTime());
        } else if (choice < 17) {
            simulation.advance(someTime());
        } else {
            findings.expect(
                    choice < 18 ? server.shutdown(someTime()) : oneOf(groups).shutdown(someTime()));
        }
    }

    private void windDownCalmly() {
        simulation.runUntilIdle();
        windingDown = true;
        do {
            List.copyOf(postponed.keySet())
                    .forEach(side -> postponed.remove(side).run());
            sides.forEach(side -> side.pause(false));
            // A client that has said nothing would never be admitted.
            sides.stream()
                    .filter(side -> !side.isServer && side.written.isEmpty())
                    .forEach(side -> side.write(""));
            simulation.runUntilIdle();
        } while (!postponed.isEmpty());
        chores.checkNoneOverdue(true);
        for (Side side : sides) {
            side.check(side.read == side.peer.written.size(), "it lacks messages, although all is idle");
            side.check(side.burstLeft == 0, "its producer was never told to go on");
        }
        sides.stream().filter(side -> !side.isServer).forEach(Side::shutdownOutput);
        simulation.runUntilIdle();
        for (Side side : sides) {
            CloseReason reason = side.connection.closed().getNow(null);
            side.check(reason != null && reason.isOrderly(), "it should have closed in good order: " + reason);
            side.check(side.read == side.peer.written.size(), "a close did not deliver");
        }
    }

    /** Whatever the peer and the network do, a close ends. */
    private void closeAgainstTheDeadlines() {
        windingDown = true;
        var closing = sides.stream()
                .filter(side ->
                        side.channel != null && !side.connection.closed().isDone() && percent(50))
                .toList();
        for (Side side : closing) {
            if (percent(50)) {
                simulation.wire(side.connection).stall();
            }
            side.call("closes", Channel::close);
        }
        simulation.advance(WRITE_TIMEOUT.multipliedBy(20));
        closing.forEach(side -> side.check(side.connection.closed().isDone(), "a close had no deadline"));
    }

    Offload offload() {
        return (percent(70) ? Offload.virtualThreads() : Offload.on(simulation.executor()))
                .maxMessages(oneOf(List.of(2, 128)));
    }

    /** Lets other threads run in the middle of a callback. */
    void dawdle() {
        simulation.sleep(rough ? someTime().dividedBy(100) : Duration.ZERO);
    }

    int messageSize() {
        return (int) Math.pow(largestMessage, random.nextDouble());
    }

    boolean percent(int percent) {
        return random.nextInt(100) < percent;
    }

    private Duration someTime() {
        return Duration.ofMillis(oneOf(List.of(0, 1, 100, 1500, 5000, 11_000)));
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
