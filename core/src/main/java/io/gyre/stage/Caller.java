package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.reactor.Checks;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;

/**
 * Makes calls on a channel whose pipeline ends with {@link Calls}. Any number of threads may share one.
 *
 * @param channel the channel
 */
public record Caller<Q, R>(Channel<Call<Q, R>> channel) implements AutoCloseable {
    /**
     * Sends a request. The future completes on the channel's loop, exactly once: with the reply, or with a
     * {@link TimeoutException}, a {@link RejectedExecutionException} if too many calls are in flight, a
     * {@link ChannelClosedException}, or what the encoder threw. A request is never sent twice.
     */
    public CompletableFuture<R> call(Q request) {
        return start(new Call<>(Objects.requireNonNull(request, "request"), null));
    }

    /** As {@link #call(Object)}, with a timeout of its own. */
    public CompletableFuture<R> call(Q request, Duration timeout) {
        Checks.positiveNanos("timeout", timeout);
        return start(new Call<>(Objects.requireNonNull(request, "request"), timeout));
    }

    /** Closes the channel, which fails the calls that are in flight. */
    @Override
    public void close() {
        channel.close();
    }

    private CompletableFuture<R> start(Call<Q, R> call) {
        channel.send(call).whenComplete((_, failure) -> {
            if (failure != null) {
                call.reply.completeExceptionally(failure);
            }
        });
        return call.reply;
    }
}
