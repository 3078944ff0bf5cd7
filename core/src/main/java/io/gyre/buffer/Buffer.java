package io.gyre.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.internal.Bridge;
import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.memory.BufferAccess;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A queue of bytes: {@code write} appends, {@code read} consumes from the front, and {@code get} and {@code set} work
 * in place at an index counted from the front. Numbers are big-endian, unless their name ends in {@code LE}. Reaching past the end throws
 * {@link IndexOutOfBoundsException} and changes nothing.
 *
 * <p>A buffer that Gyre passes to a handler or a codec belongs to the channel's loop: on any other thread its methods
 * throw {@link WrongThreadException}. To keep or share bytes, use {@link #readBytes}. There is nothing to release. A
 * buffer made with {@code new} may be used by one thread at a time.
 */
public final class Buffer implements Payload, ByteInput {
    static final VarHandle SHORT = MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

    /** The order of the usual CPUs, in which the compiler can work on several words at once. */
    private static final VarHandle LITTLE_LONG =
            MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    static final int LARGE_BYTES = 2048;
    private static final int MEDIUM_BYTES = 3;
    private static final long ONES = 0x0101010101010101L;
    private static final long HIGH_BITS = 0x8080808080808080L;

    static {
        Bridge.offer(BufferAccess.class, new Storage());
    }

    // The bytes are array[start, end), and then `lent` more that are still in the loop's receive memory. Nothing else
    // in
    // the array may be read: it can hold another connection's bytes.
    byte[] array = Storage.NOTHING;
    int start;
    int end;
    int lent;

    @Nullable
    ArrayPool pool;

    /** Makes an empty buffer. */
    public Buffer() {}

    /** The number of bytes that can be read. */
    @Override
    public int size() {
        checkOwner();
        return end - start + lent;
    }

    /** How much memory it takes, which may be more than its size. */
    public int capacity() {
        return Math.max(size(), array.length);
    }

    /** Whether there is nothing to read. */
    @Override
    public boolean isEmpty() {
        return size() == 0;
    }

    /** The byte at an index. */
    @Override
    public byte getByte(int index) {
        int at = locate(index, Byte.BYTES);
        return array[at];
    }

    /** The two bytes at an index. */
    @Override
    public short getShort(int index) {
        int at = locate(index, Short.BYTES);
        return (short) SHORT.get(array, at);
    }

    /** The four bytes at an index. */
    @Override
    public int getInt(int index) {
        int at = locate(index, Integer.BYTES);
        return (int) INT.get(array, at);
    }

    /** The eight bytes at an index. */
    @Override
    public long getLong(int index) {
        int at = locate(index, Long.BYTES);
        return (long) LONG.get(array, at);
    }

    /** The {@code count} bytes at an index, as text. */
    public String getString(int index, int count, Charset charset) {
        int at = locate(index, count);
        return new String(array, at, count, charset);
    }

    /** Copies {@code length} bytes at an index to an array, and leaves them here. */
    public void get(int index, byte[] target, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, target.length);
        checkRange(index, length);
        if (pool != null && length > LARGE_BYTES) {
            pool.expectLargeMessages();
        }
        if (pool != null && start == end && length > 0) {
            pool.copyLent(lent - index, target, offset, length);
        } else {
            int at = locate(index, length);
            System.arraycopy(array, at, target, offset, length);
        }
    }

    /** The first index of {@code value} from {@code from} up to {@code to}, or -1. */
    @Override
    public int indexOf(byte value, int from, int to) {
        int at = locate(from, to - from);
        int found = indexOf(array, value, at, start + to);
        return found < 0 ? -1 : found - start;
    }

    static int indexOf(byte[] array, byte value, int from, int stop) {
        int at = from;
        long pattern = (value & 0xff) * ONES;
        for (; at <= stop - Long.BYTES; at += Long.BYTES) {
            long differences = (long) LITTLE_LONG.get(array, at) ^ pattern;
            // The lowest bit that this sets is in the first byte that is zero.
            long matches = (differences - ONES) & ~differences & HIGH_BITS;
            if (matches != 0) {
                return at + Long.numberOfTrailingZeros(matches) / Byte.SIZE;
            }
        }
        for (; at < stop; at++) {
            if (array[at] == value) {
                return at;
            }
        }
        return -1;
    }

    /** Consumes one byte. */
    @Override
    public byte readByte() {
        int at = consume(Byte.BYTES);
        return array[at];
    }

    /** Consumes two bytes. */
    @Override
    public short readShort() {
        int at = consume(Short.BYTES);
        return (short) SHORT.get(array, at);
    }

    /** Consumes three bytes, unsigned. */
    @Override
    public int readUnsignedMedium() {
        int at = consume(MEDIUM_BYTES);
        return Short.toUnsignedInt((short) SHORT.get(array, at)) << Byte.SIZE
                | Byte.toUnsignedInt(array[at + Short.BYTES]);
    }

    /** Consumes four bytes. */
    @Override
    public int readInt() {
        int at = consume(Integer.BYTES);
        return (int) INT.get(array, at);
    }

    /** Consumes eight bytes. */
    @Override
    public long readLong() {
        int at = consume(Long.BYTES);
        return (long) LONG.get(array, at);
    }

    /** Consumes four bytes, as IEEE 754 has them. */
    public float readFloat() {
        return Float.intBitsToFloat(readInt());
    }

    /** Consumes eight bytes, as IEEE 754 has them. */
    public double readDouble() {
        return Double.longBitsToDouble(readLong());
    }

    /** Consumes {@code count} bytes as a value that can be kept, and that has its own memory. */
    @Override
    public Bytes readBytes(int count) {
        checkOwner();
        int at = start;
        if (count < 0 || count > end - at) {
            return readMore(count);
        }
        byte[] source = array;
        byte[] copy = new byte[count];
        System.arraycopy(source, at, copy, 0, count);
        start = at + count;
        return new Bytes(copy, 0, count);
    }

    /** Consumes {@code count} bytes as UTF-8 text. */
    @Override
    public String readString(int count) {
        return readString(count, UTF_8);
    }

    /** Consumes {@code count} bytes as text. */
    public String readString(int count, Charset charset) {
        String text = getString(0, count, charset);
        start += count;
        return text;
    }

    /** Consumes exactly {@code length} bytes into an array. */
    public void read(byte[] target, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, target.length);
        checkRange(0, length);
        int near = Math.min(length, end - start);
        System.arraycopy(array, start, target, offset, near);
        start += near;
        if (near < length && pool != null) {
            pool.copyLent(lent, target, offset + near, length - near);
            lent -= length - near;
            if (length > LARGE_BYTES) {
                pool.expectLargeMessages();
            }
        }
    }

    /** Consumes as many bytes as there are and {@code target} has room for, and returns how many. */
    public int read(ByteBuffer target) {
        int count = Math.min(size(), target.remaining());
        int at = locate(0, count);
        target.put(array, at, count);
        start = at + count;
        return count;
    }

    /** Drops the first {@code count} bytes. */
    @Override
    public Buffer skip(int count) {
        checkOwner();
        if (count >= 0 && count <= end - start) {
            start += count;
        } else {
            checkRange(0, count);
            lent -= count - (end - start);
            start = end;
        }
        return this;
    }

    /** Drops all bytes after the first {@code size}. */
    public Buffer truncate(int size) {
        end = locate(size, 0);
        lent = 0;
        return this;
    }

    /** Drops all bytes. */
    public Buffer clear() {
        checkOwner();
        start = 0;
        end = 0;
        lent = 0;
        return this;
    }

    /** Appends the low eight bits of {@code value}. */
    public Buffer writeByte(int value) {
        int at = reserve(Byte.BYTES);
        array[at] = (byte) value;
        end = at + Byte.BYTES;
        return this;
    }

    /** Appends the low sixteen bits of {@code value}. */
    public Buffer writeShort(int value) {
        int at = reserve(Short.BYTES);
        SHORT.set(array, at, (short) value);
        end = at + Short.BYTES;
        return this;
    }

    /** Appends four bytes. */
    public Buffer writeInt(int value) {
        int at = reserve(Integer.BYTES);
        INT.set(array, at, value);
        end = at + Integer.BYTES;
        return this;
    }

    /** Appends eight bytes. */
    public Buffer writeLong(long value) {
        int at = reserve(Long.BYTES);
        LONG.set(array, at, value);
        end = at + Long.BYTES;
        return this;
    }

    /** Appends the low 24 bits of {@code value}. */
    public Buffer writeMedium(int value) {
        int at = reserve(MEDIUM_BYTES);
        SHORT.set(array, at, (short) (value >> Byte.SIZE));
        array[at + Short.BYTES] = (byte) value;
        end = at + MEDIUM_BYTES;
        return this;
    }

    /** Appends the low sixteen bits of {@code value}, little-endian. */
    public Buffer writeShortLE(int value) {
        return writeShort(Short.reverseBytes((short) value));
    }

    /** Appends the low 24 bits of {@code value}, little-endian. */
    public Buffer writeMediumLE(int value) {
        return writeMedium(Integer.reverseBytes(value) >>> Byte.SIZE);
    }

    /** Appends four bytes, little-endian. */
    public Buffer writeIntLE(int value) {
        return writeInt(Integer.reverseBytes(value));
    }

    /** Appends eight bytes, little-endian. */
    public Buffer writeLongLE(long value) {
        return writeLong(Long.reverseBytes(value));
    }

    /** Appends an unsigned varint; see {@link #varintSize}. */
    public Buffer writeVarint(long value) {
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            writeByte((int) rest | 0x80);
        }
        return writeByte((int) rest);
    }

    /** Appends a varint for {@link #readSignedVarint}. */
    public Buffer writeSignedVarint(long value) {
        return writeVarint(value << 1 ^ value >> (Long.SIZE - 1));
    }

    /** Appends four bytes, as IEEE 754 has them. */
    public Buffer writeFloat(float value) {
        return writeInt(Float.floatToRawIntBits(value));
    }

    /** Appends eight bytes, as IEEE 754 has them. */
    public Buffer writeDouble(double value) {
        return writeLong(Double.doubleToRawLongBits(value));
    }

    /** Appends text in UTF-8. */
    public Buffer writeString(String text) {
        return writeString(text, UTF_8);
    }

    /** Appends text. */
    public Buffer writeString(String text, Charset charset) {
        return write(text.getBytes(charset));
    }

    /** Appends bytes. */
    public Buffer write(Bytes source) {
        int count = source.size();
        int at = reserve(count);
        System.arraycopy(source.array, source.offset, array, at, count);
        end = at + count;
        return this;
    }

    /** Appends an array. */
    public Buffer write(byte[] source) {
        return write(source, 0, source.length);
    }

    /** Appends part of an array. */
    public Buffer write(byte[] source, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, source.length);
        int at = reserve(length);
        System.arraycopy(source, offset, array, at, length);
        end = at + length;
        return this;
    }

    /** Consumes and appends the remaining bytes of {@code source}. */
    public Buffer write(ByteBuffer source) {
        int count = source.remaining();
        int at = reserve(count);
        source.get(array, at, count);
        end = at + count;
        return this;
    }

    /** Consumes and appends all of another buffer. */
    public Buffer write(Buffer source) {
        return write(source, source.size());
    }

    /** Consumes and appends the first {@code count} bytes of another buffer. */
    public Buffer write(Buffer source, int count) {
        if (source == this) {
            throw new IllegalArgumentException("a Buffer cannot be written to itself");
        }
        source.checkRange(0, count);
        int at = reserve(count);
        source.read(array, at, count);
        end = at + count;
        return this;
    }

    /** Overwrites the byte at an index. */
    public Buffer setByte(int index, int value) {
        int at = locate(index, Byte.BYTES);
        array[at] = (byte) value;
        return this;
    }

    /** Overwrites the two bytes at an index. */
    public Buffer setShort(int index, int value) {
        int at = locate(index, Short.BYTES);
        SHORT.set(array, at, (short) value);
        return this;
    }

    /** Overwrites the four bytes at an index, for example a length that was not known when they were written. */
    public Buffer setInt(int index, int value) {
        int at = locate(index, Integer.BYTES);
        INT.set(array, at, value);
        return this;
    }

    /** Overwrites the three bytes at an index, little-endian, as MySQL has a packet's length. */
    public Buffer setMediumLE(int index, int value) {
        locate(index, 3);
        return setShort(index, Short.reverseBytes((short) value)).setByte(index + 2, value >> Short.SIZE);
    }

    /** Overwrites the four bytes at an index, little-endian. */
    public Buffer setIntLE(int index, int value) {
        return setInt(index, Integer.reverseBytes(value));
    }

    /** Overwrites the eight bytes at an index. */
    public Buffer setLong(int index, long value) {
        int at = locate(index, Long.BYTES);
        LONG.set(array, at, value);
        return this;
    }

    /** XORs {@code count} bytes at an index with a key that repeats, highest byte first, as WebSocket masks them. */
    public Buffer xor(int index, int count, int key) {
        int at = locate(index, count);
        xor(array, at, count, key);
        return this;
    }

    /** A stream that consumes the next {@code count} bytes. Closing it drops those that were not read. */
    public InputStream inputStream(int count) {
        checkRange(0, count);
        return new BufferStreams.In(this, count);
    }

    /** A stream that appends to this buffer. It needs no flushing or closing. */
    public OutputStream outputStream() {
        return new BufferStreams.Out(this);
    }

    /** Names the size only, so any thread may call it. */
    @Override
    public String toString() {
        return "Buffer[" + (end - start + lent) + " bytes]";
    }

    static void xor(byte[] bytes, int from, int count, int key) {
        long wide = Long.reverseBytes(((long) key << Integer.SIZE) | Integer.toUnsignedLong(key));
        int words = count / Long.BYTES;
        for (int i = 0; i < words; i++) {
            int at = from + i * Long.BYTES;
            LITTLE_LONG.set(bytes, at, (long) LITTLE_LONG.get(bytes, at) ^ wide);
        }
        for (int i = words * Long.BYTES; i < count; i++) {
            bytes[from + i] ^= (byte) (wide >>> (Byte.SIZE * i));
        }
    }

    /** Empties a buffer that has no pool, and returns its bytes without copying them. */
    Bytes surrender() {
        var bytes = new Bytes(array, start, size());
        array = Bytes.EMPTY.array;
        start = 0;
        end = 0;
        return bytes;
    }

    /** What is not in the array comes straight from the receive memory. */
    private Bytes readMore(int count) {
        checkRange(0, count);
        byte[] copy = new byte[count];
        read(copy, 0, count);
        return new Bytes(copy, 0, count);
    }

    /** Where in the array the given range of bytes begins. It may replace the array. */
    int locate(int index, int count) {
        checkOwner();
        if ((index | count) < 0 || index > end - start - count) {
            fetch(index, count);
        }
        return start + index;
    }

    private void fetch(int index, int count) {
        checkRange(index, count);
        Storage.pull(this, index + count - (end - start));
    }

    private void checkOwner() {
        if (pool != null) {
            pool.checkThread();
        }
    }

    private int consume(int count) {
        int at = locate(0, count);
        start = at + count;
        return at;
    }

    /** Where to append. The caller moves the end only after it has written, so a failure exposes no stale bytes. */
    private int reserve(int count) {
        checkOwner();
        if (array.length - end < count || lent > 0) {
            Storage.makeRoom(this, count);
        }
        return end;
    }

    private void checkRange(int index, int count) {
        if ((index | count) < 0 || index > size() - count) {
            throw new IndexOutOfBoundsException(
                    count + " bytes at index " + index + " are outside a Buffer of " + size() + " bytes");
        }
    }
}
