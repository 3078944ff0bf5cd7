package io.gyre.contract;

import static io.gyre.contract.Rig.await;

import io.gyre.loop.EventLoop;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;

/** Keeps a loop inside one task until it is released, so that a test can act while work for that loop waits. */
final class HeldLoop {
    private final Semaphore gate = new Semaphore(0);

    HeldLoop(Rig rig, EventLoop loop) {
        AutoCloseable atTheLatest = this::release;
        rig.closeLater(atTheLatest);
        hold(loop, gate);
    }

    /** Holds a loop only while the action runs. */
    static <T> T during(EventLoop loop, Callable<T> action) throws Exception {
        var gate = new Semaphore(0);
        try {
            hold(loop, gate);
            return action.call();
        } finally {
            gate.release();
        }
    }

    private static void hold(EventLoop loop, Semaphore gate) {
        loop.execute(gate::acquireUninterruptibly);
        await("the loop is held", gate::hasQueuedThreads);
    }

    void release() {
        gate.release();
    }
}
