package io.gyre.http.internal.message;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Offload;
import io.gyre.http.Headers;
import io.gyre.spi.memory.BufferAccess;
import java.io.IOException;

/** Makes streamed bodies by code that blocks, on a virtual thread. That starts when the first piece is wanted. */
public final class Producers {
    private Producers() {}

    /** The code. */
    @FunctionalInterface
    public interface Producer {
        /** Writes the body, and returns its trailers. */
        Headers writeTo(BodyPipe out) throws IOException;
    }

    /** A body that is made from another, which is cancelled if that is not read to its end. */
    public static BodyPipe from(Body source, Producer code) {
        var made = new BodyPipe[1];
        made[0] = new BodyPipe(
                Body.UNKNOWN,
                () -> Offload.virtualThreads().executor().execute(() -> {
                    try {
                        made[0].finish(code.writeTo(made[0]));
                    } catch (IOException | RuntimeException | Error e) {
                        source.cancel();
                        made[0].fail(e);
                    }
                }));
        made[0].onCancel(source::cancel);
        return made[0];
    }

    /** Consumes a buffer, and waits until there is room for more. */
    @SuppressWarnings("ThreadPriorityCheck") // only fairness rests on it
    public static void write(Buffer piece, BodyPipe out) throws IOException {
        Bytes bytes = piece.readBytes(piece.size());
        // An idle stream keeps no array.
        BufferAccess.BUFFERS.trim(piece);
        BodyViews.await(out.produce(bytes));
        // Virtual threads are not preempted, and a socket can take megabytes before this waits.
        Thread.yield();
    }
}
