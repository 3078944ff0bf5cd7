package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodyViews;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Flows;
import io.gyre.http.internal.message.Futures;
import io.gyre.spi.loop.GuardedFuture;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A body that comes a piece at a time, for one reader. Its source runs only a little ahead of that, so a slow reader
 * slows the peer. Read it to the end, give it to a request or a response to send, or cancel it. Any thread may call it.
 */
public final class BodyStream {
    final BodyPipe pipe;

    BodyStream(BodyPipe pipe) {
        this.pipe = pipe;
    }

    /** A body of unknown length from a publisher, which is subscribed to at once. It is asked for pieces as there is room. */
    public static BodyStream from(Flow.Publisher<Bytes> publisher) {
        return from(publisher, new BodyWriter());
    }

    /** As {@link #from(Flow.Publisher)}, for a body of exactly this length. */
    public static BodyStream from(Flow.Publisher<Bytes> publisher, long length) {
        return from(publisher, new BodyWriter(length));
    }

    private static BodyStream from(Flow.Publisher<Bytes> publisher, BodyWriter writer) {
        publisher.subscribe(new Flows.Collecting(writer.stream().pipe));
        return writer.stream();
    }

    /** The rest, for one subscriber, which is called on whichever thread has a piece. Cancelling cancels the body. */
    public Flow.Publisher<Bytes> publisher() {
        return Flows.publish(pipe);
    }

    /** The number of bytes in all, or -1 if that is not known ahead. */
    public long length() {
        return pipe.length();
    }

    /**
     * The next piece, which is never empty; or null at the end. If the body is cut short the future fails, so null means
     * that it was whole.
     *
     * @throws IllegalStateException if the last call's future is still pending
     */
    public CompletableFuture<@Nullable Bytes> next() {
        return pipe.next();
    }

    /** Gives each piece to an action, on whichever thread has it, and completes at the end. A failure cancels the rest. */
    public CompletableFuture<@Nullable Void> forEach(Consumer<Bytes> action) {
        CompletableFuture<@Nullable Void> done = new GuardedFuture<>();
        done.whenComplete((_, thrown) -> {
            if (thrown != null) {
                cancel();
            }
        });
        consume(next(), action, done);
        return done;
    }

    /** The rest in one piece. If that is longer than the limit, the future fails with an {@link HttpException} of 413. */
    public CompletableFuture<Bytes> collect(int maxBytes) {
        var whole = new Collector(maxBytes);
        pipe.noteGathered(0);
        return forEach(piece -> {
                    whole.add(piece);
                    pipe.noteGathered(whole.capacity());
                })
                .whenComplete((_, _) -> pipe.noteGathered(0))
                .thenApply(_ -> whole.bytes());
    }

    /** The rest, for code that may block. Closing it early cancels the body. */
    public InputStream inputStream() {
        return new BodyViews.In(this);
    }

    /** The fields that followed the body; none until it has been read to its end. */
    public Headers trailers() {
        return pipe.trailers();
    }

    /** Gives up the rest. The source's writes fail from now on. */
    public void cancel() {
        pipe.cancel();
    }

    private void consume(
            CompletableFuture<@Nullable Bytes> first, Consumer<Bytes> action, CompletableFuture<@Nullable Void> done) {
        try {
            for (var next = first; !done.isDone(); next = next()) {
                if (!next.isDone()) {
                    var pending = next;
                    pending.whenComplete((_, _) -> consume(pending, action, done));
                    return;
                }
                Bytes piece = next.join();
                if (piece == null) {
                    done.complete(null);
                } else {
                    action.accept(piece);
                }
            }
        } catch (Throwable thrown) {
            done.completeExceptionally(Futures.causeOf(thrown));
        }
    }
}
