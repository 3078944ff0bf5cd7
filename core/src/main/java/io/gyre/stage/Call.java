package io.gyre.stage;

import io.gyre.internal.pipeline.ChannelWriter;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.GuardedFuture;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A request of type {@code Q} that waits for a reply of type {@code R}. A {@link Caller} makes and writes these. */
public final class Call<Q, R> {
    final Q request;

    /** Null for the stage's own. */
    final @Nullable Duration timeout;

    final GuardedFuture<R> reply = new Reply<>();

    // Only the channel's loop touches these.
    boolean expired;

    @Nullable
    Timer timer;

    /** Null once it is answered, or if it has a timer of its own. */
    Calls.@Nullable Batch batch;

    @Nullable
    Object key;

    /** The stage fails a call that it has taken, so no second future need follow the request's bytes. */
    private static final class Reply<R> extends GuardedFuture<R> implements ChannelWriter.RefusalsOnly {}

    Call(Q request, @Nullable Duration timeout) {
        this.request = request;
        this.timeout = timeout;
    }

    /** Ends its deadline, and returns whether it had one. */
    boolean stopWaiting() {
        boolean waited = timer != null || batch != null;
        if (timer != null) {
            timer.cancel();
        }
        timer = null;
        batch = null;
        return waited;
    }
}
