package io.gyre.buffer;

/**
 * Bytes that are consumed from the front, so that one parser can serve a {@link Buffer} and a {@link ByteReader}. A read that
 * throws consumes nothing.
 */
public sealed interface ByteInput extends ByteView permits Buffer, ByteReader {
    /** Drops the first {@code count} bytes. */
    ByteInput skip(int count);

    /** Consumes {@code count} bytes as a value. */
    Bytes readBytes(int count);

    /** Whether there is nothing to read. */
    default boolean isEmpty() {
        return size() == 0;
    }

    /** Consumes {@code count} bytes as UTF-8 text. */
    default String readString(int count) {
        return readBytes(count).text();
    }

    /** Consumes {@code count} bytes, and returns a reader that cannot go past them. */
    default ByteReader readFrame(int count) {
        return readBytes(count).reader();
    }

    /** Consumes a byte. */
    default byte readByte() {
        byte value = getByte(0);
        skip(1);
        return value;
    }

    /** Consumes two bytes. */
    default short readShort() {
        short value = getShort(0);
        skip(2);
        return value;
    }

    /** Consumes four bytes. */
    default int readInt() {
        int value = getInt(0);
        skip(4);
        return value;
    }

    /** Consumes eight bytes. */
    default long readLong() {
        long value = getLong(0);
        skip(8);
        return value;
    }

    /** Consumes a byte, from 0 to 255. */
    default int readUnsignedByte() {
        return Byte.toUnsignedInt(readByte());
    }

    /** Consumes two bytes, unsigned. */
    default int readUnsignedShort() {
        return Short.toUnsignedInt(readShort());
    }

    /** Consumes three bytes, unsigned. */
    default int readUnsignedMedium() {
        int value = getUnsignedMedium(0);
        skip(3);
        return value;
    }

    /** Consumes four bytes, unsigned. */
    default long readUnsignedInt() {
        return Integer.toUnsignedLong(readInt());
    }

    /** Consumes two bytes, little-endian. */
    default short readShortLE() {
        return Short.reverseBytes(readShort());
    }

    /** Consumes four bytes, little-endian. */
    default int readIntLE() {
        return Integer.reverseBytes(readInt());
    }

    /** Consumes eight bytes, little-endian. */
    default long readLongLE() {
        return Long.reverseBytes(readLong());
    }

    /** Consumes two bytes, unsigned and little-endian. */
    default int readUnsignedShortLE() {
        return Short.toUnsignedInt(readShortLE());
    }

    /** Consumes three bytes, unsigned and little-endian. */
    default int readUnsignedMediumLE() {
        return Integer.reverseBytes(readUnsignedMedium()) >>> Byte.SIZE;
    }

    /** Consumes four bytes, unsigned and little-endian. */
    default long readUnsignedIntLE() {
        return Integer.toUnsignedLong(readIntLE());
    }

    /** Consumes a varint; see {@link #varintSize}. */
    default long readVarint() {
        long value = getVarint(0);
        skip(varintSize(0));
        return value;
    }

    /** Consumes a varint whose lowest bit is the sign: the zigzag form of protobuf, Avro and Kafka. */
    default long readSignedVarint() {
        long value = readVarint();
        return value >>> 1 ^ -(value & 1);
    }
}
