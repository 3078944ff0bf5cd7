package io.gyre.reactor;

import java.util.List;

/**
 * Runs each task on a new virtual thread. A loop's tasks are started together at the end of its turn, by the first of
 * them: the loop then wakes one carrier once, where it might have been preempted by one for every task.
 */
public final class VirtualThreads {
    private VirtualThreads() {}

    /** Any thread may call it. */
    public static void execute(Runnable task) {
        if (Thread.currentThread() instanceof LoopThread loop) {
            loop.unstarted.add(task);
        } else {
            Environment.current().start(task);
        }
    }

    static void startAll(List<Runnable> unstarted) {
        List<Runnable> tasks = List.copyOf(unstarted);
        unstarted.clear();
        Environment.current().start(() -> {
            tasks.subList(1, tasks.size()).forEach(VirtualThreads::execute);
            tasks.getFirst().run();
        });
    }
}
