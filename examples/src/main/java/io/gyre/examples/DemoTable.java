package io.gyre.examples;

import io.gyre.channel.CloseReason.Kind;
import io.gyre.loop.EventLoop;
import io.gyre.stats.LoopStats;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** Prints the demo's figures. */
final class DemoTable {
    private static final String HEAD = """

                            messages  round trip, us   % of the time   delay       pending         MB/s  queued  pool
        sec loop     conns  a second     p50     p99  busy  I/O task      us  tasks timers     in   out      kB    kB
        """;

    private DemoTable() {}

    static void printHead() {
        System.out.print(HEAD);
    }

    static void printRow(int second, EventLoop loop, Histogram roundTripNanos, LoopStats stats) {
        double elapsed = (double) stats.elapsed().toNanos();
        System.out.printf(
                "%3d %-8s %5d %,9.0f  %,6d %,7d  %4.0f %4.0f %4.0f  %,6d  %5d %6d  %5.1f %5.1f  %,6d %,5d%n",
                second,
                loop,
                stats.connections(),
                (double) roundTripNanos.getTotalCount() * 1e9 / elapsed,
                roundTripNanos.getValueAtPercentile(50) / 1000,
                roundTripNanos.getValueAtPercentile(99) / 1000,
                100 * stats.utilisation(),
                100 * (double) stats.ioTime().toNanos() / elapsed,
                100 * (double) stats.taskTime().toNanos() / elapsed,
                stats.meanTaskDelay().toNanos() / 1000,
                stats.pendingTasks(),
                stats.pendingTimers(),
                (double) stats.bytesRead() * 1e3 / elapsed,
                (double) stats.bytesWritten() * 1e3 / elapsed,
                Math.ceilDiv(stats.queuedBytes(), 1000),
                Math.ceilDiv(stats.pooledBytes(), 1000));
    }

    /** The figures that change too seldom to earn a column. */
    static void printTotals(EventLoop loop) {
        LoopStats stats = LoopStats.of(loop);
        String closes = Stream.of(Kind.values())
                .filter(kind -> stats.closes(kind) > 0)
                .map(kind -> "closed " + stats.closes(kind) + " as " + kind + ", ")
                .collect(Collectors.joining());
        System.out.printf("%s %srebuilt its selector %d times.%n", loop, closes, stats.selectorRebuilds());
    }
}
