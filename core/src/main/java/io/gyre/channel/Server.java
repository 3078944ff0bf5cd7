package io.gyre.channel;

import io.gyre.internal.loop.ShutdownDeadline;
import io.gyre.internal.server.ServerCore;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.LoopThread;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A listening server and the connections that it has accepted. Every method may be called from any thread, except that
 * {@link #close} waits and so throws on a loop's.
 */
public final class Server implements AutoCloseable {
    private final ServerCore core;

    Server(ServerCore core) {
        this.core = core;
    }

    /** The address that it listens on. */
    public SocketAddress localAddress() {
        return core.address();
    }

    /**
     * The port that it listens on.
     *
     * @throws IllegalStateException on a Unix socket
     */
    public int port() {
        return Checks.inet(core.address()).getPort();
    }

    /** How many connections are open, those being admitted included. */
    public int connections() {
        return core.connections();
    }

    /**
     * Completes when the server has stopped listening, its last connection has closed, and its offloaded code has
     * returned or a shutdown's grace period is over.
     */
    public CompletableFuture<@Nullable Void> closed() {
        return core.closed();
    }

    /**
     * Shuts down gracefully, and leaves the loops running. It stops accepting, and every connection's handler gets
     * {@code onDrain}, which by default closes it after what was written has been sent. Connections still open after
     * {@code grace} are aborted.
     *
     * @return as {@link #closed}, but it fails with a {@link TimeoutException} if the grace period is over and a loop has
     *     been blocked for two seconds
     */
    public CompletableFuture<@Nullable Void> shutdown(Duration grace) {
        long graceNanos = Checks.nanos("grace", grace);
        core.stop(graceNanos);
        return ShutdownDeadline.guard(closed(), core.loops(), graceNanos);
    }

    /** Shuts down with {@link EventLoopGroup#DEFAULT_GRACE}, and waits for that. */
    @Override
    public void close() {
        LoopThread.refuseToWait("Server.close(), unlike shutdown(),");
        ShutdownDeadline.await(shutdown(EventLoopGroup.DEFAULT_GRACE));
    }

    @Override
    public String toString() {
        return core.toString();
    }
}
