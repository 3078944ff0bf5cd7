package io.gyre.contract;

import static io.gyre.contract.Rig.await;

import io.gyre.loop.EventLoop;
import java.util.concurrent.Semaphore;

/** Keeps a loop inside one task until it is released, so that a test can act while work for that loop waits. */
final class HeldLoop {
    private final Semaphore gate = new Semaphore(0);

    HeldLoop(Rig rig, EventLoop loop) {
        AutoCloseable atTheLatest = this::release;
        rig.closeLater(atTheLatest);
        loop.execute(gate::acquireUninterruptibly);
        await("the loop is held", gate::hasQueuedThreads);
    }

    void release() {
        gate.release();
    }
}
