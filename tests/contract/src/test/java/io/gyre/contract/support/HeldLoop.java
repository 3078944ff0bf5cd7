package io.gyre.contract.support;

import static io.gyre.contract.support.Rig.await;

import io.gyre.loop.EventLoop;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;

/** Keeps a loop inside one task until it is released, so that a test can act while work for that loop waits. */
public final class HeldLoop {
    private final Semaphore gate = new Semaphore(0);

    public HeldLoop(Rig rig, EventLoop loop) {
        AutoCloseable atTheLatest = this::release;
        rig.closeLater(atTheLatest);
        hold(loop, gate);
    }

    /** Holds a loop only while the action runs. */
    public static <T> T during(EventLoop loop, Callable<T> action) throws Exception {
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

    public void release() {
        gate.release();
    }
}
