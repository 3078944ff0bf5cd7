package io.gyre.spi.loop;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** The thread of an event loop: a platform thread, since the kernel ties a ring to the thread that made it. */
public final class LoopThread extends Thread {
    /** What this thread has given to {@link VirtualThreads} in this turn. */
    final List<Runnable> unstarted = new ArrayList<>();

    /** The virtual threads that it has unparked in this turn. */
    final List<Thread> unwoken = new ArrayList<>();

    /** Makes the thread without starting it. It has the caller's context class loader, but none of its thread-locals. */
    public LoopThread(String name, boolean daemon, Runnable body) {
        super(null, body, name, 0, false);
        setDaemon(daemon);
        setContextClassLoader(Thread.currentThread().getContextClassLoader());
    }

    @Override
    public void run() {
        try {
            super.run();
        } finally {
            // A group that has ended may be kept for longer than its application.
            setContextClassLoader(null);
        }
    }

    /** As {@link #refuseToWait}, unless the future is done. Returns how much of the timeout is left for the wait. */
    public static long beforeWaitingFor(Future<?> future, long timeoutNanos) {
        if (future.isDone()) {
            return timeoutNanos;
        }
        refuseToWait("Waiting for a future");
        return Environment.current().beforeWaitingFor(future, timeoutNanos);
    }

    /** Throws if the caller is any loop's thread, where a wait would stall every channel and may never end. */
    public static void refuseToWait(String what) {
        if (Thread.currentThread() instanceof LoopThread thread) {
            throw new IllegalStateException(what + " would block the event loop " + thread.getName()
                    + "; use a callback such as thenAccept, or wait on another thread");
        }
    }
}
