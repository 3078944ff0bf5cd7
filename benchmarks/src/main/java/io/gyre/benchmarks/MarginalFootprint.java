package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.load.Load;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Shape;
import io.gyre.loop.EventLoopGroup;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * What each of {@code count} connections or streams adds to a server that already has some.
 *
 * @param settling how long a server may take to start the last handlers
 * @param outsideHeap whether the growth of the process counts too. Its heap is resident from the start
 */
record MarginalFootprint(Shape first, Shape more, int count, Duration settling, boolean outsideHeap) implements Trial {
    /** HTTP/2's heap: for an idle connection, or for a request that waits if there are {@code streams}. */
    static MarginalFootprint ofStreams(int connections, int streams) {
        Script script = Script.get(streams == 0 ? Service.H2 : Service.H2_HELD);
        int depth = Math.max(streams, 1);
        return new MarginalFootprint(
                Shape.oneBatchOfStreams(1, 1, script),
                Shape.oneBatchOfStreams(connections, depth, script),
                connections * depth,
                Duration.ofSeconds(streams == 0 ? 0 : 5),
                false);
    }

    /** The first third has the JIT compiler take its memory. */
    static MarginalFootprint ofTls(int connections) {
        Script script = Script.echo(Service.TLS_ECHO, 64);
        return new MarginalFootprint(
                Shape.oneBatch(connections / 2, 1, script),
                Shape.oneBatch(connections, 1, script),
                connections,
                Duration.ZERO,
                true);
    }

    @Override
    public Unit unit() {
        return Unit.BYTES;
    }

    @Override
    public void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception {
        try (var loop = Workshop.loadLoop(false)) {
            rounds.takeFew(contenders, i -> measure(contenders.get(i), workshop, loop));
        }
    }

    private double measure(Contender contender, Workshop workshop, EventLoopGroup loop) throws Exception {
        List<String> heap = Stream.concat(Footprint.EXACT_HEAP.stream(), Stream.of("-XX:+AlwaysPreTouch"))
                .toList();
        try (var child = new Child(contender, 1, heap)) {
            var target = workshop.serve(child, Layout.ONE_LOOP, more.services()).apply(loop);
            try (Load _ = first.start(target)) {
                long before = bytesOf(child);
                try (Load _ = more.start(target)) {
                    Thread.sleep(settling);
                    return (double) (bytesOf(child) - before) / count;
                }
            }
        }
    }

    private long bytesOf(Child child) throws Exception {
        return Long.parseLong(child.ask("collect")) + (outsideHeap ? child.residentBytes() : 0);
    }
}
