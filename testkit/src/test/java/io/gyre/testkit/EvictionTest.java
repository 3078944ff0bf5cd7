package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.PassThrough;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Who goes when backlogs have used up the memory budget. */
class EvictionTest {
    private static final int KIB = 1024;

    /** Each line is how many KiB to write to its channel at once, whether or not there is room. */
    private static final class Spouts implements ChannelHandler<String, String> {
        final List<CloseReason> closes = new ArrayList<>();
        final Server server;

        Spouts(Simulation simulation) {
            var group = simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(4096 * KIB));
            server = new ServerBootstrap(group)
                    .sendBufferBytes(4 * KIB)
                    .pipeline(p -> p.add(Codecs.lines()).handle(this))
                    .bind(0)
                    .join();
        }

        @Override
        public void onRead(Channel<String> channel, String line) {
            IntStream.range(0, Integer.parseInt(line)).forEach(_ -> channel.write("x".repeat(KIB - 1)));
        }

        @Override
        public void onClose(Channel<String> channel, CloseReason reason) {
            closes.add(reason);
        }
    }

    @Test
    void theLargestStalledBacklogGoesAndNotTheLastWriter() {
        Simulation.run(5, simulation -> {
            var spouts = new Spouts(simulation);
            List<Peer> peers = new ArrayList<>();
            for (String size : List.of("500\n", "3000\n", "1500\n")) {
                peers.add(simulation.connect(spouts.server).write(size));
                simulation.runUntilIdle();
            }
            assertThat(spouts.closes).isEmpty();
            simulation.advance(Duration.ofSeconds(20));
            assertThat(spouts.closes).singleElement().asString().contains("LIMIT_EXCEEDED", "maxBufferedBytes");
            assertThat(peers)
                    .map(peer -> !peer.read().isEmpty() && peer.state() == Peer.State.OPEN)
                    .containsExactly(true, false, true);
        });
    }

    @Test
    void aNewReaderHasTheTimeForItsFirstStep() {
        Simulation.run(5, simulation -> {
            var spouts = new Spouts(simulation);
            simulation.connect(spouts.server).write("3000\n");
            simulation.connect(spouts.server).write("2000\n");
            simulation.advance(Duration.ofSeconds(15));
            assertThat(spouts.closes).isEmpty();
            simulation.advance(Duration.ofSeconds(2));
            assertThat(spouts.closes).hasSize(1);
        });
    }

    @Test
    void aStalledBacklogGoesBeforeALargerOneThatMoves() {
        Simulation.run(5, simulation -> {
            var spouts = new Spouts(simulation);
            Peer stalled = simulation.connect(spouts.server).write("1000\n");
            simulation.runUntilIdle();
            var lines = new AtomicInteger();
            Channel<String> moving = simulation.connect(
                    spouts.server,
                    p -> p.add(Codecs.lines()).handle((channel, _) -> {
                        lines.incrementAndGet();
                        channel.pauseReading();
                        channel.loop().schedule(channel::resumeReading, Duration.ofMillis(20));
                    }));
            moving.write("4500");
            simulation.advance(Duration.ofMinutes(2));
            assertThat(lines).hasValue(4500);
            assertThat(spouts.closes).singleElement().asString().contains("LIMIT_EXCEEDED");
            stalled.read();
            assertThat(stalled.state()).isEqualTo(Peer.State.RESET);
        });
    }

    @Test
    void aChannelThatIsAdmittedWhileItWaitsForMemoryGoesOnReading() {
        Simulation.run(10, simulation -> {
            var boss = simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(64 * KIB));
            Server server = new ServerBootstrap(boss, simulation.group(1))
                    .admission(p -> p.add(new PassThrough<Buffer, Payload>() {
                                @Override
                                public void onOpen(Channel<Payload> channel) {
                                    chargeWork(100 * KIB);
                                    setAlarm(Duration.ofSeconds(1));
                                }

                                @Override
                                protected void onAlarm(Channel<Payload> channel) {
                                    admit();
                                    chargeWork(-100 * KIB);
                                }
                            })
                            .handle((_, _) -> {}))
                    .pipeline(p -> p.add(Codecs.lines()).handle(Channel::write))
                    .bind(0)
                    .join();
            List<Peer> peers = List.of(simulation.connect(server), simulation.connect(server));
            simulation.advance(Duration.ofMillis(100));
            peers.forEach(peer -> peer.write("hello\n"));
            simulation.advance(Duration.ofSeconds(2));
            assertThat(peers).map(Peer::readText).containsOnly("hello\n");
        });
    }
}
