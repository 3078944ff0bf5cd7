package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Connection;
import io.gyre.http.BodyStream;
import io.gyre.http.Headers;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The queue between the source of a {@link BodyStream} and its reader. Any thread may call it. */
public final class BodyPipe {
    public static final int AHEAD_BYTES = 64 * 1024;

    /** What a queued piece is taken to need on the heap, beyond its bytes. */
    private static final int PIECE_OVERHEAD_BYTES = 64;

    private static final CompletableFuture<@Nullable Void> ROOM = CompletableFuture.completedFuture(null);

    private final long length;
    private final BodyStream stream = Messages.PARTS.streamOf(this);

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

    /** Whether its source is a user's code, which no channel is charged for. */
    private boolean produced;

    /** That of the connection which is sending it. */
    private volatile @Nullable MemoryBudget budget;

    private long chargedBytes;

    private volatile boolean gathered;
    private volatile int gatheredBytes;

    /** The connection that writes its pieces as they are, if one does, and how many bytes have gone there another way. */
    private @Nullable Connection rawReader;

    private long relayedBytes;
    private boolean sourceRelays;
    private UnaryOperator<Headers> trailerFilter = UnaryOperator.identity();
    private int claims;

    /** Set a moment before the failure is. Pieces have been dropped, so neither another nor a clean end may follow. */
    private boolean cancelled;

    public BodyPipe(long length, @Nullable Runnable onFirstRead) {
        this.length = length;
        this.onFirstRead = onFirstRead;
    }

    /** The reader's end. */
    public BodyStream stream() {
        return stream;
    }

    public long length() {
        return length;
    }

    /** As {@link BodyStream#next}. */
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
                recharge();
                room = queuedBytes <= (produced && budget != null && budget.isTight() ? 0 : AHEAD_BYTES / 2)
                        ? takeWriter()
                        : null;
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

    public Headers trailers() {
        synchronized (pieces) {
            return trailers == null || !pieces.isEmpty() ? Headers.NONE : trailerFilter.apply(trailers);
        }
    }

    public void cancel() {
        synchronized (pieces) {
            if (trailers != null && pieces.isEmpty()) {
                return;
            }
            cancelled |= failure == null;
            pieces.clear();
            recharge();
            trailers = null;
        }
        if (fail(BodyPipe::cancellation) && onCancel != null) {
            onCancel.run();
        }
    }

    /** For the source, before anyone else has the stream. */
    public void onCancel(Runnable action) {
        onCancel = action;
    }

    /** A write by a user's code, which runs ahead of the reader only while memory is plentiful. */
    public CompletableFuture<@Nullable Void> produce(Bytes piece) {
        synchronized (pieces) {
            produced = true;
        }
        return write(
                piece, Objects.requireNonNullElse(budget, MemoryBudget.SHARED).isTight() ? 0 : AHEAD_BYTES);
    }

    /** It is being sent, and so will be read to its end or cancelled. */
    void sendBy(MemoryBudget senders, @Nullable Connection raw) {
        synchronized (pieces) {
            rawReader = begun ? null : raw;
            budget = budget != null ? budget : senders;
            recharge();
        }
    }

    /** For a source that can pass bytes straight to the {@link #waitingConnection}, before anyone else has the stream. */
    public void allowRelay() {
        sourceRelays = true;
    }

    /** Whether a reader that starts at once may be spared all copying. Its start then runs no user's code. */
    public boolean isRelayable() {
        synchronized (pieces) {
            return sourceRelays && length > 0 && writtenBytes == 0 && !begun && failure == null;
        }
    }

    /** The connection that has written all pieces so far as they are, and waits for the next; or null. */
    public @Nullable Connection waitingConnection() {
        synchronized (pieces) {
            return reader != null && !reader.isDone() ? rawReader : null;
        }
    }

    /** Bytes have been sent on that connection, without being written here. */
    public void onRelayed(int count) {
        synchronized (pieces) {
            writtenBytes += count;
            relayedBytes += count;
        }
    }

    long relayedBytes() {
        synchronized (pieces) {
            return relayedBytes;
        }
    }

    boolean isProduced() {
        synchronized (pieces) {
            return produced;
        }
    }

    /** It is being read by Gyre's own code, to its end unless it is cancelled. */
    public void chargeTo(MemoryBudget readers) {
        sendBy(readers, null);
    }

    private void recharge() {
        MemoryBudget charged = produced ? budget : null;
        long bytes = pieces.isEmpty() ? 0 : queuedBytes;
        if (charged != null && bytes != chargedBytes) {
            charged.charge(bytes - chargedBytes);
            chargedBytes = bytes;
        }
    }

    public void filterTrailers(UnaryOperator<Headers> filter) {
        synchronized (pieces) {
            trailerFilter = filter;
        }
    }

    /** Completes when the reader has nearly caught up, or at once if nothing is queued. */
    public CompletableFuture<@Nullable Void> caughtUp() {
        synchronized (pieces) {
            return pieces.isEmpty() ? ROOM : awaitRoom();
        }
    }

    private CompletableFuture<@Nullable Void> awaitRoom() {
        writer = writer != null ? writer : new GuardedFuture<@Nullable Void>();
        return writer.copy();
    }

    public CompletableFuture<@Nullable Void> write(Bytes piece, int aheadBytes) {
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
                recharge();
            }
            if (queuedBytes > aheadBytes) {
                return awaitRoom();
            }
        }
        if (waiting != null && !waiting.complete(piece)) {
            // The reader gave up on this piece, and later ones must not follow a gap.
            cancel();
        }
        return ROOM;
    }

    public void finish(Headers last) {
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

    public void fail(Throwable cause) {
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

    public long queuedBytes() {
        synchronized (pieces) {
            return pieces.isEmpty() ? 0 : queuedBytes;
        }
    }

    /** For a reader that keeps the pieces until it has them all: how much memory they take. */
    public void noteGathered(int bytes) {
        gathered = true;
        gatheredBytes = bytes;
    }

    public boolean isGathered() {
        return gathered;
    }

    /** A source that is a connection counts this as part of a message that has not all come. */
    public int gatheredBytes() {
        return gatheredBytes;
    }

    /** Counts the requests that it has been given to, and returns this one's number. */
    public int claim() {
        synchronized (pieces) {
            return ++claims;
        }
    }

    /** Cancels it, unless it is being read, or a later request has it. */
    public void cancelUnlessReclaimed(int claim) {
        synchronized (pieces) {
            if (begun || claims != claim) {
                return;
            }
        }
        cancel();
    }

    /** Whether it has been finished, failed or cancelled. */
    public boolean hasEnded() {
        synchronized (pieces) {
            return trailers != null || failure != null;
        }
    }

    public boolean hasBegun() {
        synchronized (pieces) {
            return begun;
        }
    }

    /** Whether its source has failed. */
    public boolean hasFailed() {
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
