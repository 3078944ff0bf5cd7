package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.client.ChannelPool;
import io.gyre.client.Reconnecting;
import io.gyre.internal.pipeline.Layer;
import io.gyre.spi.loop.Checks;
import java.net.ConnectException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes calls over a pipeline that ends with {@link Calls}. Any number of threads may share one. */
public final class Caller<Q, R> implements AutoCloseable {
    private final Function<Call<Q, R>, CompletableFuture<R>> starter;
    private final Runnable closer;

    /** Calls on one channel. */
    public Caller(Channel<Call<Q, R>> channel) {
        starter = call -> start(call, channel);
        closer = channel::close;
    }

    /** Calls on whichever connection a client has. While it has none, calls fail at once, unsent. */
    public Caller(Reconnecting<Call<Q, R>> client) {
        starter = call -> replyTo(call, client.send(call));
        closer = client::close;
    }

    /**
     * Gives each call a channel to itself, as {@link ChannelPool#use} does. A call can also fail as
     * {@link ChannelPool#acquire} does, and its timeout begins when it has a channel.
     */
    public Caller(ChannelPool<Call<Q, R>> pool) {
        starter = call -> pool.use(channel -> start(call, channel));
        closer = pool::close;
    }

    /**
     * Sends a request. The future completes exactly once: with the reply, or with a {@link TimeoutException}, a
     * {@link RejectedExecutionException} if too many calls are in flight, a {@link ChannelClosedException}, a
     * {@link ConnectException} if there was no connection to send it on, or what the encoder threw. Callbacks on it may
     * run on the channel's loop. A request is never sent twice.
     */
    public CompletableFuture<R> call(Q request) {
        return starter.apply(new Call<>(Objects.requireNonNull(request, "request"), null));
    }

    /** As {@link #call(Object)}, with a timeout of its own. */
    public CompletableFuture<R> call(Q request, Duration timeout) {
        Checks.positiveNanos("timeout", timeout);
        return starter.apply(new Call<>(Objects.requireNonNull(request, "request"), timeout));
    }

    /** Closes the channel, client or pool. Calls in flight fail, except those that have a pool's channel. */
    @Override
    public void close() {
        closer.run();
    }

    @SuppressWarnings("unchecked") // the writer only ever fails it
    private static <Q, R> CompletableFuture<R> start(Call<Q, R> call, Channel<Call<Q, R>> channel) {
        if (!(channel instanceof Calls)) {
            // Another stage may keep the call back, or drop it.
            return replyTo(call, channel.send(call));
        }
        Layer<?, Call<Q, R>> layer = Layer.of(channel);
        layer.core().writer().write(layer, call, (CompletableFuture<@Nullable Void>) call.reply);
        return call.reply;
    }

    private static <R> CompletableFuture<R> replyTo(Call<?, R> call, CompletableFuture<@Nullable Void> sent) {
        sent.whenComplete((_, failure) -> {
            if (failure != null) {
                call.reply.completeExceptionally(failure);
            }
        });
        return call.reply;
    }
}
