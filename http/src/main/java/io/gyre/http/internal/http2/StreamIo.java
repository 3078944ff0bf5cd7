package io.gyre.http.internal.http2;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Connection;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.loop.EventLoop;
import io.gyre.spi.stream.Carrier;
import io.gyre.spi.stream.ChannelIo;
import io.gyre.spi.stream.SegmentQueue;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A stream's two bodies as a channel's bytes. It belongs to the loop of the connection that carries the stream. */
final class StreamIo implements ChannelIo {
    private static final int PIECE_BYTES = 32 * 1024;

    private final Connection carrier;
    private final BodyPipe in;
    private final BodyPipe out;
    private final Runnable reset;

    @SuppressWarnings("NullAway.Init") // set when it is attached
    private Events events;

    private @Nullable CompletableFuture<@Nullable Bytes> next;
    private Bytes unread = Bytes.EMPTY;
    private boolean reading;
    private boolean inputEnded;
    private boolean blocked;
    private boolean detached;

    StreamIo(Connection carrier, BodyPipe in, BodyPipe out, Runnable reset) {
        this.carrier = carrier;
        this.in = in;
        this.out = out;
        this.reset = reset;
        out.onCancel(() -> soon(() -> events.onSendFailed(new IOException("the stream was reset"))));
    }

    @Override
    public SocketAddress localAddress() {
        return carrier.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return carrier.remoteAddress();
    }

    @Override
    public void attach(EventLoop loop, Events channel) {
        events = channel;
    }

    @Override
    public void resumeReading() {
        reading = true;
        soon(this::deliver);
    }

    @Override
    public void poll() {
        soon(this::deliver);
    }

    private void deliver() {
        while (reading && !detached && !inputEnded && (!unread.isEmpty() || fetch())) {
            int count = Math.min(events.onReadable(), unread.size());
            reading = count > 0;
            if (reading) {
                ByteBuffer memory = unread.asByteBuffer();
                unread = count == unread.size() ? Bytes.EMPTY : unread.slice(count, unread.size());
                events.onReceived(memory, 0, count);
            }
        }
    }

    /** Returns whether there is more to deliver. */
    private boolean fetch() {
        if (next == null) {
            next = in.next();
            if (!next.isDone()) {
                next.whenComplete((_, _) -> soon(this::deliver));
            }
        }
        if (!next.isDone()) {
            return false;
        }
        Throwable failure = next.state() == Future.State.FAILED ? next.exceptionNow() : null;
        Bytes piece = failure == null ? next.join() : null;
        next = null;
        if (piece == null) {
            inputEnded = true;
            events.onEndOfInput(failure == null ? null : new IOException(failure.getMessage(), failure));
            return false;
        }
        unread = piece;
        return true;
    }

    @Override
    public void send(SegmentQueue queue) {
        try {
            while (!blocked && queue.size() > 0) {
                if (!queue.isReady()) {
                    events.onSendable();
                    return;
                }
                Bytes piece = queue.front(PIECE_BYTES);
                CompletableFuture<@Nullable Void> room = out.write(piece, BodyPipe.AHEAD_BYTES);
                blocked = room.state() != Future.State.SUCCESS;
                if (blocked) {
                    room.thenRun(() -> soon(() -> {
                        blocked = false;
                        events.onSendable();
                    }));
                }
                events.onSent(room.isCompletedExceptionally() ? 0 : piece.size(), false);
            }
            if (queue.size() > 0) {
                events.onSent(0, true);
            }
        } catch (FileSystemException e) {
            events.onSendFailed(e);
        }
    }

    @Override
    public void shutdownOutput() {
        out.finish(Headers.NONE);
    }

    @Override
    public long undeliveredBytes() {
        return out.queuedBytes();
    }

    @Override
    public boolean detach(boolean closing) {
        detached = true;
        return true;
    }

    @Override
    public void close(boolean resets) {
        detached = true;
        if (resets) {
            reset.run();
        } else {
            out.finish(Headers.NONE);
        }
        in.cancel();
    }

    /** Events must not come from inside a callback of either channel. */
    private void soon(Runnable event) {
        Carrier.of(carrier).post(() -> {
            if (!detached) {
                event.run();
            }
        });
    }
}
