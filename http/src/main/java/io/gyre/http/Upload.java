package io.gyre.http;

import io.gyre.buffer.Bytes;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The body of a request, from its head to its end: collected, streamed to the handler, or dropped. For the loop. */
final class Upload {
    final Request request;

    /** Null unless the handler has the request already. */
    final @Nullable BodyStream stream;

    /** Whether the client may still be waiting for a 100. */
    boolean awaitsContinue;

    private final int maxBodyBytes;
    private final Runnable onRoom;
    private final Collector collected;
    private long droppedBytes;
    private boolean full;

    /** Both actions may be run by any thread. */
    Upload(Request request, boolean streamed, int maxBodyBytes, Runnable onFirstRead, Runnable onRoom) {
        this.request = request;
        this.maxBodyBytes = maxBodyBytes;
        this.onRoom = onRoom;
        stream = streamed ? new BodyStream(request.announcedLength(), onFirstRead) : null;
        collected = new Collector(maxBodyBytes);
        awaitsContinue = request.expectsContinue();
    }

    /** Whether the handler is behind, so that reading must pause. */
    boolean isFull() {
        return full;
    }

    void onRoom() {
        full = false;
    }

    long heldBytes() {
        return request.headers().retainedBytes(null) + (stream != null ? stream.queuedBytes() : collected.capacity());
    }

    int spareBytes() {
        return collected.spareBytes();
    }

    /** Returns false if the body is unwanted, and too long to be worth reading for the sake of the next request. */
    boolean add(Bytes piece, int aheadBytes) {
        awaitsContinue = false;
        if (stream == null) {
            collected.add(piece);
            return true;
        }
        CompletableFuture<@Nullable Void> room = stream.write(piece, aheadBytes);
        if (!room.isDone()) {
            full = true;
            room.whenComplete((_, _) -> onRoom.run());
        } else if (room.isCompletedExceptionally()) {
            droppedBytes += piece.size();
        }
        return droppedBytes <= maxBodyBytes;
    }

    /** The request for the handler. */
    Request withBody(Headers trailers) {
        return request.with(stream != null ? new Body.Streamed(stream) : new Body.Whole(collected.bytes(), trailers));
    }
}
