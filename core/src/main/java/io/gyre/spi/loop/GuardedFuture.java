package io.gyre.spi.loop;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.spi.transport.Transport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** A future that throws rather than make a loop's thread wait. So do the futures that are derived from it. */
public class GuardedFuture<T extends @Nullable Object> extends CompletableFuture<T> {
    /** One that has completed. */
    public static <T> GuardedFuture<T> of(T value) {
        var done = new GuardedFuture<T>();
        done.complete(value);
        return done;
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        LoopThread.beforeWaitingFor(this, Transport.FOREVER);
        return super.get();
    }

    @Override
    public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        return super.get(LoopThread.beforeWaitingFor(this, unit.toNanos(timeout)), NANOSECONDS);
    }

    @Override
    public T join() {
        LoopThread.beforeWaitingFor(this, Transport.FOREVER);
        return super.join();
    }

    @Override
    public <U extends @Nullable Object> CompletableFuture<U> newIncompleteFuture() {
        return new GuardedFuture<>();
    }
}
