package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.load.Load;
import io.gyre.benchmarks.load.Shape;
import io.gyre.benchmarks.load.Target;
import io.gyre.loop.EventLoopGroup;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** A server's answers for each second of its CPU time. By the clock, the load would often be the limit. */
record ServerRate(Layout layout, Shape shape) implements Trial {
    static final Duration WARM_UP_TURN = Duration.ofMillis(300);

    @Override
    public Unit unit() {
        return Unit.RATE;
    }

    @Override
    public void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception {
        try (var field = new Field(contenders, layout.cpus)) {
            Map<Child, Function<EventLoopGroup, Target>> targets = new HashMap<>();
            for (Child child : field.children) {
                targets.put(child, workshop.serve(child, layout, shape.services()));
            }
            try (var loop = Workshop.loadLoop(false)) {
                field.warmUp(child -> measure(child, targets, loop, WARM_UP_TURN));
            }
            // A proxy's upstream server needs its share of the load's CPU.
            boolean spins = Cpus.leaveOneFree(layout.cpus)
                    && Collections.disjoint(shape.services(), List.of(Service.PROXY, Service.HTTP_GATEWAY));
            try (var loop = Workshop.loadLoop(spins)) {
                field.exerciseUntilQuiet(child -> measure(child, targets, loop, WARM_UP_TURN));
                rounds.take(contenders, i -> measure(field.children.get(i), targets, loop, rounds.length));
            }
        }
    }

    /** Divides what a count grows by in the given time by the CPU time that the child takes meanwhile. */
    static double perCpuSecond(Child child, Callable<Long> answers, Duration time) throws Exception {
        long nanos = child.workNanos();
        long before = answers.call();
        Thread.sleep(time);
        long after = answers.call();
        return (double) (after - before) * 1e9 / (double) (child.workNanos() - nanos);
    }

    private double measure(
            Child child, Map<Child, Function<EventLoopGroup, Target>> targets, EventLoopGroup loop, Duration time)
            throws Exception {
        try (Load load = shape.start(Objects.requireNonNull(targets.get(child)).apply(loop))) {
            Thread.sleep(time.dividedBy(20));
            return perCpuSecond(child, load::answers, time);
        }
    }
}
