package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import java.nio.ByteOrder;
import java.util.Objects;

/** Frames as a {@link LengthField} lays them out. */
final class LengthFieldCodec extends SizedCodec {
    /** Above any limit, and far enough below the largest long for adjustments to be safe. */
    private static final long ABSURD_LENGTH = 1L << 40;

    private final LengthField field;

    LengthFieldCodec(LengthField layout) {
        field = Objects.requireNonNull(layout, "layout");
    }

    @Override
    int readHeader(Buffer in) throws BadInputException {
        int header = field.offset() + field.fieldBytes();
        if (in.size() < header) {
            return UNKNOWN;
        }
        long value = inOrder(get(in, field.offset(), field.fieldBytes()));
        long frame = header + value + field.adjustment();
        long message = frame - field.strip();
        if (value < 0 || value > ABSURD_LENGTH || frame < header || message < 0 || message > field.maxFrameBytes()) {
            throw badLength(value, frame, message);
        }
        if (in.size() < field.strip()) {
            return UNKNOWN;
        }
        in.skip(field.strip());
        return (int) message;
    }

    @Override
    protected boolean encodesLike(Codec<?, ?> other) {
        return other instanceof LengthFieldCodec that && field.equals(that.field.maxFrameBytes(field.maxFrameBytes()));
    }

    @Override
    protected void encode(Bytes message, Buffer out) {
        Bytes body = field.offset() == 0 && field.strip() == field.fieldBytes() ? message : afterHeader(message, out);
        long value = (long) body.size() - field.adjustment();
        if (value < 0 || (field.fieldBytes() < Long.BYTES && value >>> (Byte.SIZE * field.fieldBytes()) != 0)) {
            throw new IllegalArgumentException(
                    "a length of " + value + " does not fit a field of " + field.fieldBytes() + " bytes");
        }
        put(out, inOrder(value), field.fieldBytes());
        endWith(body, out);
    }

    /** Writes what comes before the field in a whole frame, and returns what comes after it. */
    private Bytes afterHeader(Bytes frame, Buffer out) {
        int header = field.offset() + field.fieldBytes();
        if (frame.size() < header) {
            throw new IllegalArgumentException("in this layout a message is a whole frame, with a header of " + header
                    + " bytes, but it has only " + frame.size());
        }
        out.write(frame.slice(0, field.offset()));
        return frame.slice(header, frame.size());
    }

    private BadInputException badLength(long value, long frame, long message) {
        if (value < 0 || value > ABSURD_LENGTH) {
            return tooLarge(Long.toUnsignedString(value), field.maxFrameBytes());
        }
        return message > field.maxFrameBytes()
                ? tooLarge(Long.toString(message), field.maxFrameBytes())
                : new BadInputException(
                        "a length field of " + value + " makes a frame of " + frame + " bytes, less than its header");
    }

    /** Converts between big-endian and the field's order; the same step does both. */
    private long inOrder(long value) {
        return field.order() == ByteOrder.BIG_ENDIAN
                ? value
                : Long.reverseBytes(value) >>> (Long.SIZE - Byte.SIZE * field.fieldBytes());
    }

    private static long get(Buffer in, int index, int bytes) {
        return switch (bytes) {
            case 4 -> in.getUnsignedInt(index);
            case 1 -> in.getUnsignedByte(index);
            case 2 -> in.getUnsignedShort(index);
            case 3 -> in.getUnsignedMedium(index);
            default -> in.getLong(index);
        };
    }

    private static void put(Buffer out, long value, int bytes) {
        switch (bytes) {
            case 4 -> out.writeInt((int) value);
            case 1 -> out.writeByte((int) value);
            case 2 -> out.writeShort((int) value);
            case 3 -> out.writeMedium((int) value);
            default -> out.writeLong(value);
        }
    }
}
