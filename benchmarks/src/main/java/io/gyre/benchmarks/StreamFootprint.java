package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.load.Load;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Shape;
import io.gyre.loop.EventLoopGroup;
import java.util.List;

/**
 * An HTTP/2 server's live heap for each idle connection, or for each request that waits for its answer.
 *
 * @param streams how many wait on each connection, or 0
 */
record StreamFootprint(int connections, int streams) implements Trial {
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
        Script script = Script.get(streams == 0 ? Service.H2 : Service.H2_HELD);
        int depth = Math.max(streams, 1);
        try (var child = new Child(contender, 1, Footprint.EXACT_HEAP)) {
            var target = workshop.serve(child, Layout.ONE_LOOP, List.of(script.service()))
                    .apply(loop);
            try (Load _ = Shape.oneBatchOfStreams(1, 1, script).start(target)) {
                long before = Long.parseLong(child.ask("collect"));
                try (Load _ =
                        Shape.oneBatchOfStreams(connections, depth, script).start(target)) {
                    // A server may take a moment to start the last handlers.
                    Thread.sleep(streams == 0 ? 0 : 5000);
                    return (double) (Long.parseLong(child.ask("collect")) - before) / connections / depth;
                }
            }
        }
    }
}
