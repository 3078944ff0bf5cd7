package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.client.Reconnecting;
import io.gyre.reactor.Checks;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes calls over a pipeline that ends with {@link Calls}. Any number of threads may share one. */
public final class Caller<Q, R> implements AutoCloseable {
    private final Function<Call<Q, R>, CompletableFuture<@Nullable Void>> sender;
    private final Runnable closer;

    /** Calls on one channel. */
    public Caller(Channel<Call<Q, R>> channel) {
        sender = channel::send;
        closer = channel::close;
    }

    /** Calls on whichever connection a client has. While it has none, calls fail at once. */
    public Caller(Reconnecting<Call<Q, R>> client) {
        sender = client::send;
        closer = client::close;
    }

    /**
     * Sends a request. The future completes exactly once: with the reply, or with a {@link TimeoutException}, a
     * {@link RejectedExecutionException} if too many calls are in flight, a {@link ChannelClosedException}, or what the
     * encoder threw. Callbacks on it may run on the channel's loop. A request is never sent twice.
     */
    public CompletableFuture<R> call(Q request) {
        return start(new Call<>(Objects.requireNonNull(request, "request"), null));
    }

    /** As {@link #call(Object)}, with a timeout of its own. */
    public CompletableFuture<R> call(Q request, Duration timeout) {
        Checks.positiveNanos("timeout", timeout);
        return start(new Call<>(Objects.requireNonNull(request, "request"), timeout));
    }

    /** Closes the channel or the client, which fails the calls that are in flight. */
    @Override
    public void close() {
        closer.run();
    }

    private CompletableFuture<R> start(Call<Q, R> call) {
        sender.apply(call).whenComplete((_, failure) -> {
            if (failure != null) {
                call.reply.completeExceptionally(failure);
            }
        });
        return call.reply;
    }
}
