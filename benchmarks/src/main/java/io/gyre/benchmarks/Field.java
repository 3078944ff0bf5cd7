package io.gyre.benchmarks;

import java.util.ArrayList;
import java.io.IOException;
import java.util.List;
import io.gyre.benchmarks.contenders.Contender;

/** The contenders of one row, all running. */
final class Field implements AutoCloseable {
    private static final int MAX_WARM_UP_TURNS = 40;
    private static final long QUIET_NANOS = 15_000_000;

    /** Keeps one contender busy for a while. */
    @FunctionalInterface
    interface Exercise {
        void run(Child child) throws Exception;
    }

    final List<Child> children = new ArrayList<>();
    private final int cpus;

    Field(List<Contender> contenders, int cpus) throws IOException {
        this.cpus = cpus;
        for (Contender contender : contenders) {
            children.add(new Child(contender, cpus, Child.FIXED_HEAP));
        }
    }

    /**
     * Exercises each until its JIT compiler is quiet, and leaves them confined. They begin on all CPUs, where one can
     * compile while the next is exercised.
     */
    void warmUp(Exercise exercise) throws Exception {
        exerciseUntilQuiet(exercise);
        for (Child child : children) {
            child.confine(Cpus.first(cpus));
        }
        Cpus.confine(ProcessHandle.current(), Cpus.leaveOneFree(cpus) ? Cpus.LAST : Cpus.ALL);
    }

    void exerciseUntilQuiet(Exercise exercise) throws Exception {
        List<Child> cold = new ArrayList<>(children);
        for (int turn = 0; turn < MAX_WARM_UP_TURNS && !cold.isEmpty(); turn++) {
            for (Child child : List.copyOf(cold)) {
                long before = child.cpuNanos("Compiler");
                exercise.run(child);
                if (child.cpuNanos("Compiler") - before < QUIET_NANOS) {
                    cold.remove(child);
                }
            }
        }
    }

    @Override
    public void close() throws IOException, InterruptedException {
        children.forEach(Child::close);
        Cpus.confine(ProcessHandle.current(), Cpus.ALL);
    }
}
