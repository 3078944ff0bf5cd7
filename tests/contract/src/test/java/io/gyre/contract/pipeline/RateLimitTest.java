package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.stage.RateLimit;
import io.gyre.testkit.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RateLimitTest {
    private static Initializer.Typed<Payload> counting(AtomicLong count) {
        return p -> p.handle((_, in) -> {
            count.addAndGet(in.size());
            in.skip(in.size());
        });
    }

    @Test
    void channelsShareARateOfReadsEvenlyAndLoseNothing() {
        Simulation.run(5, simulation -> {
            var limit = RateLimit.perSecond(100_000);
            List<AtomicLong> counts = new CopyOnWriteArrayList<>();
            Server server = simulation.serve(p -> {
                counts.add(new AtomicLong());
                return counting(counts.getLast()).initialize(p.add(limit.reads()));
            });
            for (int i = 0; i < 4; i++) {
                Channel<Payload> client = simulation.connect(server, counting(new AtomicLong()));
                client.write(Bytes.copyOf(new byte[500_000]));
                client.shutdownOutput();
            }
            simulation.advance(Duration.ofSeconds(10));
            assertThat(counts)
                    .hasSize(4)
                    .allSatisfy(count -> assertThat(count.get()).isBetween(200_000L, 300_000L));
            simulation.advance(Duration.ofSeconds(11));
            assertThat(counts).allMatch(count -> count.get() == 500_000);
            assertThat(server.connections()).isZero();
        });
    }

    @Test
    void aCloseSendsTheRestAtTheRateAlsoIfThatOutlastsTheWriteTimeout() {
        Simulation.run(3, simulation -> {
            var count = new AtomicLong();
            Channel<Payload> client = simulation.connect(
                    simulation.serve(counting(count)),
                    p -> p.add(RateLimit.perSecond(1000).writes()).handle((_, _) -> {}));
            client.write(Bytes.copyOf(new byte[100_000]));
            client.close();
            simulation.advance(Duration.ofSeconds(50));
            assertThat(count.get()).isBetween(49_000L, 51_000L);
            simulation.advance(Duration.ofSeconds(52));
            assertThat(count).hasValue(100_000);
            assertThat(client.connection().closed().join().kind()).isEqualTo(Kind.CLOSED);
        });
    }

    @Test
    void peersThatVanishLeaveTheirTurnsToOthers() {
        Simulation.run(3, simulation -> {
            var limit = RateLimit.perSecond(10_000);
            Server server = simulation.serve(p -> p.add(limit.writes()).handle((channel, in) -> channel.write(in)));
            for (int i = 0; i < 100; i++) {
                Channel<Payload> client = simulation.connect(server, counting(new AtomicLong()));
                client.write(Bytes.copyOf(new byte[1000]));
                client.loop().schedule(client::abort, Duration.ofMillis(100));
            }
            simulation.advance(Duration.ofMillis(200));
            var count = new AtomicLong();
            simulation.connect(server, counting(count)).write(Bytes.of("hi"));
            simulation.advance(Duration.ofMillis(200));
            assertThat(count).hasValue(2);
        });
    }

    @Test
    void messagesOfOneReadAreSpacedOut() {
        Simulation.run(5, simulation -> {
            var count = new AtomicLong();
            Server server = simulation.serve(p -> p.add(Codecs.lines())
                    .add(RateLimit.perSecond(10).messages())
                    .handle((_, _) -> count.incrementAndGet()));
            simulation.connect(server, counting(new AtomicLong())).write(Bytes.of("a\n".repeat(100)));
            simulation.advance(Duration.ofSeconds(5));
            assertThat(count.get()).isBetween(48L, 53L);
            simulation.advance(Duration.ofSeconds(6));
            assertThat(count).hasValue(100);
        });
    }
}
