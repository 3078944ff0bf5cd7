package io.gyre.contract.support;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.ServerBootstrap;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What the tests of code that runs off the loop have in common. */
public final class OffLoop {
    /** A line of which {@link #BULK_LINES} are far more than a {@link #narrowServer} and the kernel will buffer. */
    public static final String BULK = "x".repeat(16 * 1024);

    public static final int BULK_LINES = 64;

    private OffLoop() {}

    /** A call on a virtual thread of its own. */
    public record Running<T>(Thread thread, FutureTask<T> task) {
        public T result() throws Exception {
            return task.get(Rig.PATIENCE_SECONDS, SECONDS);
        }
    }

    public static <T> Running<T> start(Callable<T> call) {
        var task = new FutureTask<>(call);
        return new Running<>(Thread.startVirtualThread(task), task);
    }

    public static void awaitWaiting(Thread thread) {
        Rig.await("the thread waits", () -> thread.getState() == Thread.State.WAITING);
    }

    /** A server whose kernel buffers do not grow, so that its output soon backs up. */
    public static ServerBootstrap narrowServer(Rig rig) {
        return rig.setup.cramped ? rig.server() : rig.server().sendBufferBytes(64 * 1024);
    }

    /** As {@link #narrowServer}, for a client. */
    public static Bootstrap narrowClient(Rig rig) {
        return rig.setup.cramped ? rig.client() : rig.client().sendBufferBytes(64 * 1024);
    }

    /** Lets the loop finish several turns, so that what it was about to do has been done. */
    public static void letLoopSettle(Rig rig) throws Exception {
        long until = Internals.turns(rig.loop()) + 10;
        while (Internals.turns(rig.loop()) < until) {
            Rig.callOn(rig.loop(), () -> null);
        }
    }

    /** The numbers from {@code from} up to but without {@code to}, one a line. */
    public static String numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(i -> i + "\n").collect(Collectors.joining());
    }
}
