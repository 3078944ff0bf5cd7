package io.gyre.micrometer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.stats.LoopStats;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.search.RequiredSearch;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LoopMetersTest {
    private final SimpleMeterRegistry registry = new SimpleMeterRegistry();
    private final EventLoopGroup boss = group("boss", 2);
    private final EventLoopGroup workers = group("worker", 1);
    private final EventLoop worker = workers.next();
    private final Semaphore gate = new Semaphore(0);

    /** A registry holds what it measures weakly, and nothing else holds the binder. */
    @BeforeEach
    void bindAndCollectGarbage() {
        new LoopMeters(boss, workers, boss).bindTo(registry);
        System.gc();
    }

    @AfterEach
    void close() {
        gate.release();
        boss.close();
        workers.close();
    }

    @Test
    void everyLoopHasMetersAndEachHasAValue() {
        assertThat(registry.get("gyre.loop.connections").gauges()).hasSize(3);
        for (Meter meter : registry.getMeters()) {
            assertThat(meter.getId().getTag("loop")).isIn("boss-0", "boss-1", "worker-0");
            assertThat(meter.measure())
                    .as(meter.getId().toString())
                    .allSatisfy(figure -> assertThat(figure.getValue()).isNotNaN());
        }
    }

    @Test
    void theMetersFollowAConnection() throws Exception {
        int reply = 16 << 20;
        var server = new ServerBootstrap(boss, workers)
                .pipeline(p -> p.handle((channel, in) -> {
                    in.clear();
                    channel.write(Bytes.copyOf(new byte[reply]));
                }))
                .bind("127.0.0.1", 0)
                .join();
        try (var client = new Socket(InetAddress.ofLiteral("127.0.0.1"), server.port())) {
            client.getOutputStream().write(new byte[3]);
            await(() -> gauge("queued") > 0 && gauge("queued") + count("written") == reply);
            assertThat(gauge("connections")).isOne();
            client.getInputStream().skipNBytes(reply);
        }
        await(() -> count("closes", "reason", "peer_closed") == 1);
        workers.close();

        LoopStats stats = LoopStats.of(worker);
        assertThat(count("read")).isEqualTo(3);
        assertThat(count("written")).isEqualTo(reply);
        assertThat(count("closes", "reason", "aborted")).isZero();
        assertThat(count("selector.rebuilds")).isZero();
        assertThat(gauge("connections") + gauge("queued")).isZero();
        assertThat(gauge("pooled")).isPositive().isEqualTo((double) stats.pooledBytes());
        assertNanos(1e9 * count("busy", "in", "io"), stats.ioTime());
        assertNanos(1e9 * count("busy", "in", "tasks"), stats.taskTime());
        var delay = meter("task.delay").functionTimer();
        assertThat(delay.count()).isPositive().isEqualTo((double) stats.timedTasks());
        assertNanos(delay.totalTime(NANOSECONDS), stats.taskDelay());
    }

    @Test
    void aBlockedLoopShowsWhatWaitsAndItsUtilisationForgetsTheIdleTimeBefore() throws Exception {
        worker.schedule(() -> {}, Duration.ofHours(1));
        CompletableFuture.runAsync(() -> {}, worker).join();
        worker.execute(gate::acquireUninterruptibly);
        await(gate::hasQueuedThreads);
        worker.execute(() -> {});
        worker.execute(() -> {});
        assertThat(gauge("tasks.pending")).isEqualTo(2);
        assertThat(gauge("timers.pending")).isOne();
        assertThat(gauge("utilisation")).isLessThan(1);
        // Counted from the loop's start, the share would never reach 1.
        await(() -> gauge("utilisation") > 0.9999);
    }

    private double gauge(String name) {
        return meter(name).gauge().value();
    }

    private double count(String name, String... tags) {
        return meter(name).tags(tags).functionCounter().count();
    }

    private RequiredSearch meter(String name) {
        return registry.get("gyre.loop." + name).tag("loop", "worker-0");
    }

    private static void assertNanos(double nanos, Duration expected) {
        assertThat(nanos).isPositive().isCloseTo((double) expected.toNanos(), within(1.0));
    }

    /** The test's own timeout bounds it. */
    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(2);
        }
    }

    private static EventLoopGroup group(String name, int loops) {
        return EventLoopGroup.builder()
                .name(name)
                .loops(loops)
                .transport(TransportKind.NIO)
                .blockedLoopWarning(Duration.ZERO)
                .build();
    }
}
