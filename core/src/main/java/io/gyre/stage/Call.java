package io.gyre.stage;

import io.gyre.loop.Timer;
import io.gyre.spi.loop.GuardedFuture;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A request of type {@code Q} that waits for a reply of type {@code R}. A {@link Caller} makes and writes these. */
public final class Call<Q, R> {
    final Q request;

    /** Null for the stage's own. */
    final @Nullable Duration timeout;

    final GuardedFuture<R> reply = new GuardedFuture<>();

    // Only the channel's loop touches these.
    boolean expired;

    @Nullable
    Timer timer;

    Call(Q request, @Nullable Duration timeout) {
        this.request = request;
        this.timeout = timeout;
    }
}
