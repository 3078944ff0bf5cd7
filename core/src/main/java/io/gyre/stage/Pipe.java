package io.gyre.stage;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Connection;
import io.gyre.channel.Stage;
import io.gyre.internal.log.Log;
import io.gyre.spi.stream.Relay;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Joins two channels, so that each sends what the other receives. Each is read only as fast as the other's peer takes
 * it. An EOF is passed on, and the other direction goes on. Any other end is passed on as a reset, once the kernel has
 * the bytes that came before it. A graceful shutdown lets pipes run until its deadline. Any thread may call the
 * methods.
 *
 * <p>The channels may be on different loops. On one loop, large reads are sent on without being copied, and
 * by the native transports without entering the process.
 */
public final class Pipe {
    private Pipe() {}

    /** An initializer for a connection that is to be joined later, as in {@code bootstrap.pipeline(Pipe::waiting)}. */
    public static Ready<Payload> waiting(ChannelPipeline<Buffer, Payload> pipeline) {
        return pipeline.handle(new End());
    }

    /**
     * A handler that joins its channel to a {@link #waiting} one, when that has connected. The stages below it stay, so
     * an {@link Idle} one there gives the pipe a timeout. If connecting fails, it logs that and aborts its channel. If
     * that closes first, it cancels the future, so pass the one that {@code connect} returned: cancelling one that is
     * derived from it would leave the connection open.
     */
    public static ChannelHandler<Buffer, Payload> to(CompletableFuture<Channel<Payload>> connecting) {
        return to(connecting, Bytes.EMPTY);
    }

    /** As {@link #to(CompletableFuture)}, and the new connection is first sent a preface, such as a PROXY header. */
    public static ChannelHandler<Buffer, Payload> to(CompletableFuture<Channel<Payload>> connecting, Bytes preface) {
        Objects.requireNonNull(connecting, "connecting");
        Objects.requireNonNull(preface, "preface");
        return new End() {
            @Override
            public void onOpen(Channel<Payload> channel) {
                channel.pauseReading();
                connecting.whenComplete((other, failure) -> {
                    if (failure != null) {
                        if (channel.isOpen()) {
                            Log.warn("Cannot pipe " + channel.connection() + ": " + failure, null);
                        }
                        channel.abort(CloseReason.of(Kind.CONNECTION_LOST, failure));
                        return;
                    }
                    try {
                        other.write(preface);
                        opened.complete(null);
                        join(channel, () -> channel, this, other);
                    } catch (RuntimeException e) {
                        Log.warn("Cannot pipe " + channel.connection(), e);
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
     * @throws IllegalStateException if either cannot be upgraded; both are then aborted
     */
    public static CompletableFuture<@Nullable Void> join(Channel<?> one, Channel<?> other) {
        var first = new End();
        return join(one, () -> one.upgrade(p -> p.handle(first)), first, other);
    }

    /** As {@link #join(Channel, Channel)}, and ends the pipe when nothing has passed either way for the given time. */
    public static CompletableFuture<@Nullable Void> join(Channel<?> one, Channel<?> other, Duration idleTimeout) {
        Stage<Buffer, Payload, Buffer, Payload> idle = Idle.ALL.closeAfter(idleTimeout);
        var first = new End();
        return join(one, () -> one.upgrade(p -> p.add(idle).handle(first)), first, other);
    }

    /** {@code install} makes {@code first} the handler of {@code one}. */
    private static CompletableFuture<@Nullable Void> join(
            Channel<?> one, Supplier<Channel<Payload>> install, End first, Channel<?> other) {
        if (one.connection() == other.connection()) {
            throw new IllegalArgumentException("a channel cannot be joined to itself");
        }
        var second = new End();
        Channel<Payload> firstChannel;
        Channel<Payload> secondChannel;
        try {
            firstChannel = install.get();
            secondChannel = other.upgrade(p -> p.handle(second));
        } catch (RuntimeException e) {
            one.abort(CloseReason.of(Kind.ERROR, e));
            other.abort(CloseReason.of(Kind.ERROR, e));
            throw e;
        }
        first.other = secondChannel;
        second.other = firstChannel;
        first.opened.runAfterBoth(second.opened, () -> {
            firstChannel.resumeReading();
            secondChannel.resumeReading();
        });
        return carryEnd(firstChannel, secondChannel).thenCombine(carryEnd(secondChannel, firstChannel), (_, _) -> null);
    }

    private static CompletableFuture<?> carryEnd(Channel<?> from, Channel<?> to) {
        return from.connection().closed().thenAccept(reason -> {
            // Any other close has dropped input that the peer was still free to send.
            if (reason.kind() == Kind.PEER_CLOSED && !reason.unsent()) {
                to.close();
            } else {
                var failure = new CloseReason(
                        Kind.ABORTED, "the other end of the pipe ended early: " + reason, reason.cause(), false);
                // Its peer may read nothing until it has finished writing.
                to.resumeReading();
                to.drained().whenComplete((_, _) -> to.abort(failure));
            }
        });
    }

    /** Pauses when it opens, and is resumed only once it has been told where to write. */
    private static class End implements ChannelHandler<Buffer, Payload>, Relay {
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
            if (to.write(bytes) && !to.isWritable()) {
                channel.pauseReading();
                // A lost connection never has room again, and waits for its own input to be taken before it closes.
                to.drained().exceptionally(_ -> {
                    channel.resumeReading();
                    return null;
                });
                // On another loop, the resume may have come before the pause.
                if (to.isWritable() || !to.isOpen()) {
                    channel.resumeReading();
                }
            }
        }

        @Override
        public @Nullable Connection relayTarget() {
            Channel<Payload> to = other;
            return to == null ? null : to.connection();
        }

        @Override
        public long relayBytes() {
            return Long.MAX_VALUE;
        }

        @Override
        public void onRelayed(int count) {}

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

        /** The close that would follow sends EOF, although the other direction is not finished. */
        @Override
        public void onError(Channel<Payload> channel, Exception cause) throws Exception {
            channel.abort(cause instanceof BadInputException bad ? bad.reason() : CloseReason.of(Kind.ERROR, cause));
            throw cause;
        }

        /** Closing now would pass a cut stream off as a whole one. */
        @Override
        public void onDrain(Channel<Payload> channel) {}
    }
}
