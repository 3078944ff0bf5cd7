package io.gyre.client;

import io.gyre.channel.Channel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The sole use of one of a {@link ChannelPool}'s channels, until it is closed. Any thread may call it. */
public final class Lease<O> implements AutoCloseable {
    private final ChannelPool<O> pool;
    private final Channel<O> channel;
    private final AtomicBoolean over = new AtomicBoolean();

    Lease(ChannelPool<O> pool, Channel<O> channel) {
        this.pool = pool;
        this.channel = channel;
    }

    /**
     * The channel, which must not be used after the lease is closed.
     *
     * @throws IllegalStateException if it has been
     */
    public Channel<O> channel() {
        if (over.get()) {
            throw new IllegalStateException("this lease is closed, and its channel may be somebody else's by now");
        }
        return channel;
    }

    /** Aborts the channel and ends the lease: for when a reply is overdue, or the protocol's state is unknown. */
    public void discard() {
        if (!over.getAndSet(true)) {
            channel.abort();
        }
    }

    /** Gives the channel back. Further calls do nothing. */
    @Override
    public void close() {
        if (!over.getAndSet(true)) {
            pool.offer(channel);
        }
    }

    /** Runs an exchange, and ends the lease before the result is known, so that its callbacks can have the channel. */
    <T extends @Nullable Object> void runFor(
            CompletableFuture<T> result, Function<Channel<O>, ? extends CompletionStage<T>> exchange) {
        result.whenComplete((_, _) -> discard());
        CompletableFuture.completedFuture(channel).thenCompose(exchange).whenComplete((value, failure) -> {
            if (failure == null) {
                close();
                result.complete(value);
            } else {
                discard();
                Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
                result.completeExceptionally(cause != null ? cause : failure);
            }
        });
    }
}
