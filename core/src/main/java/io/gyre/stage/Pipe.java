package io.gyre.stage;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Joins two channels, so that each sends what the other receives. Each is read only as fast as the other's peer takes it.
 * An EOF is passed on, and the other direction goes on. A failure is passed on as a reset, after the bytes that came
 * before it. A graceful shutdown lets pipes run until its deadline. Any thread may call the methods.
 *
 * <p>The channels may be on different loops. On one loop, large reads are sent on without being copied.
 */
public final class Pipe {
    private Pipe() {}

    /** An initializer for a connection that is to be joined later, as in {@code bootstrap.pipeline(Pipe::waiting)}. */
    public static Ready<Payload> waiting(ChannelPipeline<Buffer, Payload> pipeline) {
        return pipeline.handle(new End());
    }

    /** A handler that joins its channel to the given one, when that has connected. If that fails, it aborts its own. */
    public static ChannelHandler<Buffer, Payload> to(CompletableFuture<? extends Channel<?>> connecting) {
        return new End() {
            @Override
            public void onOpen(Channel<Payload> channel) {
                channel.pauseReading();
                connecting.whenComplete((other, failure) -> {
                    if (failure == null) {
                        join(channel, other);
                    } else {
                        channel.abort(CloseReason.of(Kind.CONNECTION_LOST, failure));
                    }
                });
            }

            @Override
            public void onClose(Channel<Payload> channel, CloseReason reason) {
                connecting.cancel(false);
            }
        };
    }

    /**
     * Replaces both channels' handlers, as {@link Channel#upgrade} does and under its rules: each must be in one of its
     * callbacks or have been paused in one, as a {@link #waiting} one is. Unread input is passed on.
     *
     * @return completes when both connections have closed
     */
    public static CompletableFuture<@Nullable Void> join(Channel<?> one, Channel<?> other) {
        if (one.connection() == other.connection()) {
            throw new IllegalArgumentException("a channel cannot be joined to itself");
        }
        var first = new End();
        var second = new End();
        Channel<Payload> firstChannel = one.upgrade(p -> p.handle(first));
        Channel<Payload> secondChannel;
        try {
            secondChannel = other.upgrade(p -> p.handle(second));
        } catch (RuntimeException e) {
            one.abort(CloseReason.of(Kind.ERROR, e));
            throw e;
        }
        first.opened.runAfterBoth(second.opened, () -> {
            first.other = secondChannel;
            second.other = firstChannel;
            firstChannel.resumeReading();
            secondChannel.resumeReading();
        });
        return carryEnd(firstChannel, secondChannel).thenCombine(carryEnd(secondChannel, firstChannel), (_, _) -> null);
    }

    private static CompletableFuture<?> carryEnd(Channel<?> from, Channel<?> to) {
        return from.connection().closed().thenAccept(reason -> {
            if (reason.isOrderly()) {
                to.close();
            } else {
                var failure = new CloseReason(
                        Kind.ABORTED, "the other end of the pipe failed: " + reason, reason.cause(), false);
                to.drained().whenComplete((_, _) -> to.abort(failure));
            }
        });
    }

    /** Reads nothing until it has been told where to write. */
    private static class End implements ChannelHandler<Buffer, Payload> {
        final CompletableFuture<@Nullable Void> opened = new CompletableFuture<>();
        volatile @Nullable Channel<Payload> other;

        @Override
        public void onOpen(Channel<Payload> channel) {
            channel.pauseReading();
            opened.complete(null);
        }

        @Override
        public void onRead(Channel<Payload> channel, Buffer bytes) {
            Channel<Payload> to = Objects.requireNonNull(other);
            to.write(bytes);
            if (!to.isWritable()) {
                channel.pauseReading();
                // On another loop, the resume may have come before the pause.
                if (to.isWritable()) {
                    channel.resumeReading();
                }
            }
        }

        @Override
        public void onWritable(Channel<Payload> channel) {
            Channel<Payload> from = other;
            if (from != null) {
                from.resumeReading();
            }
        }

        @Override
        public void onEof(Channel<Payload> channel) {
            Objects.requireNonNull(other).shutdownOutput();
        }

        /** Closing now would pass a cut stream off as a whole one. */
        @Override
        public void onDrain(Channel<Payload> channel) {}
    }
}
