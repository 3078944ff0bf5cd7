package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.Event;
import io.gyre.spi.stream.Framing;
import org.jspecify.annotations.Nullable;

/** One WebSocket's messages, pings and close handshake. It belongs to the loop. */
final class WebSocketCodec extends Codec<Message, Message> implements Framing {
    private static final int MIN_INFLATED_BYTES = 64;

    /** What the handshake agreed on. A side that must keep to a small window may inflate, but does not deflate. */
    record Terms(boolean isClient, boolean inflates, boolean deflates, int maxMessageBytes, int maxFrameBytes) {}

    private final Terms terms;
    private final FrameReader reader;

    /** The Close frame to end the output with, once that is known. */
    private Message.@Nullable Close farewell;

    private boolean peerClosed;
    private @Nullable PingFinder pings;
    private int unreadBytes;

    /** How much input the message that is being read has taken. */
    private int wireBytes;

    WebSocketCodec(Terms terms) {
        this.terms = terms;
        reader = new FrameReader(!terms.isClient, terms.inflates, terms.maxMessageBytes);
    }

    @Override
    protected @Nullable Message decode(Buffer in) throws Exception {
        if (peerClosed) {
            in.clear();
            return null;
        }
        int before = in.size();
        if (isPaused()) {
            answerPingsAhead(in);
            return null;
        }
        Message message;
        try {
            message = reader.read(in);
        } catch (Violation violation) {
            farewell = new Message.Close(violation.code, "");
            throw violation.asBadInput();
        }
        unreadBytes = in.size();
        wireBytes += before - unreadBytes;
        boolean answered = pings != null && pings.consumed(before - unreadBytes);
        if (message instanceof Message.Binary(Bytes bytes)) {
            countSize(bytes.size());
        } else if (message instanceof Message.Text(String text)) {
            countSize(2 * text.length());
        } else if (message != null) {
            wireBytes -= before - unreadBytes;
            onControl(message, answered);
            return null;
        }
        return message;
    }

    private void countSize(int bytes) {
        if (bytes - wireBytes > MIN_INFLATED_BYTES) {
            countInflated(bytes - wireBytes);
        }
        wireBytes = 0;
    }

    /** A peer that pings must not take a slow handler for a dead one. */
    @Override
    protected boolean needsInput() {
        return unreadBytes < PingFinder.AHEAD_BYTES && !peerClosed && isWritable();
    }

    private void answerPingsAhead(Buffer in) {
        unreadBytes = in.size();
        pings = pings != null ? pings : new PingFinder();
        for (Bytes ping; isWritable() && (ping = pings.find(in, reader.leftBytes())) != null; ) {
            write(new Message.Pong(ping));
        }
    }

    @Override
    protected long spareBytes() {
        return reader.spareBytes();
    }

    @Override
    protected boolean encodesLike(Codec<?, ?> other) {
        return other instanceof WebSocketCodec that && terms.isClient == that.terms.isClient;
    }

    private void onControl(Message control, boolean answered) throws Exception {
        if (control instanceof Message.Ping(Bytes bytes)) {
            if (!answered) {
                write(new Message.Pong(bytes));
            }
            return;
        }
        if (control instanceof Message.Close close) {
            peerClosed = true;
            farewell = new Message.Close(close.code(), "");
            endInput();
        }
        next().onEvent(this, (Event) control);
    }

    @Override
    protected @Nullable Message decodeLast(Buffer in) throws BadInputException {
        if (!peerClosed) {
            throw Violation.noClose();
        }
        return null;
    }

    @Override
    protected long keptBytes() {
        return reader.heldBytes();
    }

    @Override
    protected void encode(Message message, Buffer out) {
        if (message instanceof Message.Binary(Bytes bytes)) {
            writeData(FrameReader.BINARY, bytes, out);
        } else if (message instanceof Message.Text(String text)) {
            writeData(FrameReader.TEXT, Bytes.of(text), out);
        } else if (message instanceof Message.Ping(Bytes bytes)) {
            writeFrame(FrameReader.FINAL | FrameReader.PING, bytes, out);
        } else if (message instanceof Message.Pong(Bytes bytes)) {
            writeFrame(FrameReader.FINAL | FrameReader.PONG, bytes, out);
        } else {
            farewell = (Message.Close) message;
            close(CloseReason.of(Kind.CLOSED, "a Close with the code " + farewell.code() + " was written"));
        }
    }

    /** The Close frame is the last word, so that nothing can follow it. */
    @Override
    protected void onOutputEnd(Channel<Payload> channel) {
        channel.write(FrameWriter.close(farewell, closeReason(), terms.isClient));
    }

    @Override
    public String whyNotAdmitted() {
        return "admit would drop the WebSocket's framing; use acceptBytes, or accept the WebSocket on the worker";
    }

    private void writeData(int opcode, Bytes message, Buffer out) {
        Bytes deflated = terms.deflates && message.size() >= Compression.MIN_BYTES
                ? Compression.ofThisThread().deflate(message)
                : null;
        Bytes rest = deflated != null ? deflated : message;
        int first = deflated != null ? opcode | FrameReader.COMPRESSED : opcode;
        for (; rest.size() > terms.maxFrameBytes; first = FrameReader.CONTINUATION) {
            writeFrame(first, rest.slice(0, terms.maxFrameBytes), out);
            rest = rest.slice(terms.maxFrameBytes, rest.size());
        }
        writeFrame(first | FrameReader.FINAL, rest, out);
    }

    private void writeFrame(int first, Bytes payload, Buffer out) {
        FrameWriter.begin(first, payload.size(), terms.isClient, out);
        if (terms.isClient) {
            FrameWriter.mask(payload.size(), out.writeInt(0).write(payload));
        } else {
            endWith(payload, out);
        }
    }
}
