package io.gyre.spi.loop;

import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs each task on a new virtual thread. A loop's tasks are started together at the end of its turn, by the first of
 * them: the loop then wakes one carrier once, where it might have been preempted by one for every task. Parked
 * virtual threads are woken likewise.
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

    static void unpark(Thread thread) {
        if (thread.isVirtual() && Thread.currentThread() instanceof LoopThread loop) {
            loop.unwoken.add(thread);
        } else {
            LockSupport.unpark(thread);
        }
    }

    /** For a loop, at the end of its turn. */
    public static void release(LoopThread loop) {
        if (loop.unwoken.size() == 1) {
            LockSupport.unpark(loop.unwoken.removeLast());
        } else if (!loop.unwoken.isEmpty()) {
            List<Thread> threads = List.copyOf(loop.unwoken);
            loop.unwoken.clear();
            loop.unstarted.add(() -> threads.forEach(LockSupport::unpark));
        }
        if (!loop.unstarted.isEmpty()) {
            List<Runnable> tasks = List.copyOf(loop.unstarted);
            loop.unstarted.clear();
            Environment.current().start(() -> {
                tasks.subList(1, tasks.size()).forEach(VirtualThreads::execute);
                tasks.getFirst().run();
            });
        }
    }
}
