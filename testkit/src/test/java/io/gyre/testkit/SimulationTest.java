package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.stage.Idle;
import java.io.IOException;
import java.net.BindException;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static final int SEEDS = 20;
    private static final Initializer ECHO = p -> p.add(Codecs.lines()).handle(Channel::write);

    @Test
    void aTimeoutFiresAtItsDeadlineWithoutAnyRealWait() {
        Simulation.run(SEEDS, simulation -> {
            Server server = simulation.serve(p -> p.add(Codecs.lines())
                    .add(Idle.READ.closeAfter(Duration.ofHours(1)))
                    .handle(Channel::write));
            Peer peer = simulation.connect(server);
            assertThat(peer.write("hello\n").readText()).isEqualTo("hello\n");

            simulation.advance(Duration.ofHours(1).minusNanos(1));
            assertThat(peer.readText()).isEmpty();
            assertThat(peer.state()).isEqualTo(Peer.State.OPEN);

            simulation.advance(Duration.ofNanos(1));
            assertThat(peer.readText()).isEmpty();
            assertThat(peer.state()).isEqualTo(Peer.State.EOF);
            assertThat(simulation.elapsed()).isEqualTo(Duration.ofHours(1));
        });
    }

    @Test
    void aUnixSocketWorksWithoutAFile() {
        var address = UnixDomainSocketAddress.of("no such folder/echo.sock");
        Simulation.run(SEEDS, simulation -> {
            var bootstrap = new ServerBootstrap(simulation.group(1), simulation.group(2)).pipeline(ECHO);
            Server server = bootstrap.bind(address).join();
            assertThatThrownBy(bootstrap.bind(address)::join).hasCauseInstanceOf(BindException.class);

            List<String> replies = new ArrayList<>();
            Channel<String> client =
                    simulation.connect(server, p -> p.add(Codecs.lines()).handle((_, line) -> replies.add(line)));
            client.write("hello");
            client.shutdownOutput();
            assertThat(client.connection().closed().join().isOrderly()).isTrue();
            assertThat(replies).containsExactly("hello");
            assertThat(client.connection().remoteAddress()).isEqualTo(address);
        });
    }

    @Test
    void readsAreSplitAndMerged() {
        Set<Integer> sizes = new HashSet<>();
        Simulation.run(SEEDS, simulation -> {
            Server server = simulation.serve(p -> p.add(Codecs.bytes()).handle((_, bytes) -> sizes.add(bytes.size())));
            simulation.connect(server).write("0123456789").write("0123456789").read();
        });
        assertThat(sizes).contains(1, 20);
    }

    @Test
    void aPeerThatNeverReadsMeetsTheWriteTimeout() {
        Simulation.run(SEEDS, simulation -> {
            var accepted = new CompletableFuture<Connection>();
            Server server = simulation.serve(p -> {
                accepted.complete(p.connection());
                return ECHO.initialize(p);
            });
            simulation.connect(server).write(("x".repeat(999) + "\n").repeat(1000));
            simulation.runUntil(accepted::isDone);
            assertThat(accepted.join().closed().join().kind()).isEqualTo(Kind.TIMED_OUT);
            assertThat(simulation.elapsed()).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(62));
        });
    }

    @Test
    void aStalledWireLosesNothingAndAResetOneEndsTheChannel() {
        Simulation.run(SEEDS, simulation -> {
            List<String> replies = new ArrayList<>();
            Channel<String> client = simulation.connect(
                    simulation.serve(ECHO), p -> p.add(Codecs.lines()).handle((_, line) -> replies.add(line)));
            Wire wire = simulation.wire(client.connection());
            wire.stall();
            client.write("late");
            simulation.advance(Duration.ofSeconds(10));
            assertThat(replies).isEmpty();

            wire.resume();
            simulation.runUntilIdle();
            assertThat(replies).containsExactly("late");

            wire.reset();
            assertThat(client.connection().closed().join().kind()).isEqualTo(Kind.CONNECTION_LOST);
        });
    }

    @Test
    void blockingCodeOnBothSidesRunsOnTheSimulatedClock() {
        Simulation.run(SEEDS, simulation -> {
            Server server = simulation.serve(p -> p.add(Codecs.lines()).blocking(channel -> {
                String line = channel.receive();
                simulation.sleep(Duration.ofMinutes(5));
                channel.send(line);
            }));
            var client = new Bootstrap(simulation.group(1)).blocking(p -> p.add(Codecs.lines()));
            try (var channel = client.connect("example.test", server.port())) {
                channel.send("slow");
                assertThatThrownBy(() -> channel.receive(Duration.ofMinutes(1)))
                        .isInstanceOf(SocketTimeoutException.class);
                assertThat(simulation.elapsed()).isEqualTo(Duration.ofMinutes(1));
                assertThat(channel.receive()).isEqualTo("slow");
                assertThat(simulation.elapsed()).isEqualTo(Duration.ofMinutes(5));
            }
        });
    }

    @Test
    void seedsOrderOffloadedWorkDifferentlyAndEachAlwaysTheSame() {
        Function<Integer, List<Integer>> order = seed -> {
            List<Integer> ran = new ArrayList<>();
            Simulation.replay(seed, simulation -> {
                IntStream.range(0, 8).forEach(task -> simulation.executor().execute(() -> ran.add(task)));
                assertThat(ran).isEmpty();
                simulation.runUntilIdle();
            });
            return ran;
        };
        assertThat(order.apply(1)).hasSize(8).isEqualTo(order.apply(1)).isNotEqualTo(order.apply(2));
    }

    @Test
    void aFailureNamesItsSeed() {
        assertThatThrownBy(() -> Simulation.run(
                        SEEDS, simulation -> assertThat(simulation.seed()).isLessThan(7)))
                .hasMessageContaining("Simulation.replay(7, ");
    }

    @Test
    void whatASpawnedThreadThrowsFailsTheTest() {
        assertThatThrownBy(() -> Simulation.replay(
                        1,
                        simulation -> simulation.spawn(_ -> {
                            throw new IOException("the cause");
                        })))
                .hasMessageContaining("the cause");
    }

    @Test
    void aWaitThatCanNeverEndFailsAtOnce() {
        assertThatThrownBy(() -> Simulation.replay(
                        1, simulation -> simulation.serve(ECHO).closed().join()))
                .hasMessageContaining("will never happen");
    }

    @Test
    void aThreadThatOutlivesTheTestFailsIt() {
        assertThatThrownBy(() ->
                        Simulation.replay(1, simulation -> simulation.spawn(_ -> simulation.runUntil(() -> false))))
                .hasMessageContaining("1 threads did not end");
    }

    @Test
    void workThatNeverEndsFailsInsteadOfHanging() {
        assertThatThrownBy(() -> Simulation.replay(1, simulation -> {
                    EventLoop loop = simulation.group(1).next();
                    loop.executeAtTail(new Runnable() {
                        @Override
                        public void run() {
                            loop.executeAtTail(this);
                        }
                    });
                    simulation.runUntilIdle();
                }))
                .hasMessageContaining("still busy");
    }

    @Test
    void aTaskThatResubmitsItselfStarvesNoTimer() {
        Simulation.replay(1, simulation -> {
            EventLoop loop = simulation.group(1).next();
            Timer timer = loop.schedule(() -> {}, Duration.ofMillis(1));
            loop.execute(new Runnable() {
                @Override
                public void run() {
                    if (timer.isPending()) {
                        loop.execute(this);
                    }
                }
            });
            simulation.runUntilIdle();
            assertThat(timer.isPending()).isFalse();
        });
    }

    @Test
    void aThreadFromOutsideIsRefused() {
        Simulation.replay(
                1,
                simulation -> assertThatThrownBy(CompletableFuture.runAsync(simulation::runUntilIdle)::join)
                        .hasMessageContaining("not part of the simulation"));
    }
}
