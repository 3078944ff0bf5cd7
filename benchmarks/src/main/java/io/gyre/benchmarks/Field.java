package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The contenders of one row, all running. */
final class Field implements AutoCloseable {
    private static final int QUIET_TURNS = 2;

    /** Each has its own, so that one that is slow to answer does not use up the others'. */
    private static final Duration MAX_WARM_UP = Duration.ofSeconds(15);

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

    /** So that none can take CPU time in another's turn. See {@link Child#alone}. */
    void stopAll() throws IOException, InterruptedException {
        for (Child child : children) {
            child.stop();
        }
    }

    void exerciseUntilQuiet(Exercise exercise) throws Exception {
        exerciseUntil(QUIET_NANOS, exercise);
    }

    /** For tail latencies, which even a compiler that takes a hundredth of the time would decide. */
    void exerciseUntilSilent(Exercise exercise) throws Exception {
        exerciseUntil(QUIET_NANOS / 30, exercise);
    }

    private void exerciseUntil(long quietNanos, Exercise exercise) throws Exception {
        int[] quietTurns = new int[children.size()];
        long[] spentNanos = new long[children.size()];
        while (true) {
            int[] cold = IntStream.range(0, children.size())
                    .filter(i -> quietTurns[i] < QUIET_TURNS && spentNanos[i] < MAX_WARM_UP.toNanos())
                    .toArray();
            if (cold.length == 0) {
                return;
            }
            for (int i : cold) {
                Child child = children.get(i);
                long before = child.compilerNanos();
                long began = System.nanoTime();
                exercise.run(child);
                spentNanos[i] += System.nanoTime() - began;
                quietTurns[i] = child.compilerNanos() - before < quietNanos ? quietTurns[i] + 1 : 0;
            }
        }
    }

    @Override
    public void close() throws IOException, InterruptedException {
        children.forEach(Child::close);
        Cpus.confine(ProcessHandle.current(), Cpus.ALL);
    }
}
