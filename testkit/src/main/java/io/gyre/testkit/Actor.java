package io.gyre.testkit;

import io.gyre.spi.transport.Transport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One of a simulation's threads, and what it waits for. Apart from {@code running}, the running actor owns all of it.
 */
final class Actor {
    /** Null until the thread has started. */
    volatile @Nullable Thread thread;

    BooleanSupplier condition = () -> true;
    long deadlineNanos = Transport.FOREVER;

    /** Whether its deadline counts only once no other actor can run. */
    boolean patient;

    boolean unparked;

    /** Guarded by this. */
    private boolean running;

    synchronized void resume() {
        running = true;
        notifyAll();
    }

    /** For its own thread: sleeps until {@link #resume}. */
    synchronized void sleep() throws InterruptedException {
        while (!running) {
            wait();
        }
        running = false;
    }

    /** As {@link #sleep}, and keeps an interrupt for later: acting on it now would run two threads at once. */
    void sleepUninterruptibly() {
        try {
            sleep();
        } catch (InterruptedException e) {
            sleepUninterruptibly();
            Thread.currentThread().interrupt();
        }
    }
}
