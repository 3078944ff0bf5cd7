package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

class RespondingTest {
    private static final int SEEDS = 20;

    /** Each request is a number of seconds to take. */
    private static final class Sleeper {
        int running;
        int mostRunning;

        Server serve(Simulation simulation, Offload offload) {
            return simulation.serve(p -> p.add(Codecs.lines(16)).respond(offload, (_, seconds) -> {
                mostRunning = Math.max(mostRunning, ++running);
                simulation.sleep(Duration.ofSeconds(Integer.parseInt(seconds)));
                running--;
                return seconds.equals("0") ? null : seconds;
            }));
        }
    }

    @Test
    void aSlowRequestDoesNotHoldUpThoseBehindIt() {
        Simulation.run(SEEDS, simulation -> {
            Peer peer = simulation.connect(new Sleeper().serve(simulation, Offload.virtualThreads()));
            peer.write("3\n0\n1\n2\n");
            simulation.advance(Duration.ofSeconds(3));
            assertThat(peer.readText()).isEqualTo("1\n2\n3\n");
            assertThat(peer.state()).isEqualTo(Peer.State.OPEN);
        });
    }

    @Test
    void noMoreRunAtOnceThanEitherLimitAllows() {
        for (Offload offload : List.of(
                Offload.virtualThreads().maxMessages(3),
                Offload.virtualThreads().maxBytes(6))) {
            Simulation.run(SEEDS, simulation -> {
                var sleeper = new Sleeper();
                Peer peer =
                        simulation.connect(sleeper.serve(simulation, offload)).write("1\n".repeat(12));
                simulation.advance(Duration.ofSeconds(4));
                assertThat(peer.readText()).isEqualTo("1\n".repeat(12));
                assertThat(sleeper.mostRunning).isEqualTo(3);
            });
        }
    }

    @Test
    void eofBadInputAndShutdownWaitForTheAnswersThatAreDue() {
        List<BiConsumer<Server, Peer>> endings = List.of(
                (_, peer) -> peer.shutdownOutput(),
                (_, peer) -> peer.write("far too long to be a line\n"),
                (server, _) -> server.shutdown(Duration.ofMinutes(1)));
        for (var ending : endings) {
            Simulation.run(SEEDS, simulation -> {
                Server server = new Sleeper().serve(simulation, Offload.virtualThreads());
                Peer peer = simulation.connect(server).write("2\n1\n");
                simulation.runUntilIdle();
                ending.accept(server, peer);
                simulation.advance(Duration.ofSeconds(2));
                assertThat(peer.readText()).isEqualTo("1\n2\n");
                assertThat(peer.state()).isEqualTo(Peer.State.EOF);
            });
        }
    }

    @Test
    void aClientThatReadsNothingIsNoLongerRead() {
        Simulation.run(5, simulation -> {
            var answered = new AtomicInteger();
            String reply = "x".repeat(32 * 1024);
            Peer peer = simulation.connect(simulation.serve(
                    p -> p.add(Codecs.lines()).respond(Offload.virtualThreads().maxMessages(2), (_, _) -> {
                        answered.incrementAndGet();
                        return reply;
                    })));
            peer.write("?\n".repeat(200));
            simulation.runUntilIdle();
            assertThat(answered.get()).isLessThan(100);
            assertThat(peer.read().size()).isEqualTo(200 * (reply.length() + 1));
        });
    }

    @Test
    void aResponderThatThrowsOrAnExecutorThatRefusesClosesTheChannelWithItsReason() {
        Executor refusing = _ -> {
            throw new RejectedExecutionException("full");
        };
        Map.of(Kind.ERROR, Offload.virtualThreads(), Kind.REJECTED, Offload.on(refusing))
                .forEach((kind, offload) -> Simulation.run(1, simulation -> {
                    var closed = new CompletableFuture<CloseReason>();
                    Server server = simulation.serve(p -> {
                        p.connection().closed().thenAccept(closed::complete);
                        return p.add(Codecs.lines()).respond(offload, (_, _) -> {
                            throw new IOException("planned");
                        });
                    });
                    simulation.connect(server).write("?\n");
                    simulation.runUntil(closed::isDone);
                    assertThat(closed.join().kind()).isEqualTo(kind);
                }));
    }

    @Test
    void aShutdownWaitsForWorkThatOutlivesItsConnection() {
        Simulation.run(SEEDS, simulation -> {
            var finished = new AtomicBoolean();
            EventLoopGroup group = simulation.group(1);
            Server server = new ServerBootstrap(group)
                    .pipeline(p -> p.add(Codecs.lines()).respond((_, line) -> {
                        simulation.sleep(Duration.ofSeconds(10));
                        finished.set(true);
                        return line;
                    }))
                    .bind(0)
                    .join();
            Peer peer = simulation.connect(server).write("?\n");
            simulation.runUntilIdle();
            peer.wire().reset();
            simulation.runUntilIdle();
            group.shutdown(Duration.ofMinutes(1)).join();
            assertThat(finished).isTrue();
        });
    }
}
