package io.gyre.spi.loop;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The future of a client's call. Cancelling one that is derived from it gives the call up too; otherwise a response or a lease
 * would come with nobody left to let go of it.
 */
public final class CallFuture<T extends @Nullable Object> extends GuardedFuture<T> {
    private final Future<?> call;
    private volatile @Nullable Consumer<Throwable> onFailure;

    public CallFuture() {
        call = this;
    }

    private CallFuture(Future<?> call) {
        this.call = call;
    }

    /**
     * Has an action get the cause if this is cancelled or fails, in place of any earlier one. It costs far less than a dependent
     * future. If another thread fails this meanwhile, the action may run twice.
     */
    public void onFailure(Consumer<Throwable> action) {
        onFailure = action;
        if (isDone()) {
            conclude(action);
        }
    }

    /** The call has come to this step, which is no longer wanted if the call fails. */
    public void waitsFor(Future<?> step) {
        onFailure(_ -> step.cancel(false));
    }

    private void conclude(@Nullable Consumer<Throwable> action) {
        if (action != null) {
            onFailure = null;
            if (isCompletedExceptionally()) {
                action.accept(isCancelled() ? new CancellationException("the call was given up") : exceptionNow());
            }
        }
    }

    @Override
    public boolean complete(T value) {
        boolean first = super.complete(value);
        conclude(onFailure);
        return first;
    }

    @Override
    public boolean completeExceptionally(Throwable cause) {
        boolean first = super.completeExceptionally(cause);
        conclude(onFailure);
        return first;
    }

    @Override
    public boolean cancel(boolean mayInterrupt) {
        boolean cancelled = super.cancel(mayInterrupt);
        conclude(onFailure);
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
