package io.gyre.websocket;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import java.security.SecureRandom;
import org.jspecify.annotations.Nullable;

/** Writes frames (RFC 6455, section 5). A client's are masked. */
final class FrameWriter {
    private static final SecureRandom MASKS = new SecureRandom();
    private static final int NORMAL = 1000;
    private static final int GOING_AWAY = 1001;
    private static final int POLICY = 1008;
    private static final int FAILURE = 1011;

    private FrameWriter() {}

    /** Writes a header, up to any mask. */
    static void begin(int first, int size, boolean masked, Buffer out) {
        int start = first << Byte.SIZE | (masked ? FrameReader.MASKED : 0);
        if (size < FrameReader.LENGTH_16) {
            out.writeShort(start | size);
        } else if (size <= 0xffff) {
            out.writeShort(start | FrameReader.LENGTH_16).writeShort(size);
        } else {
            out.writeShort(start | FrameReader.LENGTH_64).writeLong(size);
        }
    }

    /** Masks the last {@code size} bytes, and puts the key into the four that were left before them. */
    static void mask(int size, Buffer out) {
        int key = MASKS.nextInt();
        out.setInt(out.size() - size - Integer.BYTES, key).xor(out.size() - size, size, key);
    }

    /** Writes a whole message of the first {@code size} bytes of a buffer. */
    static Buffer write(int opcode, Buffer payload, int size, boolean masked, Buffer out) {
        begin(FrameReader.FINAL | opcode, size, masked, out);
        if (masked) {
            mask(size, out.writeInt(0).write(payload, size));
            return out;
        }
        return out.write(payload, size);
    }

    /** The Close frame: the given one, or else one that suits the reason. */
    static Buffer close(Message.@Nullable Close given, @Nullable CloseReason reason, boolean masked) {
        Message.Close close = given != null ? given : new Message.Close(codeFor(reason), "");
        var payload = new Buffer();
        if (close.code() != Message.Close.NO_CODE) {
            payload.writeShort(close.code()).writeString(close.reason(), UTF_8);
        }
        return write(FrameReader.CLOSE, payload, payload.size(), masked, new Buffer());
    }

    private static int codeFor(@Nullable CloseReason reason) {
        return switch (reason == null ? Kind.CLOSED : reason.kind()) {
            case CLOSED, PEER_CLOSED -> NORMAL;
            case SHUTDOWN, TIMED_OUT, TRUNCATED -> GOING_AWAY;
            case BAD_INPUT, LIMIT_EXCEEDED -> POLICY;
            default -> FAILURE;
        };
    }
}
