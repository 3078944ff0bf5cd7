package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodyViews;
import java.io.BufferedOutputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Produces a body a piece at a time. End it with {@link #finish} or {@link #fail}. Any thread may call it. */
public final class BodyWriter {
    private static final int FINISH_SECONDS = 3;

    private final BodyPipe pipe;

    /** Pending from the close of an output stream until the next call. */
    private volatile @Nullable CompletableFuture<@Nullable Void> resumed;

    /** For a body whose length is not known ahead, and that is sent in chunks. */
    public BodyWriter() {
        pipe = new BodyPipe(Body.UNKNOWN, null);
    }

    /** For a body of exactly this length. */
    public BodyWriter(long length) {
        if (length < 0) {
            throw new IllegalArgumentException("length must not be negative, but is " + length);
        }
        pipe = new BodyPipe(length, null);
    }

    /** What is written, to be the body of a request or a response. */
    public BodyStream stream() {
        return pipe.stream();
    }

    /**
     * Adds a piece. Wait for the future before adding much more: it completes when there is room, and fails if the body
     * is no longer wanted, as when the peer has gone.
     *
     * @throws IllegalStateException if the body has been finished, or would be longer than its length
     */
    public CompletableFuture<@Nullable Void> write(Bytes piece) {
        noteCall();
        return pipe.produce(piece);
    }

    /** As {@link #write(Bytes)}, for text in UTF-8. */
    public CompletableFuture<@Nullable Void> write(String text) {
        return write(Bytes.of(text));
    }

    /**
     * Ends the body.
     *
     * @throws IllegalStateException if it is shorter than its length; the body then fails
     */
    public void finish() {
        finish(Headers.NONE);
    }

    /** As {@link #finish()}, with fields to follow it. They are sent only if the body is chunked. */
    public void finish(Headers trailers) {
        noteCall();
        pipe.finish(Objects.requireNonNull(trailers, "trailers"));
    }

    /** Breaks the body off. The connection is reset, so that the peer does not take the body for whole. */
    public void fail(Throwable cause) {
        noteCall();
        pipe.fail(Objects.requireNonNull(cause, "cause"));
    }

    /**
     * For code that may block. Closing it only flushes, since try-with-resources also closes after an exception; call
     * {@link #finish} when all is written. If no other call follows the close within 3 seconds, that is logged and the body fails.
     */
    public OutputStream outputStream() {
        return new BufferedOutputStream(new BodyViews.Out(this, this::expectFinish), 16 * 1024);
    }

    private void expectFinish() {
        noteCall();
        if (pipe.hasEnded()) {
            return;
        }
        var mistake = new IllegalStateException(
                "a BodyWriter's output stream was closed, and neither finish() nor fail() followed");
        var pending = new CompletableFuture<@Nullable Void>();
        resumed = pending;
        pending.orTimeout(FINISH_SECONDS, TimeUnit.SECONDS).exceptionally(_ -> {
            if (!pipe.hasEnded()) {
                System.getLogger("io.gyre").log(System.Logger.Level.WARNING, "A body is broken off", mistake);
                pipe.fail(mistake);
            }
            return null;
        });
    }

    private void noteCall() {
        var pending = resumed;
        if (pending != null) {
            pending.complete(null);
        }
    }
}
