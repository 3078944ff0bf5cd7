package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.spi.loop.GuardedFuture;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A body that comes a piece at a time, for one reader. Its source runs only about 64 KiB ahead of that, so a slow
 * reader slows the peer. Read it to the end, give it to a request or a response to send, or cancel it. Any thread may
 * call it.
 */
public final class BodyStream {
    static final int AHEAD_BYTES = 64 * 1024;

    /** What a queued piece is taken to need on the heap, beyond its bytes. */
    private static final int PIECE_OVERHEAD_BYTES = 64;

    private static final CompletableFuture<@Nullable Void> ROOM = CompletableFuture.completedFuture(null);

    private final long length;

    // Guarded by the queue. Futures are completed outside the lock.
    private final ArrayDeque<Bytes> pieces = new ArrayDeque<>(2);
    private long queuedBytes;
    private long writtenBytes;
    private @Nullable CompletableFuture<@Nullable Bytes> reader;
    private @Nullable CompletableFuture<@Nullable Void> writer;
    private @Nullable Runnable onFirstRead;
    private @Nullable Runnable onCancel;
    private @Nullable Headers trailers;
    private @Nullable Throwable failure;
    private boolean begun;
    private int claims;

    /** Set a moment before the failure is. Pieces have been dropped, so neither another nor a clean end may follow. */
    private boolean cancelled;

    BodyStream(long length, @Nullable Runnable onFirstRead) {
        this.length = length;
        this.onFirstRead = onFirstRead;
    }

    /** The number of bytes in all, or -1 if that is not known ahead. */
    public long length() {
        return length;
    }

    /**
     * The next piece, which is never empty; or null at the end. If the body is cut short the future fails, so null
     * means that it was whole.
     *
     * @throws IllegalStateException if the last call's future is still pending
     */
    public CompletableFuture<@Nullable Bytes> next() {
        CompletableFuture<@Nullable Bytes> result = new GuardedFuture<>();
        CompletableFuture<@Nullable Void> room = null;
        Runnable first;
        synchronized (pieces) {
            if (reader != null && !reader.isDone()) {
                throw new IllegalStateException("a body has one reader, who must wait for each piece");
            }
            begun = true;
            first = onFirstRead;
            onFirstRead = null;
            Bytes piece = pieces.poll();
            if (piece != null) {
                queuedBytes -= weight(piece);
                room = queuedBytes <= AHEAD_BYTES / 2 ? takeWriter() : null;
                result.complete(piece);
            } else if (failure != null) {
                result.completeExceptionally(failure);
            } else if (trailers != null) {
                result.complete(null);
            } else {
                reader = result;
            }
        }
        if (first != null) {
            first.run();
        }
        if (room != null) {
            room.complete(null);
        }
        return result;
    }

    /**
     * Gives each piece to an action, on whichever thread has it, and completes at the end. A failure cancels the rest.
     */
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

    /**
     * The rest in one piece. If that is longer than the limit, the future fails with an {@link HttpException} of 413.
     */
    public CompletableFuture<Bytes> collect(int maxBytes) {
        var whole = new Collector(maxBytes);
        return forEach(whole::add).thenApply(_ -> whole.bytes());
    }

    /** The rest, for code that may block. Closing it early cancels the body. */
    public InputStream inputStream() {
        return new BodyViews.In(this);
    }

    /** The fields that followed the body; none until it has been read to its end. */
    public Headers trailers() {
        synchronized (pieces) {
            return trailers == null || !pieces.isEmpty() ? Headers.NONE : trailers;
        }
    }

    /** Gives up the rest. The source's writes fail from now on. */
    public void cancel() {
        synchronized (pieces) {
            if (trailers != null && pieces.isEmpty()) {
                return;
            }
            cancelled |= failure == null;
            pieces.clear();
            trailers = null;
        }
        if (fail(BodyStream::cancellation) && onCancel != null) {
            onCancel.run();
        }
    }

    /** For the source, before anyone else has the stream. */
    void onCancel(Runnable action) {
        onCancel = action;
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

    CompletableFuture<@Nullable Void> write(Bytes piece, int aheadBytes) {
        CompletableFuture<@Nullable Bytes> waiting;
        synchronized (pieces) {
            if (failure != null || cancelled) {
                return CompletableFuture.failedFuture(failure != null ? failure : cancellation());
            }
            if (trailers != null || (length >= 0 && writtenBytes + piece.size() > length)) {
                throw new IllegalStateException(
                        trailers != null
                                ? "the body has been finished"
                                : "the body is longer than its length of " + length);
            }
            writtenBytes += piece.size();
            waiting = piece.isEmpty() ? null : takeReader();
            if (waiting == null && !piece.isEmpty()) {
                pieces.add(piece);
                queuedBytes += weight(piece);
            }
            if (queuedBytes > aheadBytes) {
                writer = writer != null ? writer : new GuardedFuture<@Nullable Void>();
                return writer.copy();
            }
        }
        if (waiting != null && !waiting.complete(piece)) {
            // The reader gave up on this piece, and later ones must not follow a gap.
            cancel();
        }
        return ROOM;
    }

    void finish(Headers last) {
        boolean whole;
        CompletableFuture<@Nullable Bytes> waiting;
        synchronized (pieces) {
            if (failure != null || trailers != null || cancelled) {
                return;
            }
            whole = length < 0 || writtenBytes == length;
            trailers = whole ? last : null;
            waiting = whole ? takeReader() : null;
        }
        if (waiting != null) {
            waiting.complete(null);
        } else if (!whole && fail(() -> new IllegalStateException("the body ended before its length of " + length))) {
            throw new IllegalStateException("the body ended before its length of " + length);
        }
    }

    void fail(Throwable cause) {
        fail(() -> cause);
    }

    /** Returns false if the body had already ended. What was written before can still be read. */
    private boolean fail(Supplier<Throwable> causes) {
        CompletableFuture<@Nullable Bytes> waiting;
        CompletableFuture<@Nullable Void> room;
        Throwable cause;
        synchronized (pieces) {
            if (failure != null || trailers != null) {
                return false;
            }
            cause = causes.get();
            failure = cause;
            waiting = takeReader();
            room = takeWriter();
        }
        if (room != null) {
            room.completeExceptionally(cause);
        }
        if (waiting != null) {
            waiting.completeExceptionally(cause);
        }
        return true;
    }

    long queuedBytes() {
        synchronized (pieces) {
            return pieces.isEmpty() ? 0 : queuedBytes;
        }
    }

    /** Counts the requests that it has been given to, and returns this one's number. */
    int claim() {
        synchronized (pieces) {
            return ++claims;
        }
    }

    /** Cancels it, unless it is being read, or a later request has it. */
    void cancelUnlessReclaimed(int claim) {
        synchronized (pieces) {
            if (begun || claims != claim) {
                return;
            }
        }
        cancel();
    }

    boolean hasBegun() {
        synchronized (pieces) {
            return begun;
        }
    }

    /** Whether its source has failed. */
    boolean hasFailed() {
        synchronized (pieces) {
            return failure != null && !cancelled;
        }
    }

    private @Nullable CompletableFuture<@Nullable Bytes> takeReader() {
        var taken = reader;
        reader = null;
        return taken == null || taken.isDone() ? null : taken;
    }

    private @Nullable CompletableFuture<@Nullable Void> takeWriter() {
        var taken = writer;
        writer = null;
        return taken;
    }

    private static IOException cancellation() {
        return new IOException("the body was cancelled");
    }

    private static long weight(Bytes piece) {
        return (long) piece.size() + PIECE_OVERHEAD_BYTES;
    }
}
