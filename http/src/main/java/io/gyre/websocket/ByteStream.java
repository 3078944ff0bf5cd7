package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import org.jspecify.annotations.Nullable;

/** A WebSocket whose binary messages are joined into a stream of bytes. It belongs to the loop. */
final class ByteStream extends ByteStage {
    /** Browsers and most libraries take a message of this size. */
    private static final int MAX_WRITTEN_BYTES = 32 * 1024;

    private static final int UNSUPPORTED_DATA = 1003;

    private final boolean isClient;
    private final FrameReader reader;
    private @Nullable Buffer decoded;
    private @Nullable Bytes ping;
    private Message.@Nullable Close farewell;
    private boolean peerClosed;
    private boolean ended;

    ByteStream(boolean isClient, int maxMessageBytes) {
        this.isClient = isClient;
        reader = new FrameReader(!isClient, false, maxMessageBytes);
    }

    @Override
    protected void decode(Buffer in, Buffer out) throws BadInputException {
        decoded = out;
        try {
            switch (peerClosed ? null : reader.read(in)) {
                case Message.Binary(Bytes bytes) -> out.write(bytes);
                case Message.Text _ -> throw new Violation(UNSUPPORTED_DATA, "a stream of bytes has a text message");
                case Message.Ping(Bytes bytes) -> {
                    ping = bytes;
                    flush();
                }
                case Message.Close close -> {
                    peerClosed = true;
                    farewell = new Message.Close(close.code(), "");
                    endInput();
                }
                case null, default -> {}
            }
        } catch (Violation violation) {
            farewell = new Message.Close(violation.code, "");
            throw violation.asBadInput();
        }
        if (peerClosed) {
            in.clear();
        }
    }

    /** A peer that pings must not take a slow handler for a dead one. */
    @Override
    protected boolean needsInput() {
        return !peerClosed && isWritable() && (decoded == null || decoded.size() < PingFinder.AHEAD_BYTES);
    }

    @Override
    protected void decodeLast(Buffer in) throws BadInputException {
        if (!peerClosed) {
            throw Violation.noClose();
        }
    }

    @Override
    protected void encode(Buffer in, Buffer out) {
        if (ping != null && !ended) {
            FrameWriter.write(FrameReader.PONG, new Buffer().write(ping), ping.size(), isClient, out);
        }
        ping = null;
        while (!in.isEmpty()) {
            FrameWriter.write(FrameReader.BINARY, in, Math.min(in.size(), MAX_WRITTEN_BYTES), isClient, out);
        }
    }

    @Override
    protected void onOutputEnd(Channel<Payload> channel) {
        ended = true;
        channel.write(FrameWriter.close(farewell, closeReason(), isClient));
    }

    @Override
    protected long keptBytes() {
        return reader.heldBytes();
    }

    @Override
    protected long spareBytes() {
        return reader.spareBytes();
    }
}
