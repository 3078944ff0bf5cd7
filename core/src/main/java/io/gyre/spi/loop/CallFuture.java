package io.gyre.spi.loop;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The future of a client's call. Cancelling one that is derived from it gives the call up too; otherwise a response or a lease
 * would come with nobody left to let go of it.
 */
public final class CallFuture<T extends @Nullable Object> extends GuardedFuture<T> {
    private final Future<?> call;

    public CallFuture() {
        call = this;
    }

    private CallFuture(Future<?> call) {
        this.call = call;
    }

    @Override
    public boolean cancel(boolean mayInterrupt) {
        boolean cancelled = super.cancel(mayInterrupt);
        if (cancelled && call != this) {
            call.cancel(mayInterrupt);
        }
        return cancelled;
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new CallFuture<>(call);
    }

    /** A copy is for sharing, so cancelling it does not reach the call. */
    @Override
    public CompletableFuture<T> copy() {
        var copy = new GuardedFuture<T>();
        whenComplete((value, failure) -> {
            var _ = failure == null ? copy.complete(value) : copy.completeExceptionally(failure);
        });
        return copy;
    }
}
