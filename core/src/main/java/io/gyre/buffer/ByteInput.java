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
        int value = getUnsignedByte(0);
        skip(1);
        return value;
    }

    /** Consumes two bytes, unsigned. */
    default int readUnsignedShort() {
        int value = getUnsignedShort(0);
        skip(2);
        return value;
    }

    /** Consumes three bytes, unsigned. */
    default int readUnsignedMedium() {
        int value = getUnsignedMedium(0);
        skip(3);
        return value;
    }

    /** Consumes four bytes, unsigned. */
    default long readUnsignedInt() {
        long value = getUnsignedInt(0);
        skip(4);
        return value;
    }

    /** Consumes two bytes, little-endian. */
    default short readShortLE() {
        short value = getShortLE(0);
        skip(2);
        return value;
    }

    /** Consumes four bytes, little-endian. */
    default int readIntLE() {
        int value = getIntLE(0);
        skip(4);
        return value;
    }

    /** Consumes eight bytes, little-endian. */
    default long readLongLE() {
        long value = getLongLE(0);
        skip(8);
        return value;
    }

    /** Consumes two bytes, unsigned and little-endian. */
    default int readUnsignedShortLE() {
        int value = getUnsignedShortLE(0);
        skip(2);
        return value;
    }

    /** Consumes three bytes, unsigned and little-endian. */
    default int readUnsignedMediumLE() {
        int value = getUnsignedMediumLE(0);
        skip(3);
        return value;
    }

    /** Consumes four bytes, unsigned and little-endian. */
    default long readUnsignedIntLE() {
        long value = getUnsignedIntLE(0);
        skip(4);
        return value;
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
