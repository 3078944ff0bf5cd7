package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.internal.loop.Reactor;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SimulatedTlsTest {
    private static final Authority AUTHORITY = new Authority();
    private static final TlsIdentity IDENTITY = AUTHORITY.issue("localhost");

    @Test
    void aSeedWithTlsRepeatsExactly() {
        Set<List<String>> distinct = new HashSet<>();
        for (int seed = 1; seed <= 8; seed++) {
            List<List<String>> traces = new ArrayList<>();
            for (int run = 0; run < 2; run++) {
                Simulation.replay(seed, simulation -> traces.add(download(simulation).trace));
            }
            assertThat(traces.getLast()).as("seed %d", seed).isEqualTo(traces.getFirst());
            distinct.add(traces.getFirst());
        }
        assertThat(distinct).hasSizeGreaterThan(4);
    }

    @Test
    void nobodyTakesACutStreamForWhole() {
        Set<Boolean> outcomes = new HashSet<>();
        Simulation.run(40, simulation -> {
            Download download = download(simulation);
            assertThat(download.sawEof).as("%s", download.trace).isEqualTo(download.reason.isOrderly());
            assertThat(download.reason.kind()).isNotIn(Kind.ERROR, Kind.BAD_INPUT);
            if (download.sawEof) {
                assertThat(download.received).as("%s", download.trace).isEqualTo(Download.SIZE);
            }
            outcomes.add(download.sawEof);
        });
        assertThat(outcomes).containsExactlyInAnyOrder(true, false);
    }

    @Test
    void aHelloThatTricklesInDoesNotPutOffTheDeadline() {
        Simulation.run(3, simulation -> {
            ServerTls tls = ServerTls.of(IDENTITY);
            Peer peer =
                    simulation.connect(simulation.serve(p -> p.add(tls.stage()).handle(Channel::write)));
            peer.write(Bytes.copyOf(new byte[] {22, 3, 3, 1, 0}));
            for (int second = 0; second < 10; second++) {
                assertThat(peer.write("x").readText()).isEmpty();
                assertThat(peer.state()).isEqualTo(Peer.State.OPEN);
                simulation.advance(Duration.ofSeconds(1));
            }
            assertThat(peer.readText()).isEmpty();
            assertThat(peer.state()).isEqualTo(Peer.State.RESET);
        });
    }

    @Test
    void aCloseRightAfterStartTlsWaitsForTheHandshakeOnlyToDeliverWhatWasWritten() {
        Simulation.run(12, simulation -> {
            boolean writes = simulation.seed() % 3 != 0;
            ServerTls tls = ServerTls.of(IDENTITY);
            ClientTls client = ClientTls.trusting(AUTHORITY.trust());
            List<String> heard = new ArrayList<>();
            Server server = simulation.serve(p -> p.add(Codecs.lines()).handle((plain, _) -> {
                plain.write("OK");
                plain.upgrade(next -> next.add(tls.stage()).add(Codecs.lines()).handle((_, line) -> heard.add(line)));
            }));
            Channel<String> channel = simulation.connect(
                    server,
                    p -> p.add(Codecs.lines()).handle((plain, _) -> {
                        Channel<String> secured = plain.upgrade(next -> next.add(client.stage("localhost"))
                                .add(Codecs.lines())
                                .handle((_, _) -> {}));
                        if (writes) {
                            secured.write("last words");
                        }
                        secured.close();
                    }));
            channel.write("STARTTLS");
            simulation.runUntilIdle();
            assertThat(channel.connection().closed()).isCompletedWithValueMatching(CloseReason::isOrderly);
            assertThat(heard).isEqualTo(writes ? List.of("last words") : List.of());
        });
    }

    /**
     * A reply that only its EOF frames, from a server that shakes hands on a boss loop, over a network that may fail.
     */
    private static Download download(Simulation simulation) {
        ServerTls tls = ServerTls.builder(IDENTITY)
                .versions(simulation.random().nextBoolean() ? "TLSv1.3" : "TLSv1.2")
                .requestClientCertificate(AUTHORITY.trust())
                .build();
        ClientTls client = simulation.random().nextBoolean()
                ? ClientTls.trusting(AUTHORITY.trust())
                : ClientTls.builder(AUTHORITY.trust()).identity(IDENTITY).build();
        var download = new Download(simulation.random().nextBoolean());
        Server server = new ServerBootstrap(simulation.group(1), simulation.group(1))
                .admission(tls.admission())
                .pipeline(p -> p.handle((channel, request) -> {
                    request.clear();
                    channel.write(Bytes.copyOf(new byte[Download.SIZE]));
                    if (!download.halfCloses) {
                        channel.close();
                    }
                }))
                .bind(0)
                .join();
        var _ = new Bootstrap(simulation.group(1))
                .pipeline(p -> p.add(client.stage("localhost")).handle(download))
                .connect(server.localAddress());
        simulation.runUntil(() -> server.connections() > 0);
        simulation.step(1 + simulation.random().nextInt(100));
        simulation.disturb(Duration.ofSeconds(100));
        simulation.runUntil(() -> download.reason != null);
        return download;
    }

    private static final class Download implements ChannelHandler<Buffer, Payload> {
        static final int SIZE = 400_000;

        final List<String> trace = new ArrayList<>();
        final boolean halfCloses;
        int received;
        boolean sawEof;
        CloseReason reason;

        Download(boolean halfCloses) {
            this.halfCloses = halfCloses;
        }

        @Override
        public void onOpen(Channel<Payload> channel) {
            channel.write(Bytes.of("?"));
            if (halfCloses) {
                channel.shutdownOutput();
            }
        }

        @Override
        public void onRead(Channel<Payload> channel, Buffer in) {
            received += in.size();
            trace.add(in.size() + " in turn "
                    + Reactor.of(channel.connection().loop()).turns());
            in.clear();
        }

        @Override
        public void onEof(Channel<Payload> channel) {
            sawEof = true;
            channel.close();
        }

        @Override
        public void onClose(Channel<Payload> channel, CloseReason why) {
            trace.add(why.kind() + " at " + channel.connection().loop().nanoTime());
            reason = why;
        }
    }
}
