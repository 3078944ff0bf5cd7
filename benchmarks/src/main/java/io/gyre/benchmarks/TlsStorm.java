package io.gyre.benchmarks;

import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * The latency of established TLS connections while others make full handshakes as fast as the server lets them. Messages
 * are sent at a fixed rate and timed from when they were due, so that a stall counts for all that it delays.
 */
public final class TlsStorm {
    private static final List<String> CONTENDERS = List.of("gyre", "netty");
    private static final int ESTABLISHED = 16;
    private static final int HANDSHAKES_AT_ONCE = 128;
    private static final long INTERVAL_NANOS = 1_000_000;
    private static final int WARM_UP_ROUNDS = 10;
    private static final int ROUNDS = 5;
    private static final Duration ROUND = Duration.ofSeconds(3);

    private record Round(long p50Micros, long p99Micros, long handshakesPerSecond) {}

    private final EventLoopGroup stormLoop = new EventLoopGroup(1);
    private final EventLoopGroup probeLoop = new EventLoopGroup(1);
    private final Authority authority = new Authority(Authority.KeyType.EC);

    private TlsStorm() {}

    /** Prints each contender's median round. */
    public static void main(String[] args) throws Exception {
        var storm = new TlsStorm();
        Path pem = Files.createTempFile("gyre-storm", ".pem");
        try (var _ = storm.stormLoop;
                var _ = storm.probeLoop) {
            storm.compare(Authority.write(storm.authority.issue("127.0.0.1"), pem));
        } finally {
            Files.delete(pem);
        }
    }

    private void compare(Path pem) throws Exception {
        List<Integer> ports = new ArrayList<>();
        List<Process> servers = new ArrayList<>();
        try {
            for (String name : CONTENDERS) {
                servers.add(start(name, pem));
                ports.add(Integer.parseInt(servers.getLast().inputReader().readLine()));
            }
            List<List<Round>> rounds =
                    CONTENDERS.stream().<List<Round>>map(_ -> new ArrayList<>()).toList();
            for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
                for (int i = 0; i < CONTENDERS.size(); i++) {
                    Round result = measure(ports.get(i));
                    System.err.println((round < 0 ? "warm-up " : "round ") + CONTENDERS.get(i) + " " + result);
                    if (round >= 0) {
                        rounds.get(i).add(result);
                    }
                }
            }
            System.out.printf("%-16s %10s %10s %14s%n", "", "p50 us", "p99 us", "handshakes/s");
            for (int i = 0; i < CONTENDERS.size(); i++) {
                Round median = rounds.get(i).stream()
                        .sorted(Comparator.comparingLong(Round::p99Micros))
                        .toList()
                        .get(ROUNDS / 2);
                System.out.printf(
                        "%-16s %,10d %,10d %,14d%n",
                        CONTENDERS.get(i), median.p50Micros, median.p99Micros, median.handshakesPerSecond);
            }
        } finally {
            servers.forEach(Process::destroy);
        }
    }

    private static Process start(String name, Path pem) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:+UseParallelGC",
                        "-Xms512m",
                        "-Xmx512m",
                        "--enable-native-access=ALL-UNNAMED",
                        "--sun-misc-unsafe-memory-access=allow",
                        "-Dio.netty.leakDetection.level=disabled",
                        "-cp",
                        System.getProperty("java.class.path"),
                        StormServer.class.getName(),
                        name,
                        pem.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private Round measure(int port) throws InterruptedException {
        var latencies = new Histogram(3);
        var probeTls = ClientTls.trusting(authority.trust());
        var probes = new Bootstrap(probeLoop)
                .pipeline(p -> p.add(probeTls.stage())
                        .add(Codecs.lines())
                        .handle((_, due) -> latencies.recordValue(System.nanoTime() - Long.parseLong(due))));
        List<Channel<String>> established = Stream.generate(
                        () -> probes.connect("127.0.0.1", port).join())
                .limit(ESTABLISHED)
                .toList();

        var storm = new Storm(port);
        long began = System.nanoTime();
        long count = ROUND.toNanos() / INTERVAL_NANOS;
        for (long i = 0; i < count; i++) {
            long due = began + i * INTERVAL_NANOS;
            while (due - System.nanoTime() > 0) {
                LockSupport.parkNanos(due - System.nanoTime());
            }
            established.get((int) (i % ESTABLISHED)).write(Long.toString(due));
        }
        long handshakes = storm.stop();
        established.forEach(Channel::shutdownOutput);
        established.forEach(channel -> channel.connection().closed().join());
        if (latencies.getTotalCount() != count) {
            throw new IllegalStateException(latencies.getTotalCount() + " of " + count + " messages came back");
        }
        return new Round(
                latencies.getValueAtPercentile(50) / 1000,
                latencies.getValueAtPercentile(99) / 1000,
                handshakes / ROUND.toSeconds());
    }

    /** Each connection closes as soon as it opens, before it has a ticket to resume with. */
    private final class Storm {
        private final CountDownLatch stopped = new CountDownLatch(HANDSHAKES_AT_ONCE);
        private final AtomicLong handshakes = new AtomicLong();
        private volatile boolean stopping;
        private volatile @Nullable Throwable failure;

        Storm(int port) {
            var tls = ClientTls.trusting(authority.trust());
            var client =
                    new Bootstrap(stormLoop).pipeline(p -> p.add(tls.stage()).handle((_, _) -> {}));
            for (int i = 0; i < HANDSHAKES_AT_ONCE; i++) {
                connect(client, port);
            }
        }

        long stop() throws InterruptedException {
            long count = handshakes.get();
            stopping = true;
            stopped.await();
            if (failure != null) {
                throw new IllegalStateException("a handshake failed", failure);
            }
            return count;
        }

        private void connect(Client<Payload> client, int port) {
            client.connect("127.0.0.1", port).whenComplete((channel, thrown) -> {
                if (thrown == null) {
                    handshakes.incrementAndGet();
                    channel.close();
                } else {
                    failure = thrown;
                }
                if (stopping || thrown != null) {
                    stopped.countDown();
                } else {
                    connect(client, port);
                }
            });
        }
    }
}
