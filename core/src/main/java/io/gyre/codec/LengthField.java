package io.gyre.codec;

import io.gyre.spi.loop.Checks;
import java.nio.ByteOrder;
import java.util.Objects;

/**
 * Where a frame's length is, and what it counts. A frame has {@code offset + fieldBytes + value + adjustment} bytes,
 * where the value is unsigned. Start with {@link #of}. An immutable value.
 *
 * <p>If the field comes first and is all that is stripped, as by default, a message is what follows the field, in both
 * directions. In any other layout a written message is a whole frame, in which the codec fills in the field.
 *
 * @param fieldBytes the size of the field: 1, 2, 3, 4 or 8
 * @param order its byte order
 * @param offset how many bytes come before it
 * @param adjustment what to add to its value to get the number of bytes that follow it
 * @param strip how many bytes to drop from the front of a frame that is read
 * @param maxFrameBytes the most bytes that a message may have after that
 */
public record LengthField(int fieldBytes, ByteOrder order, int offset, int adjustment, int strip, int maxFrameBytes) {
    private static final int MAX_HEADER_BYTES = 1 << 20;

    /** Checks the values. */
    public LengthField {
        if (fieldBytes < 1 || (fieldBytes > 4 && fieldBytes != 8)) {
            throw new IllegalArgumentException("fieldBytes must be 1, 2, 3, 4 or 8, but is " + fieldBytes);
        }
        Objects.requireNonNull(order, "order");
        Checks.inRange("offset", offset, 0, MAX_HEADER_BYTES);
        Checks.inRange("strip", strip, 0, MAX_HEADER_BYTES);
        Checks.positive("maxFrameBytes", maxFrameBytes);
    }

    /** A big-endian field at the front that counts the bytes after it and is stripped, with a limit of 1 MiB. */
    public static LengthField of(int fieldBytes) {
        return new LengthField(fieldBytes, ByteOrder.BIG_ENDIAN, 0, 0, fieldBytes, Codecs.MAX_FRAME_BYTES);
    }

    /** A big-endian field after other bytes of a header. Nothing is stripped, and the limit is 1 MiB. */
    public static LengthField at(int offset, int fieldBytes) {
        return new LengthField(fieldBytes, ByteOrder.BIG_ENDIAN, offset, 0, 0, Codecs.MAX_FRAME_BYTES);
    }

    /** This layout with a little-endian field. */
    public LengthField littleEndian() {
        return new LengthField(fieldBytes, ByteOrder.LITTLE_ENDIAN, offset, adjustment, strip, maxFrameBytes);
    }

    /** This layout with another adjustment. For a four-byte field that counts itself, it is -4. */
    public LengthField adjustment(int bytes) {
        return new LengthField(fieldBytes, order, offset, bytes, strip, maxFrameBytes);
    }

    /** This layout with another number of bytes stripped. */
    public LengthField strip(int bytes) {
        return new LengthField(fieldBytes, order, offset, adjustment, bytes, maxFrameBytes);
    }

    /** This layout with another limit. */
    public LengthField maxFrameBytes(int bytes) {
        return new LengthField(fieldBytes, order, offset, adjustment, strip, bytes);
    }
}
