package io.gyre.testkit;

import static io.gyre.testkit.Outcomes.assertThatFailureOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.ChannelClosedException;
import io.gyre.client.Backoff;
import io.gyre.client.Reconnecting;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ReconnectingTest {
    private static final Logger LOGGER = Logger.getLogger("io.gyre");

    @BeforeAll
    static void hideTheNewsOfEachLostConnection() {
        LOGGER.setLevel(Level.WARNING);
    }

    @AfterAll
    static void restoreTheLogger() {
        LOGGER.setLevel(null);
    }

    @Test
    void waitsDoubleWithJitterAlsoWhenTheServerAcceptsAndHangsUp() {
        Set<Duration> firstWaits = new HashSet<>();
        Simulation.run(10, simulation -> {
            var service = new EchoService(simulation);
            service.turnsAway = true;
            if (simulation.seed() % 2 == 0) {
                service.stop();
            }
            Reconnecting.to(service.client, "echo", 7);
            simulation.advance(ofMinutes(3));
            assertThat(service.lookups).hasSizeGreaterThan(12);
            for (int i = 1; i < service.lookups.size(); i++) {
                Duration ceiling = ofMillis(Math.min(100L << (i - 1), 30_000));
                assertThat(service.lookups.get(i).minus(service.lookups.get(i - 1)))
                        .isBetween(ceiling.dividedBy(2), ceiling);
            }
            firstWaits.add(service.lookups.get(1));
        });
        assertThat(firstWaits).hasSize(10);
    }

    @Test
    void aConnectionThatLastsStartsTheBackoffAnew() {
        Simulation.run(5, simulation -> {
            var service = new EchoService(simulation);
            service.stop();
            var client = Reconnecting.to(service.client, "echo", 7);
            simulation.advance(ofMinutes(3));
            service.start();
            var first = client.connected().join();
            simulation.advance(ofSeconds(31));
            simulation.wire(first.connection()).reset();
            simulation.advance(ofMillis(49));
            assertThat(client.isConnected()).isFalse();
            simulation.advance(ofMillis(51));
            assertThat(client.isConnected()).isTrue();
        });
    }

    @Test
    void aFailureTellsWhetherTheRequestMayHaveBeenSent() {
        Simulation.run(10, simulation -> {
            var service = new EchoService(simulation);
            var client = Reconnecting.to(service.client, "echo", 7);
            var caller = new Caller<>(client);
            assertThatFailureOf(caller.call("early")).isInstanceOf(ConnectException.class);
            client.connected().join();

            service.answers = false;
            var lost = caller.call("lost", ofMinutes(60));
            simulation.advance(EchoService.PATIENCE);
            assertThatFailureOf(lost).isInstanceOf(ChannelClosedException.class);
            assertThatFailureOf(caller.call("between"))
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContainingAll("echo port 7", "idle");

            service.answers = true;
            client.connected().join();
            assertThat(caller.call("again").join()).isEqualTo("again");
            caller.close();
            client.closed().join();
            assertThatFailureOf(caller.call("late")).isInstanceOf(ChannelClosedException.class);
            assertThat(service.requests).containsExactly("lost", "again");
        });
    }

    @Test
    void aGracefulShutdownLetsCallsInFlightFinish() {
        Simulation.run(10, simulation -> {
            var service = new EchoService(simulation);
            var client = Reconnecting.to(service.client, "echo", 7);
            Wire wire = simulation.wire(client.connected().join().connection());
            wire.stall();
            var call = new Caller<>(client).call("in flight");
            service.clientLoops.shutdown(ofMinutes(1));
            simulation.advance(ofSeconds(1));
            assertThat(client.closed()).isNotDone();
            wire.resume();
            simulation.runUntilIdle();
            assertThat(call).isCompletedWithValue("in flight");
            assertThat(client.closed()).isCompleted();
        });
    }

    @Test
    void randomUseSendsNothingTwiceRecoversAndCompletesEveryFuture() {
        Simulation.run(Integer.getInteger("seeds", 150), simulation -> new RandomUse(simulation).run());
    }

    private static final class RandomUse {
        private final Simulation simulation;
        private final EchoService service;
        private final Reconnecting<Call<String, String>> client;
        private final Map<String, CompletableFuture<String>> calls = new HashMap<>();
        private final List<CompletableFuture<?>> futures = new ArrayList<>();

        RandomUse(Simulation simulation) {
            this.simulation = simulation;
            service = new EchoService(simulation);
            client = Reconnecting.to(service.client, EchoService.ADDRESS, new Backoff(ofMillis(50), ofSeconds(2)));
        }

        void run() {
            if (simulation.random().nextInt(4) > 0) {
                act(100);
                service.recover();
                assertThat(futures).allMatch(CompletableFuture::isDone);
                client.connected().join();
                assertThat(new Caller<>(client).call("recovered").join()).isEqualTo("recovered");
            }
            act(simulation.random().nextInt(30));
            futures.add(client.closed());
            int ending = simulation.random().nextInt(3);
            if (ending != 0) {
                service.clientLoops.shutdown(ofSeconds(simulation.random().nextInt(2)));
                act(simulation.random().nextInt(3));
            }
            if (ending != 1) {
                client.close();
            }
            act(20);
            service.recover();
            assertThat(futures).allMatch(CompletableFuture::isDone);
            assertThat(client.closed()).isCompleted();
            assertThat(service.open()).isZero();
            assertThat(service.peak).isLessThanOrEqualTo(1);
            assertThat(service.requests).doesNotHaveDuplicates();
            calls.forEach(this::checkOutcome);
        }

        private void act(int times) {
            var random = simulation.random();
            for (int i = 0; i < times; i++) {
                switch (random.nextInt(10)) {
                    case 0, 1, 2 -> {
                        String request = "request " + calls.size();
                        calls.put(request, new Caller<>(client).call(request, ofMillis(random.nextInt(1, 3000))));
                        futures.add(calls.get(request));
                    }
                    case 3 -> futures.add(client.connected());
                    case 4 -> {
                        if (!futures.isEmpty()) {
                            futures.getLast().cancel(false);
                        }
                    }
                    default -> service.meddle();
                }
            }
        }

        private void checkOutcome(String request, CompletableFuture<String> call) {
            if (!call.isCompletedExceptionally()) {
                assertThat(call).isCompletedWithValue(request);
            } else if (!call.isCancelled() && call.exceptionNow() instanceof ConnectException) {
                assertThat(service.requests).doesNotContain(request);
            }
        }
    }
}
