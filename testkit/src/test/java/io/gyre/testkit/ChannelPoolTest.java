package io.gyre.testkit;

import static io.gyre.testkit.Outcomes.assertThatFailureOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.gyre.channel.Channel;
import io.gyre.client.ChannelPool;
import io.gyre.client.Lease;
import io.gyre.client.PoolLimits;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChannelPoolTest {
    private static final PoolLimits ONE = PoolLimits.DEFAULT.maxChannels(1);

    @Test
    void waitersAreBoundedInNumberAndInTime() {
        Simulation.run(5, simulation -> {
            var pool = pool(new EchoService(simulation), ONE.maxWaiters(2));
            var lease = pool.acquire().join();
            var first = pool.acquire();
            simulation.advance(ofSeconds(1));
            var second = pool.acquire();
            assertThatFailureOf(pool.acquire())
                    .isInstanceOf(RejectedExecutionException.class)
                    .hasMessageContainingAll("maxWaiters (2)", "echo port 7");

            simulation.advance(ofMillis(8999));
            assertThat(first).isNotDone();
            simulation.advance(ofMillis(1));
            assertThatFailureOf(first).isInstanceOf(TimeoutException.class).hasMessageContaining("acquireTimeout");

            var channel = lease.channel();
            lease.close();
            assertThat(second.join().channel()).isSameAs(channel);
            assertThatIllegalStateException().isThrownBy(lease::channel);
        });
    }

    @Test
    void aLongLineIsServedInOrderWithoutRecursion() {
        Simulation.run(1, simulation -> {
            var pool = pool(new EchoService(simulation), ONE);
            List<Integer> served = new ArrayList<>();
            List<Integer> line = IntStream.range(0, 16_000).boxed().toList();
            line.forEach(place -> pool.acquire().thenAccept(lease -> {
                served.add(place);
                lease.close();
            }));
            simulation.advance(ofSeconds(1));
            assertThat(served).isEqualTo(line);
        });
    }

    @Test
    void givingAChannelBackDoesNotRunTheNextUsersCode() {
        Simulation.run(5, simulation -> {
            var pool = pool(new EchoService(simulation), ONE);
            var lease = pool.acquire().join();
            var next = pool.acquire();
            lease.close();
            var latecomer = pool.acquire();
            assertThat(next).isNotDone();
            simulation.runUntilIdle();
            assertThat(next).isCompleted();
            assertThat(latecomer).isNotDone();
        });
    }

    @Test
    void aSurplusIsClosedWhenIdleAndADeadChannelIsReplaced() {
        Simulation.run(10, simulation -> {
            var service = new EchoService(simulation);
            var pool = pool(service, PoolLimits.DEFAULT);
            Stream.generate(pool::acquire).limit(3).toList().stream()
                    .map(CompletableFuture::join)
                    .toList()
                    .forEach(Lease::close);
            for (int second = 0; second < 30; second++) {
                assertThat(pool.size()).isEqualTo(3);
                assertThat(echo(pool, "busy").join()).isEqualTo("busy");
                simulation.advance(ofSeconds(1));
            }
            assertThat(pool.size()).isEqualTo(1);

            service.stop();
            simulation.runUntilIdle();
            assertThat(pool.size()).isZero();
            var refused = Stream.generate(pool::acquire).limit(100).toList();
            simulation.runUntilIdle();
            refused.forEach(each -> assertThatFailureOf(each).isInstanceOf(ConnectException.class));
            service.start();
            assertThat(echo(pool, "again").join()).isEqualTo("again");
        });
    }

    @Test
    void cancellingWhatIsDerivedFromAWaitLosesNoLease() {
        Simulation.run(5, simulation -> {
            var pool = pool(new EchoService(simulation), ONE);
            var lease = pool.acquire().join();
            pool.acquire().thenAccept(it -> it.close()).cancel(false);
            lease.close();
            assertThat(echo(pool, "next").join()).isEqualTo("next");
        });
    }

    @Test
    void aUseThatIsCancelledWhileItWaitsLosesNoChannel() {
        Simulation.run(5, simulation -> {
            var service = new EchoService(simulation);
            var pool = pool(service, ONE);
            var lease = pool.acquire().join();
            echo(pool, "cancelled").cancel(false);
            lease.close();
            assertThat(echo(pool, "next").join()).isEqualTo("next");
            assertThat(service.requests).containsExactly("next");
            assertThat(service.connections).hasSize(1);
        });
    }

    @Test
    void anExchangeThatFailsOrIsGivenUpHasItsChannelDiscarded() {
        Simulation.run(5, simulation -> {
            var service = new EchoService(simulation);
            var pool = pool(service, ONE);
            var thrown = new IllegalStateException("the driver's own fault");
            var failed = pool.use(_ -> {
                throw thrown;
            });
            var endless = pool.use(_ -> new CompletableFuture<>());
            simulation.runUntilIdle();
            assertThatFailureOf(failed).isSameAs(thrown);
            endless.cancel(false);
            assertThat(echo(pool, "next").join()).isEqualTo("next");
            assertThat(service.connections).hasSize(3);
        });
    }

    @Test
    void closingGivesUpConnectsAndLetsLeasesFinish() {
        Simulation.run(5, simulation -> {
            var service = new EchoService(simulation);
            var pool = pool(service, PoolLimits.DEFAULT);
            var lease = pool.acquire().join();
            simulation.silence(Network.HOST, true);
            var waiter = pool.acquire();
            simulation.runUntilIdle();
            pool.close();
            simulation.runUntilIdle();
            for (var refused : List.of(waiter, pool.acquire())) {
                assertThatFailureOf(refused)
                        .isInstanceOf(RejectedExecutionException.class)
                        .hasMessageContaining("is closed");
            }
            simulation.silence(Network.HOST, false);
            assertThat(new Caller<>(lease.channel()).call("last").join()).isEqualTo("last");
            assertThat(pool.closed()).isNotDone();
            lease.close();
            simulation.runUntilIdle();
            assertThat(pool.closed()).isCompleted();
            assertThat(service.open()).isZero();
            assertThat(service.connections).hasSize(1);
        });
    }

    @Test
    void aCallerOverAPoolReusesItsChannelUntilACallTimesOut() {
        Simulation.run(5, simulation -> {
            var service = new EchoService(simulation);
            var caller = new Caller<>(ChannelPool.of(service.client, "echo", 7));
            assertThat(caller.call("one").thenCompose(_ -> caller.call("two")).join())
                    .isEqualTo("two");
            service.answers = false;
            var unanswered = caller.call("three", ofSeconds(1));
            simulation.advance(ofSeconds(1));
            assertThatFailureOf(unanswered).isInstanceOf(TimeoutException.class);
            assertThat(service.connections).hasSize(1);
            service.answers = true;
            assertThat(caller.call("four").join()).isEqualTo("four");
            caller.close();
            simulation.runUntilIdle();
            assertThat(service.open()).isZero();
        });
    }

    @Test
    void randomUseKeepsTheLimitsLosesNoChannelAndCompletesEveryFuture() {
        Simulation.run(Integer.getInteger("seeds", 150), simulation -> new RandomUse(simulation).run());
    }

    private static final class RandomUse {
        private final Simulation simulation;
        private final EchoService service;
        private final PoolLimits limits;
        private final ChannelPool<Call<String, String>> pool;
        private final List<CompletableFuture<?>> futures = new ArrayList<>();
        private final List<Lease<Call<String, String>>> leases = new ArrayList<>();
        private final List<String> faults = new ArrayList<>();

        RandomUse(Simulation simulation) {
            this.simulation = simulation;
            var random = simulation.random();
            service = new EchoService(simulation);
            limits = new PoolLimits(
                    random.nextInt(1, 5),
                    random.nextInt(8),
                    ofMillis(random.nextInt(100, 15_000)),
                    ofMillis(random.nextInt(1, 5000)));
            pool = pool(service, limits);
        }

        void run() {
            act(100);
            service.recover();
            assertThat(futures).allMatch(CompletableFuture::isDone);
            giveAllBack();
            assertThat(pool.size()).as("channels left after idleTimeout").isZero();
            IntStream.range(0, limits.maxChannels()).forEach(_ -> acquire());
            simulation.runUntilIdle();
            assertThat(leases).hasSize(limits.maxChannels());

            act(30);
            if (simulation.random().nextBoolean()) {
                pool.close();
            } else {
                service.clientLoops.shutdown(ofSeconds(simulation.random().nextInt(2)));
            }
            act(20);
            service.recover();
            giveAllBack();
            assertThat(futures).allMatch(CompletableFuture::isDone);
            assertThat(pool.closed()).isCompleted();
            assertThat(service.open()).isZero();
            assertThat(service.peak).isEqualTo(limits.maxChannels());
            assertThat(service.requests).doesNotHaveDuplicates();
            assertThat(faults).isEmpty();
        }

        private void act(int times) {
            var random = simulation.random();
            for (int i = 0; i < times; i++) {
                switch (random.nextInt(10)) {
                    case 0, 1 -> acquire();
                    case 2 -> use("request " + futures.size());
                    case 3 -> {
                        if (!futures.isEmpty()) {
                            futures.get(Math.max(0, futures.size() - random.nextInt(1, 4)))
                                    .cancel(false);
                        }
                    }
                    case 4, 5 -> {
                        if (!leases.isEmpty()) {
                            end(leases.remove(random.nextInt(leases.size())));
                        }
                    }
                    default -> service.meddle();
                }
            }
        }

        private void acquire() {
            var acquired = pool.acquire();
            futures.add(acquired);
            acquired.thenAccept(lease -> {
                checkLent(lease.channel());
                leases.add(lease);
            });
        }

        private void use(String request) {
            futures.add(pool.use(channel -> {
                checkLent(channel);
                return new Caller<>(channel).call(request).thenRun(() -> checkUnshared(channel));
            }));
        }

        private void checkLent(Channel<?> channel) {
            checkUnshared(channel);
            if (!channel.isOpen()) {
                faults.add(channel + " was lent closed");
            }
        }

        private void checkUnshared(Channel<?> channel) {
            if (leases.stream().anyMatch(lease -> lease.channel() == channel)) {
                faults.add(channel + " was lent twice");
            }
        }

        private void end(Lease<?> lease) {
            switch (simulation.random().nextInt(6)) {
                case 0 -> lease.discard();
                case 1 -> lease.channel().close();
                case 2 -> lease.close();
                default -> {}
            }
            lease.close();
        }

        private void giveAllBack() {
            while (!leases.isEmpty()) {
                leases.removeLast().close();
            }
            simulation.advance(ofSeconds(10));
        }
    }

    private static ChannelPool<Call<String, String>> pool(EchoService service, PoolLimits limits) {
        return ChannelPool.of(service.client, EchoService.ADDRESS, limits);
    }

    private static CompletableFuture<String> echo(ChannelPool<Call<String, String>> pool, String request) {
        return pool.use(channel -> new Caller<>(channel).call(request));
    }
}
