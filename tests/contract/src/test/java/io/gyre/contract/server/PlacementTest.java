package io.gyre.contract.server;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.bind;
import static io.gyre.contract.support.Wire.readLine;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.channel.Initializer;
import io.gyre.channel.Placement;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.net.BindException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.LogRecord;

/** Which loop a connection gets, and how many connections a server takes. */
class PlacementTest {
    private static final Initializer NAME_THE_THREAD = p -> p.add(Codecs.lines())
            .handle((channel, _) -> channel.write(Thread.currentThread().getName()));

    @OnEveryTransport
    void byDefaultWorkersTakeTurns(Rig rig) throws Exception {
        Server server = bind(threeWorkers(rig));
        List<String> names = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            names.add(ask(rig.connect(server)));
        }
        assertThat(names.subList(0, 3)).doesNotHaveDuplicates().isEqualTo(names.subList(3, 6));
    }

    @OnEveryTransport
    void leastLoadedRefillsTheLoopThatWasEmptied(Rig rig) throws Exception {
        EventLoopGroup shared = rig.group(b -> b.loops(3));
        for (var bootstrap :
                List.of(threeWorkers(rig), rig.server(shared, shared).pipeline(NAME_THE_THREAD))) {
            Server server = bind(bootstrap.placement(Placement.leastLoaded()));
            Map<String, List<Socket>> clients = new HashMap<>();
            String last = null;
            for (int i = 0; i < 6; i++) {
                Socket client = rig.connect(server);
                last = ask(client);
                clients.computeIfAbsent(last, _ -> new ArrayList<>()).add(client);
            }
            assertThat(clients.values()).extracting(List::size).containsExactly(2, 2, 2);
            for (Socket client : clients.get(last)) {
                client.close();
            }
            await("two have closed", () -> server.connections() == 4);
            assertThat(List.of(ask(rig.connect(server)), ask(rig.connect(server))))
                    .containsOnly(last);
        }
    }

    @OnEveryTransport
    void equalKeysFromAdmissionShareALoopAndOthersSpread(Rig rig) throws Exception {
        Attribute<String> room = Attribute.named("room");
        Server server = bind(threeWorkers(rig)
                .placement(Placement.byKey(connection -> connection.get(room)))
                .admission(p -> p.add(Codecs.lines()).handle((channel, line) -> {
                    channel.connection().set(room, line);
                    channel.admit();
                })));
        Map<Integer, String> loops = new HashMap<>();
        for (int i = 0; i < 20; i++) {
            Socket client = rig.connect(server);
            Wire.write(client, "room " + i % 10 + "\n");
            String name = ask(client);
            assertThat(loops.computeIfAbsent(i % 10, _ -> name)).isEqualTo(name);
        }
        assertThat(Set.copyOf(loops.values())).hasSize(3);
    }

    @OnEveryTransport
    void aPlacementThatFailsCostsOnlyThatConnection(Rig rig) throws Exception {
        var failure = new IllegalStateException("no loop for you");
        Initializer admitAll = p -> p.add(Codecs.lines()).handle(new Recorder<String, String>() {
            @Override
            public void onOpen(Channel<String> channel) {
                channel.admit();
            }
        });
        for (var bootstrap : List.of(threeWorkers(rig), threeWorkers(rig).admission(admitAll))) {
            rig.warnings.clear();
            var calls = new AtomicInteger();
            Server server = bind(
                    bootstrap.maxConnections(1).placement((workers, connection) -> switch (calls.getAndIncrement()) {
                        case 0 -> throw failure;
                        case 1 -> connection.loop();
                        default -> workers.next();
                    }));
            for (int i = 0; i < 2; i++) {
                try (Socket client = rig.connect(server)) {
                    assertThat(readLine(client)).isNull();
                }
            }
            assertThat(ask(rig.connect(server))).isNotNull();
            assertThat(rig.warnings)
                    .extracting(LogRecord::getThrown)
                    .contains(failure)
                    .anySatisfy(thrown -> assertThat(thrown).hasMessageContaining("not one of the workers"));
        }
    }

    @OnEveryTransport
    void aClientConnectsOnTheLoopThatItIsGiven(Rig rig) throws Exception {
        Server server = rig.serve(NAME_THE_THREAD);
        EventLoopGroup group = rig.group(b -> b.loops(3));
        var threads = new LinkedBlockingQueue<Thread>();
        Client<String> client = rig.client(group)
                .pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> threads.add(Thread.currentThread())));
        for (EventLoop loop : List.of(group.loops().get(1), group.loops().get(1), rig.loop())) {
            Channel<String> channel = await(client.on(loop).connect(server.localAddress()));
            channel.write("hello");
            assertThat(channel.connection().loop()).isSameAs(loop);
            assertThat(threads.poll(Rig.PATIENCE_SECONDS, TimeUnit.SECONDS)).isSameAs(Internals.thread(loop));
        }
    }

    @OnEveryTransport
    void aFullServerSleepsAndThenAcceptsThoseThatWaited(Rig rig) throws Exception {
        assertCapHolds(rig, rig.group(), false);
    }

    @OnEveryTransport
    void severalBossesShareOneCap(Rig rig) throws Exception {
        assertCapHolds(rig, rig.group(b -> b.loops(2)), false);
    }

    @OnEveryTransport
    void bossesWithTheirOwnSocketsShareOneCap(Rig rig) throws Exception {
        assertCapHolds(rig, rig.group(b -> b.loops(2)), true);
    }

    @OnEveryTransport
    void withReusePortEveryBossAccepts(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(b -> b.loops(2));
        Server server = bind(rig.server(group, group)
                .reusePort(true)
                .placement((_, connection) -> connection.loop())
                .pipeline(NAME_THE_THREAD));
        Set<String> names = new HashSet<>();
        for (int i = 0; i < 60 && names.size() < 2; i++) {
            names.add(ask(rig.connect(server)));
        }
        assertThat(names).hasSize(2);
    }

    @OnEveryTransport
    void withReusePortASecondServerCanTakeOverThePort(Rig rig) throws Exception {
        Server first = bind(rig.server().reusePort(true).pipeline(NAME_THE_THREAD));
        assertThatThrownBy(() -> await(rig.server().pipeline(NAME_THE_THREAD).bind(first.localAddress())))
                .hasCauseInstanceOf(BindException.class);
        Server second =
                await(rig.server().reusePort(true).pipeline(NAME_THE_THREAD).bind(first.localAddress()));
        first.close();
        assertThat(ask(rig.connect(first))).isNotNull();
        assertThat(second.connections()).isOne();
    }

    private static void assertCapHolds(Rig rig, EventLoopGroup bosses, boolean reusePort) throws Exception {
        var served = new LinkedBlockingQueue<Channel<String>>();
        Server server = bind(rig.server(bosses, rig.group(b -> b))
                .maxConnections(2)
                .reusePort(reusePort)
                .pipeline(p -> p.add(Codecs.lines()).handle((channel, _) -> served.add(channel))));
        for (int i = 0; i < 20; i++) {
            Wire.write(rig.connect(server), "hello\n");
        }
        await("two are served", () -> served.size() >= 2);
        for (EventLoop boss : bosses.loops()) {
            Rig.assertSleeps(boss);
        }
        for (int left = 20; left > 0; left--) {
            int expected = Math.min(left, 2);
            await("the next is served", () -> served.size() >= expected);
            assertThat(served).hasSize(expected);
            served.remove().abort();
        }
    }

    private static ServerBootstrap threeWorkers(Rig rig) {
        return rig.server(rig.group(), rig.group(b -> b.loops(3))).pipeline(NAME_THE_THREAD);
    }

    private static String ask(Socket client) throws IOException {
        Wire.write(client, "who\n");
        return readLine(client);
    }
}
