package io.gyre.benchmarks;

/** A server's loops, and how many CPUs they get. */
enum Layout {
    ONE_LOOP(1, false, 1),
    TWO_LOOPS(2, false, 2),
    BOSS_AND_WORKER(1, true, 1),
    BOSS_AND_WORKER_APART(1, true, 2);

    final int loops;
    final boolean boss;
    final int cpus;

    Layout(int loops, boolean boss, int cpus) {
        this.loops = loops;
        this.boss = boss;
        this.cpus = cpus;
    }
}
