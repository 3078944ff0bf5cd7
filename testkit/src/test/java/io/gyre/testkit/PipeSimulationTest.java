package io.gyre.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Pipe;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PipeSimulationTest {
    private static final int SEEDS = 10;

    /** One end of a conversation through a proxy: it sends its bytes and EOF, and keeps what it gets. */
    private static final class Talker implements ChannelHandler<Buffer, Payload> {
        final Bytes sent;
        final Buffer received = new Buffer();
        boolean sawEof;

        Talker(Simulation simulation) {
            sent = noise(simulation, simulation.random().nextInt(1, 300_000));
        }

        @Override
        public void onOpen(Channel<Payload> channel) {
            channel.write(sent);
            channel.shutdownOutput();
        }

        @Override
        public void onRead(Channel<Payload> channel, Buffer in) {
            received.write(in);
        }

        @Override
        public void onEof(Channel<Payload> channel) {
            sawEof = true;
        }

        @Override
        public void onDrain(Channel<Payload> channel) {}

        void assertHeard(Talker other) {
            Bytes heard = received.readBytes(received.size());
            assertThat(heard).isEqualTo(sawEof ? other.sent : other.sent.slice(0, heard.size()));
        }
    }

    /** Two bare peers whose accepted channels have been joined, on two loops. */
    private record Joined(Peer left, Peer right, Channel<?> leftChannel, CompletableFuture<?> ended) {
        static Joined of(Simulation simulation, ByteStage leftStage) throws IOException {
            List<Channel<String>> greeted = new ArrayList<>();
            ChannelHandler<String, String> lobby = (channel, _) -> {
                channel.pauseReading();
                greeted.add(channel);
            };
            Peer left = simulation.connect(
                    simulation.serve(p -> p.add(leftStage).add(Codecs.lines()).handle(lobby)));
            left.write("left\n").read();
            Peer right = simulation.connect(
                    serve(simulation.group(1), p -> p.add(Codecs.lines()).handle(lobby)));
            right.write("right\nearly").read();
            CompletableFuture<?> ended = Pipe.join(greeted.getFirst(), greeted.getLast());
            assertThat(left.readText()).isEqualTo("early");
            return new Joined(left, right, greeted.getFirst(), ended);
        }
    }

    /** Passes bytes on, but refuses input that begins with an exclamation mark. */
    private static final class Fussy extends ByteStage {
        @Override
        protected void decode(Buffer in, Buffer out) throws BadInputException {
            if (!in.isEmpty() && in.getByte(0) == '!') {
                throw new BadInputException("no shouting");
            }
            out.write(in);
        }

        @Override
        protected void encode(Buffer in, Buffer out) {
            out.write(in);
        }
    }

    @Test
    void aReceiverSeesACleanEofOnlyAfterEveryByteWhateverBefallsTheNetworkOrTheProxy() {
        var whole = new AtomicInteger();
        var cut = new AtomicInteger();
        Simulation.run(Integer.getInteger("pipe.seeds", 100), simulation -> {
            var random = simulation.random();
            var client = new Talker(simulation);
            var origin = new Talker(simulation);
            Server target = simulation.serve(p -> p.handle(origin));
            EventLoopGroup group = simulation.group(random.nextInt(1, 3));
            Server proxy = proxy(group, target);
            Channel<?> channel = simulation.connect(proxy, p -> p.handle(client));
            int troubles = random.nextInt(4);
            for (int i = 0; i < troubles; i++) {
                simulation.step(random.nextInt(1, 40));
                if (random.nextInt(4) == 0) {
                    var grace = ofSeconds(random.nextInt(2));
                    var _ = random.nextBoolean() ? proxy.shutdown(grace) : group.shutdown(grace);
                } else {
                    simulation.disturb(ofSeconds(90));
                }
            }
            channel.connection().closed().join();
            simulation.advance(ofSeconds(200));

            assertThat(proxy.connections() + target.connections()).isZero();
            boolean complete = client.sawEof && origin.sawEof;
            assertThat(complete || troubles > 0).isTrue();
            client.assertHeard(origin);
            origin.assertHeard(client);
            (complete ? whole : cut).incrementAndGet();
        });
        assertThat(List.of(whole.get(), cut.get())).allMatch(count -> count > 10);
    }

    @Test
    void eachDirectionEndsByItselfAndTheFutureWaitsForBoth() {
        Simulation.run(SEEDS, simulation -> {
            var pipe = Joined.of(simulation, new Fussy());
            pipe.left.write("question").shutdownOutput();
            assertThat(pipe.right.readText()).isEqualTo("question");
            assertThat(pipe.right.state()).isEqualTo(Peer.State.EOF);
            simulation.advance(ofSeconds(200));
            assertThat(pipe.ended).isNotDone();

            pipe.right.write("answer").shutdownOutput();
            assertThat(pipe.left.readText()).isEqualTo("answer");
            assertThat(pipe.left.state()).isEqualTo(Peer.State.EOF);
            assertThat(pipe.ended).isCompleted();
        });
    }

    @Test
    void closingOneChannelIsNotPassedOffAsItsPeersEof() {
        Simulation.run(SEEDS, simulation -> {
            var pipe = Joined.of(simulation, new Fussy());
            pipe.leftChannel.close();
            pipe.left.write("dropped");
            pipe.ended.join();
            assertThat(pipe.right.readText()).isEmpty();
            assertThat(pipe.right.state()).isEqualTo(Peer.State.RESET);
        });
    }

    @Test
    void aStageThatFailsResetsBothPeers() {
        Simulation.run(SEEDS, simulation -> {
            var pipe = Joined.of(simulation, new Fussy());
            pipe.left.write("!").read();
            pipe.right.read();
            assertThat(List.of(pipe.left.state(), pipe.right.state())).containsOnly(Peer.State.RESET);
            assertThat(pipe.leftChannel.connection().closed().join().kind()).isEqualTo(Kind.BAD_INPUT);
        });
    }

    @Test
    void aPeerThatReadsOnlyAfterItHasWrittenIsNotLeftBlockedWhenTheOtherFails() {
        Simulation.run(3, simulation -> {
            List<Channel<Payload>> accepted = new ArrayList<>();
            Server server = simulation.serve(p -> p.handle((channel, _) -> {
                channel.pauseReading();
                accepted.add(channel);
            }));
            Bytes plenty = Bytes.copyOf(new byte[4 << 20]);
            var upload = simulation.connect(server, Pipe::waiting).send(plenty);
            simulation.runUntilIdle();
            simulation.connect(server).write("x");
            simulation.runUntilIdle();
            accepted.getFirst().write(plenty);
            Pipe.join(accepted.getFirst(), accepted.getLast());
            simulation.runUntilIdle();
            assertThat(upload).isNotDone();

            accepted.getLast().abort();
            simulation.runUntilIdle();
            assertThat(upload).isCompleted();
        });
    }

    @Test
    void aConnectThatTimesOutOrIsCancelledResetsTheClientAndAClientThatLeavesCancelsIt() {
        Simulation.run(SEEDS, simulation -> {
            var nowhere = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.9"), 9);
            simulation.silence(nowhere.getAddress(), true);
            var upstream = new Bootstrap(simulation.group(1)).pipeline(Pipe::waiting);
            List<CompletableFuture<Channel<Payload>>> attempts = new ArrayList<>();
            Server proxy = simulation.serve(p -> {
                attempts.add(upstream.connect(nowhere));
                return p.handle(Pipe.to(attempts.getLast()));
            });

            Peer leaving = simulation.connect(proxy);
            leaving.read();
            leaving.wire().reset();
            simulation.advance(ofMillis(1));
            assertThat(attempts.getLast()).isCancelled();

            Peer cancelled = simulation.connect(proxy);
            cancelled.read();
            attempts.getLast().cancel(false);
            cancelled.read();
            assertThat(cancelled.state()).isEqualTo(Peer.State.RESET);

            Peer patient = simulation.connect(proxy).shutdownOutput();
            simulation.advance(ofSeconds(9));
            patient.read();
            assertThat(patient.state()).isEqualTo(Peer.State.OPEN);
            simulation.advance(ofSeconds(1));
            patient.read();
            assertThat(patient.state()).isEqualTo(Peer.State.RESET);
            assertThat(proxy.connections()).isZero();
        });
    }

    @Test
    void aChannelThatIsNotWaitingCannotBeJoinedAndNeitherIsLeftOpen() {
        Simulation.run(SEEDS, simulation -> {
            Server target = simulation.serve(p -> p.handle((_, in) -> in.clear()));
            Channel<Payload> reading = simulation.connect(target, p -> p.handle((_, in) -> in.clear()));
            assertThatThrownBy(() -> Pipe.join(reading, reading)).hasMessageContaining("itself");

            Channel<Payload> waiting = simulation.connect(target, Pipe::waiting);
            assertThatThrownBy(() -> Pipe.join(reading, waiting)).hasMessageContaining("pauseReading");
            simulation.runUntilIdle();
            assertThat(List.of(reading, waiting))
                    .extracting(channel -> channel.connection().closed().getNow(null))
                    .doesNotContainNull()
                    .extracting(CloseReason::kind)
                    .containsOnly(Kind.ERROR);
        });
    }

    private static Server proxy(EventLoopGroup group, Server target) {
        var upstream = new Bootstrap(group).pipeline(Pipe::waiting);
        return serve(group, p -> p.handle(Pipe.to(upstream.connect(target.localAddress()))));
    }

    private static Server serve(EventLoopGroup group, Initializer pipeline) {
        return new ServerBootstrap(group).pipeline(pipeline).bind(0).join();
    }

    private static Bytes noise(Simulation simulation, int size) {
        byte[] bytes = new byte[size];
        simulation.random().nextBytes(bytes);
        return Bytes.copyOf(bytes);
    }
}
