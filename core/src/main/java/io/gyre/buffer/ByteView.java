package io.gyre.buffer;

/**
 * Bytes that can be looked at by index. Numbers are big-endian unless their name ends in {@code LE}. Reaching past the end
 * throws {@link IndexOutOfBoundsException}. Each class says which threads may call it.
 */
public sealed interface ByteView permits ByteInput, Bytes {
    /** The number of bytes. */
    int size();

    /** The byte at an index. */
    byte getByte(int index);

    /** The two bytes at an index. */
    short getShort(int index);

    /** The four bytes at an index. */
    int getInt(int index);

    /** The eight bytes at an index. */
    long getLong(int index);

    /** The first index of {@code value} from {@code from} up to {@code to}, or -1. */
    int indexOf(byte value, int from, int to);

    /** The byte at an index, from 0 to 255. */
    default int getUnsignedByte(int index) {
        return Byte.toUnsignedInt(getByte(index));
    }

    /** The two bytes at an index, unsigned. */
    default int getUnsignedShort(int index) {
        return Short.toUnsignedInt(getShort(index));
    }

    /** The three bytes at an index, unsigned. */
    default int getUnsignedMedium(int index) {
        return getUnsignedShort(index) << Byte.SIZE | getUnsignedByte(index + 2);
    }

    /** The four bytes at an index, unsigned. */
    default long getUnsignedInt(int index) {
        return Integer.toUnsignedLong(getInt(index));
    }

    /** The two bytes at an index, little-endian. */
    default short getShortLE(int index) {
        return Short.reverseBytes(getShort(index));
    }

    /** The four bytes at an index, little-endian. */
    default int getIntLE(int index) {
        return Integer.reverseBytes(getInt(index));
    }

    /** The eight bytes at an index, little-endian. */
    default long getLongLE(int index) {
        return Long.reverseBytes(getLong(index));
    }

    /** The two bytes at an index, unsigned and little-endian. */
    default int getUnsignedShortLE(int index) {
        return Short.toUnsignedInt(getShortLE(index));
    }

    /** The three bytes at an index, unsigned and little-endian. */
    default int getUnsignedMediumLE(int index) {
        return getUnsignedShortLE(index) | getUnsignedByte(index + 2) << Short.SIZE;
    }

    /** The four bytes at an index, unsigned and little-endian. */
    default long getUnsignedIntLE(int index) {
        return Integer.toUnsignedLong(getIntLE(index));
    }

    /**
     * How many bytes the varint at an index has, or 0 if it has not all come. A varint has seven bits in each byte, lowest
     * first, as in protobuf and MQTT.
     *
     * @throws NumberFormatException if it does not fit 64 bits
     */
    default int varintSize(int index) {
        int most = 10;
        for (int count = 1; count <= size() - index; count++) {
            byte group = getByte(index + count - 1);
            if (count == most && (group & ~1) != 0) {
                throw new NumberFormatException("a varint has more than 64 bits");
            }
            if (group >= 0) {
                return count;
            }
        }
        return 0;
    }

    /** The varint at an index; see {@link #varintSize}. */
    default long getVarint(int index) {
        int count = varintSize(index);
        if (count == 0) {
            throw new IndexOutOfBoundsException(
                    "the varint at index " + index + " does not end within " + size() + " bytes");
        }
        long value = 0;
        for (int i = 0; i < count; i++) {
            value |= (getByte(index + i) & 0x7fL) << (7 * i);
        }
        return value;
    }

    /** Whether the given bytes are at an index. */
    default boolean matches(int index, Bytes pattern) {
        boolean same = pattern.size() <= size() - index;
        for (int i = 0; same && i < pattern.size(); i++) {
            same = getByte(index + i) == pattern.get(i);
        }
        return same;
    }

    /** Whether it begins with the given bytes. */
    default boolean startsWith(Bytes prefix) {
        return matches(0, prefix);
    }

    /** The first index of a short pattern, from {@code from} on, or -1. To go on after more has come, start where it could begin. */
    default int indexOf(Bytes pattern, int from) {
        int to = size() - pattern.size() + 1;
        for (int at = from; at < to; at++) {
            at = pattern.isEmpty() ? at : indexOf(pattern.get(0), at, to);
            if (at < 0 || matches(at, pattern)) {
                return at;
            }
        }
        return -1;
    }
}
