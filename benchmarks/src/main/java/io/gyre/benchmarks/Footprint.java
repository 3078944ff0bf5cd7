package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.load.Load;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Shape;
import io.gyre.loop.EventLoopGroup;
import java.time.Duration;
import java.util.List;

/**
 * A server's memory with many idle connections, after a full collection.
 *
 * @param burst whether a thousand of the connections have just had 256 KiB each sent back
 */
record Footprint(Part part, boolean burst) implements Trial {
    /** A thread's allocation buffer would count as live, and is as large as 3,000 connections. */
    static final List<String> EXACT_HEAP = List.of("-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-XX:-UseTLAB");

    private static final int CONNECTIONS = 15_000;
    private static final int BURSTING = 1_000;

    /** The JVM frees its compiler's scratch memory every five seconds, and until then that outweighs all the rest. */
    private static final Duration REST = Duration.ofSeconds(7);

    private static final String TRIM = "-XX:TrimNativeHeapInterval=1000";

    /** What is measured. */
    enum Part {
        /** Live heap for each connection. */
        HEAP,
        /** What the JVM's resident memory has grown by, with the whole heap resident from the start. */
        NATIVE,
        /** All resident memory, with a heap that may shrink. */
        RESIDENT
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
        List<String> heap = switch (part) {
            case HEAP -> EXACT_HEAP;
            case NATIVE -> List.of("-XX:+UseSerialGC", "-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", TRIM);
            case RESIDENT -> List.of("-XX:+UseG1GC", "-Xms16m", "-Xmx512m", TRIM);
        };
        Script small = Script.echo(Service.FRAMES, Service.SMALL_BYTES);
        try (var child = new Child(contender, 1, heap)) {
            child.ask("collect");
            long bare = child.residentBytes();
            var target = workshop.serve(child, Layout.ONE_LOOP, List.of(Service.FRAMES))
                    .apply(loop);
            Shape.oneBatch(1, 1, small).start(target).close();
            long before = Long.parseLong(child.ask("collect"));
            try (Load _ = Shape.oneBatch(CONNECTIONS - BURSTING, 1, small).start(target);
                    Load _ = (burst
                                    ? Shape.oneBatch(BURSTING, 16, Script.echo(Service.FRAMES, 16 * 1024))
                                    : Shape.oneBatch(BURSTING, 1, small))
                            .start(target)) {
                long live = Long.parseLong(child.ask("collect"));
                Thread.sleep(part == Part.HEAP ? Duration.ZERO : REST);
                return switch (part) {
                    case HEAP -> (double) (live - before) / CONNECTIONS;
                    case NATIVE -> (double) (child.residentBytes() - bare);
                    case RESIDENT -> (double) child.residentBytes();
                };
            }
        }
    }
}
