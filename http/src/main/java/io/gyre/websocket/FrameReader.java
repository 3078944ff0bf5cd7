package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.BytesCollector;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads frames (RFC 6455, section 5) and puts messages together. It belongs to the loop. */
final class FrameReader {
    static final int FINAL = 0x80;
    static final int COMPRESSED = 0x40;
    static final int MASKED = 0x80;
    static final int CONTINUATION = 0;
    static final int TEXT = 1;
    static final int BINARY = 2;
    static final int CLOSE = 8;
    static final int PING = 9;
    static final int PONG = 10;
    static final int LENGTH_16 = 126;
    static final int LENGTH_64 = 127;

    private static final int LARGE_BYTES = 4096;

    private final boolean masked;
    private final boolean compression;
    private final int maxMessageBytes;

    private @Nullable Assembly assembly;

    /** A large binary message in one frame, which is copied only once. */
    private @Nullable BytesCollector large;

    // The frame whose payload is going into the assembly.
    private boolean insideFrame;
    private boolean finalFrame;
    private int leftBytes;
    private int mask;

    FrameReader(boolean masked, boolean compression, int maxMessageBytes) {
        this.masked = masked;
        this.compression = compression;
        this.maxMessageBytes = maxMessageBytes;
    }

    int heldBytes() {
        return assembly != null ? assembly.capacity() : large != null ? large.capacity() : 0;
    }

    /** The room that the rest of a large message will fill. */
    int spareBytes() {
        return large == null ? 0 : large.spareBytes();
    }

    /** How much of the input is payload of the frame that it is inside. */
    int leftBytes() {
        return !insideFrame ? 0 : large != null ? leftBytes - large.size() : leftBytes;
    }

    /** How long the header of a frame is, by its second byte. */
    static int headerBytes(int second) {
        int code = second & ~MASKED;
        return 2
                + (code == LENGTH_16 ? Short.BYTES : code == LENGTH_64 ? Long.BYTES : 0)
                + ((second & MASKED) != 0 ? Integer.BYTES : 0);
    }

    /** How long the payload of the frame at an index is. Its whole header has come. */
    static long payloadBytes(Buffer in, int at, int second) {
        int code = second & ~MASKED;
        return code == LENGTH_16
                ? Short.toUnsignedInt(in.getShort(at + 2))
                : code == LENGTH_64 ? in.getLong(at + 2) : code;
    }

    /** The next message of any kind, or null if that needs more bytes or another call. */
    @Nullable
    Message read(Buffer in) throws Violation {
        if (insideFrame) {
            return large != null ? readLarge(large, in) : readPayload(in);
        }
        int size = in.size();
        if (size < 2) {
            return null;
        }
        int first = in.getShort(0) >> Byte.SIZE & 0xff;
        int second = in.getShort(0) & 0xff;
        int opcode = first & 0xf;
        check(first, second);
        int header = headerBytes(second);
        if (size < header) {
            return null;
        }
        long length = payloadBytes(in, 0, second);
        if (length < 0) {
            throw new Violation(Violation.PROTOCOL, "a frame's length has its highest bit set");
        }
        if (opcode < CLOSE && length > maxMessageBytes - (assembly == null ? 0 : assembly.size())) {
            throw Violation.tooLarge(maxMessageBytes);
        }
        int key = masked ? in.getInt(header - Integer.BYTES) : 0;
        if (first == (FINAL | BINARY) && length >= LARGE_BYTES) {
            leftBytes = (int) length;
            return readLarge(new BytesCollector((int) length, key), in.skip(header));
        }
        boolean whole = length <= size - header;
        if (opcode >= CLOSE || (whole && (first == (FINAL | TEXT) || first == (FINAL | BINARY)))) {
            if (!whole) {
                return null;
            }
            unmask(in.skip(header), (int) length, key);
            return opcode >= CLOSE
                    ? readControl(in, opcode, (int) length)
                    : Assembly.read(in, (int) length, opcode == TEXT);
        }
        in.skip(header);
        assembly = opcode == CONTINUATION ? assembly : new Assembly(opcode == TEXT, (first & COMPRESSED) != 0);
        insideFrame = true;
        finalFrame = (first & FINAL) != 0;
        leftBytes = (int) length;
        mask = key;
        return readPayload(in);
    }

    private void check(int first, int second) throws Violation {
        int opcode = first & 0xf;
        boolean begins = opcode == TEXT || opcode == BINARY;
        String fault = null;
        if ((first & (compression && begins ? 0x30 : 0x70)) != 0) {
            fault = "a frame has a reserved bit set";
        } else if (((second & MASKED) != 0) != masked) {
            fault = masked ? "a client's frame is not masked" : "a server's frame is masked";
        } else if (opcode > PONG || (opcode > BINARY && opcode < CLOSE)) {
            fault = "a frame has the unknown opcode " + opcode;
        } else if (opcode >= CLOSE && ((first & FINAL) == 0 || (second & ~MASKED) > Message.MAX_CONTROL_BYTES)) {
            fault = "a control frame is fragmented, or longer than 125 bytes";
        } else if (opcode < CLOSE && begins != (assembly == null)) {
            fault = begins ? "a message begins inside another" : "a fragment continues no message";
        }
        if (fault != null) {
            throw new Violation(Violation.PROTOCOL, fault);
        }
    }

    private @Nullable Message readLarge(BytesCollector collector, Buffer in) {
        Bytes whole = collector.collect(in);
        insideFrame = whole == null;
        large = insideFrame ? collector : null;
        return whole == null ? null : new Message.Binary(whole);
    }

    private @Nullable Message readPayload(Buffer in) throws Violation {
        Assembly message = Objects.requireNonNull(assembly);
        int count = Math.min(leftBytes, in.size());
        unmask(in, count, mask);
        message.add(in, count);
        mask = Integer.rotateLeft(mask, Byte.SIZE * count);
        leftBytes -= count;
        insideFrame = leftBytes > 0;
        if (insideFrame || !finalFrame) {
            return null;
        }
        assembly = null;
        return message.finish(maxMessageBytes);
    }

    private static Message readControl(Buffer in, int opcode, int length) throws Violation {
        if (opcode != CLOSE) {
            return opcode == PING ? new Message.Ping(in.readBytes(length)) : new Message.Pong(in.readBytes(length));
        }
        if (length == 0) {
            return new Message.Close(Message.Close.NO_CODE, "");
        }
        int code = length == 1 ? 0 : Short.toUnsignedInt(in.readShort());
        if (!Message.Close.isSendable(code)) {
            throw new Violation(Violation.PROTOCOL, "a Close frame has no valid code");
        }
        return new Message.Close(code, Assembly.readText(in, length - Short.BYTES));
    }

    private void unmask(Buffer in, int count, int key) {
        if (masked) {
            in.xor(0, count, key);
        }
    }
}
