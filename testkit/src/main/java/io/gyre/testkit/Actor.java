package io.gyre.testkit;

import io.gyre.transport.Transport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One of a simulation's threads, and what it waits for. Apart from {@code running}, the running actor owns all of it. */
final class Actor {
    /** Null until the thread has started. */
    volatile @Nullable Thread thread;

    BooleanSupplier condition = () -> true;
    long deadlineNanos = Transport.FOREVER;

    /** Whether its deadline counts only once no other actor can run. */
    boolean patient;

    /** What it sleeps on: itself, or a monitor that it held when it began to wait and must let others have. */
    Object monitor = this;

    boolean signalled;

    /** Guarded by the monitor. */
    private boolean running;

    void resume() {
        Object sleepsOn = monitor;
        synchronized (sleepsOn) {
            running = true;
            sleepsOn.notifyAll();
        }
    }

    /** For its own thread: sleeps until {@link #resume}. */
    void sleep(Object sleepsOn) throws InterruptedException {
        synchronized (sleepsOn) {
            while (!running) {
                sleepsOn.wait();
            }
            running = false;
        }
    }

    /** As {@link #sleep}, and keeps an interrupt for later: acting on it now would run two threads at once. */
    void sleepUninterruptibly(Object sleepsOn) {
        try {
            sleep(sleepsOn);
        } catch (InterruptedException e) {
            sleepUninterruptibly(sleepsOn);
            Thread.currentThread().interrupt();
        }
    }
}
