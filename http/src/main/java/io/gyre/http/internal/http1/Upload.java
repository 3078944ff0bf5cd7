package io.gyre.http.internal.http1;

import static io.gyre.http.internal.message.Messages.announcedLength;
import static io.gyre.http.internal.message.Messages.expectsContinue;

import io.gyre.buffer.Bytes;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Messages;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The body of a request, from its head to its end: collected, streamed to the handler, or dropped. For the loop. */
final class Upload {
    final Request request;

    /** Null unless the handler has the request already. */
    final @Nullable BodyPipe stream;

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
        stream = streamed ? new BodyPipe(announcedLength(request), onFirstRead) : null;
        if (stream != null) {
            stream.allowRelay();
        }
        collected = new Collector(maxBodyBytes);
        awaitsContinue = expectsContinue(request);
    }

    /** Whether the handler is behind, so that reading must pause. */
    boolean isFull() {
        return full;
    }

    void onRoom() {
        full = false;
    }

    long heldBytes() {
        return Fields.retainedBytes(request.headers(), null)
                + (stream != null ? stream.queuedBytes() + stream.gatheredBytes() : collected.capacity());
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
        return Messages.withBody(
                request, stream != null ? new Body.Streamed(stream) : new Body.Whole(collected.bytes(), trailers));
    }
}
