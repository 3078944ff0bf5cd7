package io.gyre.http.internal.message;

import io.gyre.channel.Connection;
import io.gyre.http.Outcome;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.tls.TlsSession;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * What all copies of a received request share: its connection, and how its exchange ends. It belongs to the connection's
 * loop, except where a method says otherwise.
 */
public final class RequestContext {
    public final Connection connection;

    private long nanos;
    private int status;
    private long bodyBytes;
    private boolean ended;
    private volatile boolean cancelled;
    private @Nullable Throwable failure;
    private @Nullable CompletableFuture<Outcome> outcome;

    public RequestContext(Connection connection, long beganNanos) {
        this.connection = connection;
        nanos = beganNanos;
    }

    /** Any thread may ask. */
    public boolean isCancelled() {
        return cancelled;
    }

    /** Any thread may call it. */
    public CompletableFuture<Outcome> outcome() {
        CompletableFuture<Outcome> copy = new GuardedFuture<>();
        Runnable subscribe = () -> {
            outcome = outcome != null ? outcome : new CompletableFuture<>();
            outcome.thenAccept(copy::complete);
            announce();
        };
        try {
            if (connection.loop().inEventLoop()) {
                subscribe.run();
            } else {
                connection.loop().execute(subscribe);
            }
        } catch (RejectedExecutionException e) {
            copy.completeExceptionally(e);
        }
        return copy;
    }

    /** That of its connection, whatever its target says. Any thread may ask. */
    public String scheme() {
        return connection.get(TlsSession.ATTRIBUTE) != null ? "https" : "http";
    }

    public void noteFailure(Throwable thrown) {
        failure = thrown;
    }

    /** Only the first call counts. */
    public void end(int sentStatus, long sentBytes, boolean completed) {
        if (ended) {
            return;
        }
        ended = true;
        status = sentStatus;
        bodyBytes = sentBytes;
        // The clock is read only for those who listen. From here on this is the duration.
        EventLoop loop = connection.loop();
        nanos = (outcome != null ? loop.nanoTime() : LoopAccess.LOOPS.recentNanoTime(loop)) - nanos;
        if (!completed) {
            cancelled = true;
        }
        announce();
    }

    private void announce() {
        if (ended && outcome != null) {
            outcome.complete(new Outcome(status, bodyBytes, Duration.ofNanos(nanos), !cancelled, failure));
        }
    }
}
