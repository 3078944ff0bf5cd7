package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.stage.Idle;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What counts as activity, on a clock that no busy machine can disturb. */
class IdlenessTest {
    private static final int SEEDS = 10;
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration PERIOD = Duration.ofSeconds(10);

    private static final class Watcher implements ChannelHandler<String, String> {
        final List<Event> events = new ArrayList<>();
        Channel<String> channel;

        Peer connect(Simulation simulation) throws IOException {
            Peer peer = simulation.connect(simulation.serve(p -> {
                var lines = p.add(Codecs.lines());
                for (Idle kind : Idle.values()) {
                    lines = lines.add(kind.<String, String>after(PERIOD));
                }
                return lines.handle(this);
            }));
            simulation.runUntilIdle();
            return peer;
        }

        @Override
        public void onOpen(Channel<String> opened) {
            channel = opened;
        }

        @Override
        public void onRead(Channel<String> channel, String line) {}

        @Override
        public void onEvent(Channel<String> channel, Event event) {
            events.add(event);
        }
    }

    @Test
    void bytesOfAnUnfinishedMessageLeaveOnlyTheWritingSideIdle() {
        Simulation.run(SEEDS, simulation -> {
            var watcher = new Watcher();
            Peer peer = watcher.connect(simulation);
            for (int i = 0; i < 25; i++) {
                peer.write("x");
                simulation.advance(SECOND);
            }
            assertThat(watcher.events).containsExactly(Idle.WRITE, Idle.WRITE);
        });
    }

    @Test
    void aHeartbeatDropsADeadPeerAtOnceAlthoughOutputWaits() {
        Simulation.run(SEEDS, simulation -> {
            var closed = new CompletableFuture<CloseReason>();
            Peer peer = simulation.connect(simulation.serve(p -> {
                p.connection().closed().thenAccept(closed::complete);
                return p.add(Codecs.lines())
                        .add(Idle.heartbeat("x".repeat(5000), SECOND, PERIOD))
                        .handle((_, _) -> {});
            }));
            peer.wire().stall();
            simulation.advance(PERIOD.multipliedBy(3));
            assertThat(closed.getNow(null)).extracting(CloseReason::kind).isEqualTo(Kind.TIMED_OUT);
        });
    }

    @Test
    void outputThatTheKernelTakesLeavesOnlyTheReadingSideIdle() {
        Simulation.run(SEEDS, simulation -> {
            var watcher = new Watcher();
            watcher.connect(simulation);
            for (int i = 0; i < 25; i++) {
                watcher.channel.write("");
                simulation.advance(SECOND);
            }
            assertThat(watcher.events).containsExactly(Idle.READ, Idle.READ);
        });
    }

    @Test
    void aPauseIsNotThePeersSilence() {
        Simulation.run(SEEDS, simulation -> {
            var watcher = new Watcher();
            watcher.connect(simulation);
            watcher.channel.pauseReading();
            simulation.advance(PERIOD.multipliedBy(3));
            watcher.channel.resumeReading();
            simulation.advance(PERIOD.minus(SECOND));
            assertThat(watcher.events).containsOnly(Idle.WRITE);
            simulation.advance(SECOND.multipliedBy(2));
            assertThat(watcher.events).contains(Idle.READ);
        });
    }

    @Test
    void heartbeatsKeepTwoEndsAliveUntilTheNetworkFails() {
        Initializer.Typed<String> beating = p -> p.add(Codecs.lines())
                .add(Idle.heartbeat("ping", SECOND, PERIOD))
                .handle((_, _) -> {});
        Simulation.run(SEEDS, simulation -> {
            Channel<String> client = simulation.connect(simulation.serve(beating), beating);
            simulation.advance(PERIOD.multipliedBy(3));
            assertThat(client.isOpen()).isTrue();

            simulation.wire(client.connection()).stall();
            simulation.advance(PERIOD.plusSeconds(2));
            assertThat(client.isOpen()).isFalse();
            assertThat(client.connection().closed().join().kind()).isEqualTo(Kind.TIMED_OUT);
        });
    }
}
