package io.gyre.spi.loop;

import io.gyre.spi.transport.Transport;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What Gyre asks of the JVM apart from I/O: threads, waiting, names and random numbers. This class is the real thing. A
 * simulation installs a subclass on each of its threads, so that none of these escapes its seed and its clock.
 */
public class Environment {
    private static final Environment REAL = new Environment();
    private static final ThreadLocal<@Nullable Environment> INSTALLED = new ThreadLocal<>();
    private static final ThreadFactory VIRTUAL_THREADS = Thread.ofVirtual()
            .name("gyre-offload")
            .inheritInheritableThreadLocals(false)
            .factory();

    /** Spares a program that simulates nothing a thread-local map on each virtual thread. */
    private static volatile boolean everInstalled;

    /** For a simulation. */
    protected Environment() {}

    /** The calling thread's. */
    public static Environment current() {
        Environment installed = everInstalled ? INSTALLED.get() : null;
        return installed != null ? installed : REAL;
    }

    /** Makes this the calling thread's. */
    public final void install() {
        everInstalled = true;
        INSTALLED.set(this);
    }

    /** Undoes {@link #install}. */
    public final void uninstall() {
        INSTALLED.remove();
    }

    /** Runs a task on a new virtual thread, with the caller's context class loader. */
    public void start(Runnable task) {
        Thread thread = VIRTUAL_THREADS.newThread(task);
        thread.setContextClassLoader(Thread.currentThread().getContextClassLoader());
        thread.start();
    }

    /** The clock by which waits time out. */
    public long nanoTime() {
        return System.nanoTime();
    }

    /** Waits for {@link #unpark}, an interrupt or the timeout. It may return early. */
    public void park(long timeoutNanos) {
        if (timeoutNanos == Transport.FOREVER) {
            LockSupport.park();
        } else {
            LockSupport.parkNanos(timeoutNanos);
        }
    }

    /** Ends a thread's {@link #park}, or its next. */
    public void unpark(Thread thread) {
        VirtualThreads.unpark(thread);
    }

    /** The caller is about to wait for a future. Returns how much of the timeout is left for that. */
    public long beforeWaitingFor(Future<?> future, long timeoutNanos) {
        return timeoutNanos;
    }

    /** Runs a task on a new platform thread, which does not keep the JVM alive. */
    public void startPlatform(String name, Runnable task) {
        Thread.ofPlatform().name(name).daemon().start(task);
    }

    /** As {@link #startPlatform}, for a task that watches loops by the real clock. A simulation has no use for one. */
    public void startMonitor(String name, Runnable task) {
        startPlatform(name, task);
    }

    /** Looks a name up, which may take long. */
    public List<InetAddress> lookUp(String host) throws UnknownHostException {
        return List.of(InetAddress.getAllByName(host));
    }

    /** The random generator for the calling thread; seeded in simulations. */
    public RandomGenerator random() {
        return ThreadLocalRandom.current();
    }
}
