package io.gyre.benchmarks;

import java.io.IOException;

/** Which CPUs a process may use. The load has the last, and contenders have as many of the first as they need. */
final class Cpus {
    private static final int COUNT = Runtime.getRuntime().availableProcessors();

    static final String ALL = first(COUNT);
    static final String LAST = Integer.toString(COUNT - 1);

    private Cpus() {}

    static String first(int count) {
        return "0-" + (Math.min(count, COUNT) - 1);
    }

    /** Whether a contender that has this many leaves the last to the load. */
    static boolean leaveOneFree(int count) {
        return count < COUNT;
    }

    static int count() {
        return COUNT;
    }

    /** A thread that ends meanwhile makes taskset fail, so it gets a few tries. */
    static void confine(ProcessHandle process, String cpus) throws IOException, InterruptedException {
        for (int tries = 0; tries < 3; tries++) {
            var taskset = new ProcessBuilder("taskset", "-a", "-p", "-c", cpus, Long.toString(process.pid()));
            if (taskset.redirectOutput(ProcessBuilder.Redirect.DISCARD).start().waitFor() == 0) {
                return;
            }
        }
        throw new IOException("taskset cannot confine process " + process.pid() + " to the CPUs " + cpus);
    }
}
