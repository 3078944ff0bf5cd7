package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.load.Load;
import io.gyre.benchmarks.load.Probe;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Shape;
import io.gyre.benchmarks.load.Target;
import io.gyre.loop.EventLoopGroup;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A percentile of the time to an answer, at a fixed arrival rate.
 *
 * @param background other load on the same server
 */
record Latency(
        Layout layout,
        int connections,
        Script script,
        Rate arrivals,
        double percentile,
        @Nullable Shape background) implements Trial {
    private static final int MIN_TURN_MILLIS = 50;
    private static final int MAX_TRIES = 5;
    private static final long QUIET_NANOS = 100_000;

    /** A turn has at least so many answers beyond the percentile. */
    private static final int TAIL_SAMPLES = 5;

    /**
     * The larger of a fixed rate and a share of the peak. That is what the faster peer answers by the clock, when each
     * connection waits for its last answer.
     */
    record Rate(double perSecond, double shareOfPeak) {
        static Rate fixed(double perSecond) {
            return new Rate(perSecond, 0);
        }

        static Rate ofPeak(double share) {
            return new Rate(0, share);
        }
    }

    @Override
    public Unit unit() {
        return Unit.NANOS;
    }

    @Override
    public void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception {
        try (var field = new Field(contenders, layout.cpus)) {
            List<Function<EventLoopGroup, Target>> targets = new ArrayList<>();
            for (Child child : field.children) {
                targets.add(workshop.serve(child, layout, List.of(script.service())));
            }
            Shape busy = background != null
                    ? background
                    : script.service().isGrpc()
                            ? Shape.streams(connections, 1, script)
                            : Shape.batches(connections, 1, script);
            try (var loop = Workshop.loadLoop(false)) {
                field.warmUp(child -> {
                    answersPerSecond(
                            busy, targets.get(field.children.indexOf(child)).apply(loop), ServerRate.WARM_UP_TURN);
                });
            }
            boolean spins = Cpus.leaveOneFree(layout.cpus);
            // Two loops on one CPU would delay each other by whole time slices.
            try (var loop = Workshop.loadLoop(spins);
                    var backgroundLoop = spins ? loop : Workshop.loadLoop(false)) {
                double rate = arrivals.perSecond;
                for (int i = 1; arrivals.shareOfPeak > 0 && i < targets.size(); i++) {
                    rate = Math.max(
                            rate,
                            arrivals.shareOfPeak
                                    * answersPerSecond(busy, targets.get(i).apply(loop), rounds.length));
                }
                double chosen = rate;
                // One stolen time slice decides the tail of a long turn, so turns are short and many.
                Duration length = Duration.ofMillis(
                        Math.max(MIN_TURN_MILLIS, (long) (1000 * TAIL_SAMPLES / (rate * (1 - percentile / 100)))));
                int turns = (int) Math.max(3, rounds.length.multipliedBy(4).dividedBy(length));
                field.stopAll();
                field.exerciseUntilSilent(child -> child.alone(() -> measure(
                        targets.get(field.children.indexOf(child)),
                        loop,
                        backgroundLoop,
                        chosen,
                        ServerRate.WARM_UP_TURN)));
                rounds.takeInTurns(turns, contenders, i -> {
                    Child child = field.children.get(i);
                    return child.alone(() -> withoutCompiling(
                            child, () -> measure(targets.get(i), loop, backgroundLoop, chosen, length)));
                });
            }
        }
    }

    /** Repeats a turn in which a JIT compiler took the CPU from the contender or from the load. */
    private static double withoutCompiling(Child child, Callable<Double> turn) throws Exception {
        CompilationMXBean own = ManagementFactory.getCompilationMXBean();
        for (int tries = 1; ; tries++) {
            long loadMillis = own.getTotalCompilationTime();
            long childNanos = child.compilerNanos();
            double figure = turn.call();
            boolean quiet =
                    own.getTotalCompilationTime() == loadMillis && child.compilerNanos() - childNanos < QUIET_NANOS;
            if (quiet || tries == MAX_TRIES) {
                return figure;
            }
        }
    }

    private double measure(
            Function<EventLoopGroup, Target> target,
            EventLoopGroup loop,
            EventLoopGroup backgroundLoop,
            double rate,
            Duration time) {
        try (var probe = new Probe(target.apply(loop), connections, script, rate);
                Load _ = background == null ? null : background.start(target.apply(backgroundLoop))) {
            return (double) probe.run(time).getValueAtPercentile(percentile);
        }
    }

    private static double answersPerSecond(Shape shape, Target target, Duration time) throws InterruptedException {
        try (Load load = shape.start(target)) {
            long before = load.answers();
            Thread.sleep(time);
            return (double) (load.answers() - before) * 1e9 / (double) time.toNanos();
        }
    }
}
