package io.gyre.reactor;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future that throws rather than make a loop's thread wait. So do the futures that are derived from it. */
public final class GuardedFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    @Override
    public T get() throws InterruptedException, ExecutionException {
        LoopThread.refuseToWaitFor(this);
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        LoopThread.refuseToWaitFor(this);
        return super.get(timeout, unit);
    }

    @Override
    public T join() {
        LoopThread.refuseToWaitFor(this);
        return super.join();
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new GuardedFuture<>();
    }
}
