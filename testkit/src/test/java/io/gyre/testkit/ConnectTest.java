package io.gyre.testkit;

import static io.gyre.testkit.Outcomes.assertThatFailureOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.channel.Resolver;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Looking a name up, and racing its addresses. */
class ConnectTest {
    private static final List<InetAddress> FOUR = Stream.of("fd00::1", "fd00::2", "127.0.0.1", "127.0.0.2")
            .map(InetAddress::ofLiteral)
            .toList();

    @Test
    void theFamiliesTakeTurnsAndEachAddressHasAHeadStart() {
        List<InetAddress> order = Stream.of(0, 2, 1, 3).map(FOUR::get).toList();
        Simulation.run(20, simulation -> {
            int silent = (int) (simulation.seed() % 4);
            order.subList(0, silent).forEach(address -> simulation.silence(address, true));
            var channel = client(simulation.group(1), _ -> FOUR)
                    .connect("db", serve(simulation).port())
                    .join();
            assertThat(((InetSocketAddress) channel.connection().remoteAddress()).getAddress())
                    .isEqualTo(order.get(silent));
            assertThat(simulation.elapsed()).isEqualTo(ofMillis(250L * silent));
        });
    }

    @Test
    void aRefusalStartsTheNextAttemptAtOnceAndTheFailureNamesEveryAddress() {
        Simulation.run(5, simulation -> {
            var connect = client(simulation.group(1), _ -> FOUR).connect("db", 5432);
            simulation.runUntilIdle();
            assertThatFailureOf(connect)
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContaining("db port 5432")
                    .hasMessageContainingAll(
                            FOUR.stream().map(InetAddress::getHostAddress).toArray(String[]::new));
        });
    }

    @Test
    void aRaceLeavesAtMostItsWinnerWhateverEndsIt() {
        Simulation.run(200, simulation -> {
            var random = simulation.random();
            Server server = serve(simulation);
            var group = simulation.group(1);
            FOUR.forEach(address -> simulation.silence(address, true));
            var connect = client(group, _ -> FOUR).connect("db", server.port());
            simulation.advance(ofMillis(random.nextInt(1000)));
            FOUR.forEach(address -> simulation.silence(address, random.nextInt(4) == 0));
            simulation.step(random.nextInt(1, 6));
            int ending = random.nextInt(4);
            switch (ending) {
                case 0 -> connect.cancel(false);
                case 1 -> group.shutdown(ofSeconds(random.nextInt(2)));
                case 2 -> simulation.freeze(ofSeconds(10));
                default -> {}
            }
            simulation.advance(ofSeconds(20));
            assertThat(connect).isDone();
            assertThat(server.connections()).isEqualTo(ending == 1 || connect.isCompletedExceptionally() ? 0 : 1);
        });
    }

    @Test
    void whatIsWrongWithALookupFailsTheConnect() {
        Simulation.run(3, simulation -> {
            var group = simulation.group(1);
            var thrown = new IOException("the registry is down");
            var throwing = client(group, _ -> {
                throw thrown;
            });
            var failed = throwing.connect("db", 1);
            var empty = client(group, _ -> List.of()).connect("db", 1);
            var nothing = client(group, _ -> null).connect("db", 1);
            var literal = throwing.connect("127.0.0.1", serve(simulation).port());
            simulation.runUntilIdle();
            assertThatFailureOf(failed).isSameAs(thrown);
            for (var connect : List.of(empty, nothing)) {
                assertThatFailureOf(connect)
                        .isInstanceOf(UnknownHostException.class)
                        .hasMessageContaining("db");
            }
            assertThat(literal).isCompleted();
        });
    }

    @Test
    void connectsShareALookupUntilOneOfThemGivesUp() {
        Simulation.run(5, simulation -> {
            int port = serve(simulation).port();
            List<String> asked = new ArrayList<>();
            var client = client(simulation.group(2), host -> {
                asked.add(host);
                simulation.sleep(asked.size() == 1 ? ofSeconds(60) : Duration.ZERO);
                return FOUR;
            });
            var connects = List.of(client.connect("db", port), client.connect("db", port));
            simulation.advance(ofMillis(9999));
            assertThat(connects).noneMatch(CompletableFuture::isDone);
            simulation.advance(ofMillis(1));
            connects.forEach(connect -> assertThatFailureOf(connect)
                    .isInstanceOf(SocketTimeoutException.class)
                    .hasMessageContainingAll("connectTimeout", "not resolved"));
            assertThat(asked).hasSize(1);

            var later = client.connect("db", port);
            simulation.runUntilIdle();
            assertThat(later).isCompleted();
        });
    }

    @Test
    void aNameThatHangsTakesOnlyAFewThreadsHoweverOftenItIsTried() {
        Simulation.run(2, simulation -> {
            int port = serve(simulation).port();
            List<String> asked = new ArrayList<>();
            var client = client(simulation.group(1), host -> {
                asked.add(host);
                simulation.sleep(ofSeconds(200));
                return FOUR;
            });
            CompletableFuture<Channel<String>> last = null;
            for (int second = 0; second < 200; second++) {
                last = client.connect("db", port);
                simulation.advance(ofSeconds(1));
            }
            assertThat(asked).hasSize(8);
            assertThat(last).as("served by the first lookup to return").isCompleted();
        });
    }

    private static Server serve(Simulation simulation) {
        return simulation.serve(p -> p.add(Codecs.lines()).handle(Channel::write));
    }

    private static Client<String> client(EventLoopGroup group, Resolver resolver) {
        return new Bootstrap(group)
                .resolver(resolver)
                .pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
    }
}
