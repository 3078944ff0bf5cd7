package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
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

    @Test
    void aRequestThatFailsClosesTheChannelOnlyAfterTheOthersAreAnswered() {
        Simulation.run(SEEDS, simulation -> {
            Peer peer = simulation
                    .connect(new Sleeper().serve(simulation, Offload.virtualThreads()))
                    .write("2\n1\nno number\n");
            simulation.advance(Duration.ofSeconds(2));
            assertThat(peer.readText()).isEqualTo("1\n2\n");
            assertThat(peer.state()).isEqualTo(Peer.State.EOF);
        });
    }

    @Test
    void aFallbackAnswersForAResponderOrAnEncoderThatThrows() {
        Simulation.run(SEEDS, simulation -> {
            Peer peer = simulation.connect(simulation.serve(p -> p.add(Codecs.lines())
                    .respond(
                            Offload.virtualThreads().maxMessages(1),
                            (_, line) -> line.equals("split") ? "a\nb" : Integer.toString(Integer.parseInt(line)),
                            (line, _) -> line + " failed")));
            peer.write("x\nsplit\n3\n");
            assertThat(peer.readText()).isEqualTo("x failed\nsplit failed\n3\n");
            assertThat(peer.state()).isEqualTo(Peer.State.OPEN);
        });
    }

    @Test
    void eofAndShutdownWaitForFutures() {
        Simulation.run(SEEDS, simulation -> {
            var reply = new CompletableFuture<String>();
            Server server = simulation.serve(p -> p.add(Codecs.lines()).respondAsync((_, _) -> reply));
            Peer leaving = simulation.connect(server).write("?\n").shutdownOutput();
            Peer staying = simulation.connect(server).write("?\n");
            simulation.runUntilIdle();
            server.shutdown(Duration.ofMinutes(1));
            simulation.advance(Duration.ofSeconds(10));
            reply.complete("!");
            for (Peer peer : List.of(leaving, staying)) {
                assertThat(peer.readText()).isEqualTo("!\n");
                assertThat(peer.state()).isEqualTo(Peer.State.EOF);
            }
        });
    }

    @Test
    void aHeartbeatAmongCallsGivesNobodyAnothersReply() {
        Simulation.run(SEEDS, simulation -> {
            List<String> heard = new ArrayList<>();
            Server server = simulation.serve(p -> p.add(Codecs.lines()).offload((channel, line) -> {
                heard.add(line);
                simulation.sleep(Duration.ofMillis(1500));
                channel.write(line.equals("PING") ? "PONG" : line);
            }));
            var caller = new Caller<>(simulation.<Call<String, String>>connect(
                    server,
                    p -> p.add(Codecs.lines())
                            .add(Calls.<String, String>inOrder()
                                    .heartbeat(() -> "PING", Duration.ofSeconds(1), Duration.ofSeconds(9)))
                            .handle((_, _) -> {})));
            simulation.advance(Duration.ofSeconds(2));
            var replies = Stream.of("PING", "a", "b").map(caller::call).toList();
            assertThat(replies).map(CompletableFuture::join).containsExactly("PONG", "a", "b");
            assertThat(heard).startsWith("PING", "PING");
        });
    }
}
