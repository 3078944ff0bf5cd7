package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Connection;
import io.gyre.http.Headers;
import io.gyre.spi.stream.Carrier;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Sends a streamed body, as fast as its sink takes it. It belongs to the connection's loop. */
public final class BodySender {
    /** Where a version of HTTP frames the body. */
    public interface Sink {
        boolean isWritable();

        /** Whether the pieces go on the connection as they are. */
        default boolean isRaw() {
            return false;
        }

        void write(Bytes piece);

        void end(Headers trailers);
    }

    private final Sink sink;
    private final BodyPipe source;
    private final Runnable onReady;
    private @Nullable CompletableFuture<@Nullable Bytes> next;
    private long sentBytes;

    /** Any thread runs {@code onReady}, when {@link #send} can go on for another reason than room in the sink. */
    public BodySender(Sink sink, BodyPipe source, Connection connection, Runnable onReady) {
        source.sendBy(Carrier.of(connection).budget(), sink.isRaw() ? connection : null);
        this.sink = sink;
        this.source = source;
        this.onReady = onReady;
    }

    /**
     * Sends what there is, and returns whether that was all.
     *
     * @throws CompletionException if the stream has failed
     */
    public boolean send() {
        while (sink.isWritable()) {
            if (next == null) {
                next = source.next();
                if (!next.isDone()) {
                    next.whenComplete((_, _) -> onReady.run());
                }
            }
            if (!next.isDone()) {
                return false;
            }
            Bytes piece = next.join();
            next = null;
            if (piece == null) {
                if (sentBytes() < source.length()) {
                    throw new CompletionException(new IllegalStateException("only " + sentBytes() + " of the body's "
                            + source.length() + " bytes were left to send; a stream can be read only once"));
                }
                sink.end(source.trailers());
                return true;
            }
            sentBytes += piece.size();
            sink.write(piece);
        }
        return false;
    }

    public long sentBytes() {
        return sentBytes + source.relayedBytes();
    }

    public long heldBytes() {
        return source.queuedBytes();
    }

    /** What the source may queue while this waits, unless the source is charged for that itself. */
    public long upcomingBytes() {
        return source.isProduced() ? 0 : Math.max(heldBytes(), BodyPipe.AHEAD_BYTES);
    }

    public void cancel() {
        source.cancel();
    }
}
