package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Sends a streamed body, as fast as the channel takes it. It belongs to the channel's loop. */
final class BodySender {
    private static final Part.Framing CHUNK_END = new Part.Framing(Bytes.of("\r\n"));

    private final Channel<Part> channel;
    private final BodyStream stream;
    private final boolean chunked;
    private final Runnable onReady;
    private @Nullable CompletableFuture<@Nullable Bytes> next;
    private long sentBytes;

    /** {@code onReady} runs on the loop when {@link #send} can go on for another reason than room in the channel. */
    BodySender(Channel<Part> channel, BodyStream stream, boolean chunked, Runnable onReady) {
        this.channel = channel;
        this.stream = stream;
        this.chunked = chunked;
        this.onReady = onReady;
    }

    /**
     * Sends what there is, and returns whether that was all.
     *
     * @throws CompletionException if the stream has failed
     */
    boolean send() {
        while (channel.isWritable()) {
            if (next == null) {
                next = stream.next();
                if (!next.isDone()) {
                    next.whenComplete((_, _) -> Futures.onLoop(channel, onReady));
                }
            }
            if (!next.isDone()) {
                return false;
            }
            Bytes piece = next.join();
            next = null;
            if (piece == null) {
                if (sentBytes < stream.length()) {
                    throw new CompletionException(new IllegalStateException("only " + sentBytes + " of the body's "
                            + stream.length() + " bytes were left to send; a stream can be read only once"));
                }
                if (chunked) {
                    channel.write(new Part.End(stream.trailers()));
                }
                return true;
            }
            write(piece);
        }
        return false;
    }

    long sentBytes() {
        return sentBytes;
    }

    long heldBytes() {
        return stream.queuedBytes();
    }

    void cancel() {
        stream.cancel();
    }

    private void write(Bytes piece) {
        sentBytes += piece.size();
        if (chunked) {
            channel.write(new Part.Framing(Bytes.of(Integer.toHexString(piece.size()) + "\r\n")));
        }
        channel.write(new Part.Piece(piece));
        if (chunked) {
            channel.write(CHUNK_END);
        }
    }
}
