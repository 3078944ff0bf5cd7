package io.gyre.http.internal.http1;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.BodySender;
import io.gyre.http.internal.message.Futures;

/** Writes a streamed body's pieces, as they are or as chunks. */
record BodyFraming(Channel<Part> channel, boolean chunked) implements BodySender.Sink {
    private static final Part.Framing CHUNK_END = new Part.Framing(Bytes.of("\r\n"));

    /** {@code onReady} runs on the channel's loop. */
    static BodySender sender(Channel<Part> channel, BodyPipe source, boolean chunked, Runnable onReady) {
        return new BodySender(
                new BodyFraming(channel, chunked),
                source,
                channel.connection(),
                () -> Futures.onLoop(channel, onReady));
    }

    @Override
    public boolean isWritable() {
        return channel.isWritable();
    }

    @Override
    public boolean isRaw() {
        return !chunked;
    }

    @Override
    public void write(Bytes piece) {
        if (chunked) {
            channel.write(new Part.Framing(Bytes.of(Integer.toHexString(piece.size()) + "\r\n")));
        }
        channel.write(new Part.Piece(piece));
        if (chunked) {
            channel.write(CHUNK_END);
        }
    }

    @Override
    public void end(Headers trailers) {
        if (chunked) {
            channel.write(new Part.End(trailers));
        }
    }
}
