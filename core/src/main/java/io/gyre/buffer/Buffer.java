package io.gyre.buffer;

import io.gyre.memory.Window;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Objects;

/**
 * A queue of bytes: {@code write} appends, {@code read} consumes from the front, and {@code get} and {@code set} work
 * in place at an index counted from the front. Numbers are big-endian. Reaching past the end throws
 * {@link IndexOutOfBoundsException} and changes nothing.
 *
 * <p>A buffer that Gyre passes to a handler or a codec lives in native memory and belongs to the channel's loop: on any
 * other thread its methods throw {@link WrongThreadException}. To keep or share bytes, use {@link #readBytes}. There is
 * nothing to release. A buffer made with {@code new} lives on the heap and may be used by one thread at a time.
 */
@SuppressWarnings("exports") // the superclass gives Gyre, and only Gyre, access to the storage
public final class Buffer extends Window implements Payload {
    private static final long ONES = 0x0101010101010101L;
    private static final long LOW_BITS = 0x7f7f7f7f7f7f7f7fL;

    /** Makes an empty buffer on the heap. */
    public Buffer() {}

    /** The number of bytes that can be read. */
    @Override
    public int size() {
        checkOwner();
        return end - start;
    }

    /** Whether there is nothing to read. */
    public boolean isEmpty() {
        return size() == 0;
    }

    /** The byte at an index. */
    public byte getByte(int index) {
        return memory.get(locate(index, Byte.BYTES));
    }

    /** The two bytes at an index. */
    public short getShort(int index) {
        return memory.getShort(locate(index, Short.BYTES));
    }

    /** The four bytes at an index. */
    public int getInt(int index) {
        return memory.getInt(locate(index, Integer.BYTES));
    }

    /** The eight bytes at an index. */
    public long getLong(int index) {
        return memory.getLong(locate(index, Long.BYTES));
    }

    /** The first index of {@code value} from {@code from} up to {@code to}, or -1. */
    public int indexOf(byte value, int from, int to) {
        int at = locate(from, to - from);
        int stop = start + to;
        long pattern = (value & 0xff) * ONES;
        for (; at <= stop - Long.BYTES; at += Long.BYTES) {
            long differences = memory.getLong(at) ^ pattern;
            // Sets the top bit of exactly those bytes that are zero; no carry crosses from one byte to the next.
            long matches = ~(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
            if (matches != 0) {
                return at - start + Long.numberOfLeadingZeros(matches) / Byte.SIZE;
            }
        }
        for (; at < stop; at++) {
            if (memory.get(at) == value) {
                return at - start;
            }
        }
        return -1;
    }

    /** Consumes one byte. */
    public byte readByte() {
        return memory.get(consume(Byte.BYTES));
    }

    /** Consumes two bytes. */
    public short readShort() {
        return memory.getShort(consume(Short.BYTES));
    }

    /** Consumes four bytes. */
    public int readInt() {
        return memory.getInt(consume(Integer.BYTES));
    }

    /** Consumes eight bytes. */
    public long readLong() {
        return memory.getLong(consume(Long.BYTES));
    }

    /** Consumes {@code count} bytes as a value that can be kept. */
    public Bytes readBytes(int count) {
        return new Bytes(readArray(count), 0, count);
    }

    /** Consumes {@code count} bytes as text. */
    public String readString(int count, Charset charset) {
        return new String(readArray(count), charset);
    }

    /** Consumes exactly {@code length} bytes into an array. */
    public void read(byte[] target, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, target.length);
        memory.get(consume(length), target, offset, length);
    }

    /** Consumes as many bytes as there are and {@code target} has room for, and returns how many. */
    public int read(ByteBuffer target) {
        int count = Math.min(size(), target.remaining());
        target.put(target.position(), memory, start, count).position(target.position() + count);
        start += count;
        return count;
    }

    /** Drops the first {@code count} bytes. */
    public Buffer skip(int count) {
        consume(count);
        return this;
    }

    /** Drops all bytes after the first {@code size}. */
    public Buffer truncate(int size) {
        end = locate(size, 0);
        return this;
    }

    /** Drops all bytes. */
    public Buffer clear() {
        return truncate(0);
    }

    /** Appends the low eight bits of {@code value}. */
    public Buffer writeByte(int value) {
        int at = reserve(Byte.BYTES);
        memory.put(at, (byte) value);
        end = at + Byte.BYTES;
        return this;
    }

    /** Appends the low sixteen bits of {@code value}. */
    public Buffer writeShort(int value) {
        int at = reserve(Short.BYTES);
        memory.putShort(at, (short) value);
        end = at + Short.BYTES;
        return this;
    }

    /** Appends four bytes. */
    public Buffer writeInt(int value) {
        int at = reserve(Integer.BYTES);
        memory.putInt(at, value);
        end = at + Integer.BYTES;
        return this;
    }

    /** Appends eight bytes. */
    public Buffer writeLong(long value) {
        int at = reserve(Long.BYTES);
        memory.putLong(at, value);
        end = at + Long.BYTES;
        return this;
    }

    /** Appends text. */
    public Buffer writeString(String text, Charset charset) {
        return write(text.getBytes(charset));
    }

    /** Appends bytes. */
    public Buffer write(Bytes source) {
        return append(source.array, source.offset, source.size());
    }

    /** Appends an array. */
    public Buffer write(byte[] source) {
        return append(source, 0, source.length);
    }

    /** Appends part of an array. */
    public Buffer write(byte[] source, int offset, int length) {
        return append(source, Objects.checkFromIndexSize(offset, length, source.length), length);
    }

    /** Consumes and appends the remaining bytes of {@code source}. */
    public Buffer write(ByteBuffer source) {
        int position = source.position();
        int count = source.remaining();
        append(source, position, count);
        source.position(position + count);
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
        append(source.memory, source.locate(0, count), count);
        source.start += count;
        return this;
    }

    /** Overwrites the byte at an index. */
    public Buffer setByte(int index, int value) {
        memory.put(locate(index, Byte.BYTES), (byte) value);
        return this;
    }

    /** Overwrites the two bytes at an index. */
    public Buffer setShort(int index, int value) {
        memory.putShort(locate(index, Short.BYTES), (short) value);
        return this;
    }

    /** Overwrites the four bytes at an index, for example a length that was not known when they were written. */
    public Buffer setInt(int index, int value) {
        memory.putInt(locate(index, Integer.BYTES), value);
        return this;
    }

    /** Overwrites the eight bytes at an index. */
    public Buffer setLong(int index, long value) {
        memory.putLong(locate(index, Long.BYTES), value);
        return this;
    }

    /** A stream that consumes the next {@code count} bytes. Closing it drops those that were not read. */
    public InputStream inputStream(int count) {
        locate(0, count);
        return new BufferStreams.In(this, count);
    }

    /** A stream that appends to this buffer. It needs no flushing or closing. */
    public OutputStream outputStream() {
        return new BufferStreams.Out(this);
    }

    /** Names the size only, so any thread may call it. */
    @Override
    public String toString() {
        return "Buffer[" + (end - start) + " bytes]";
    }

    /** Empties a heap buffer and returns its bytes without copying them. */
    @SuppressWarnings("ByteBufferBackingArray") // heap storage is never a slice
    Bytes surrender() {
        Bytes bytes = isEmpty() ? Bytes.EMPTY : new Bytes(memory.array(), start, size());
        start = end;
        limit = end;
        return bytes;
    }

    private byte[] readArray(int count) {
        int at = locate(0, count);
        byte[] array = new byte[count];
        memory.get(at, array, 0, count);
        start = at + count;
        return array;
    }

    private Buffer append(byte[] source, int offset, int count) {
        int at = reserve(count);
        memory.put(at, source, offset, count);
        end = at + count;
        return this;
    }

    private void append(ByteBuffer source, int offset, int count) {
        int at = reserve(count);
        memory.put(at, source, offset, count);
        end = at + count;
    }

    /** Where in memory the given range of readable bytes begins. */
    private int locate(int index, int count) {
        int size = size();
        if ((index | count) < 0 || index > size - count) {
            throw outOfBounds(index, count);
        }
        return start + index;
    }

    private int consume(int count) {
        int at = locate(0, count);
        start = at + count;
        return at;
    }

    // The caller moves the end only after it has written, so that a failed copy exposes no stale bytes.
    private int reserve(int count) {
        checkOwner();
        if (limit - end < count) {
            makeRoom(count);
        }
        return end;
    }

    private void checkOwner() {
        Thread thread = owner;
        if (thread != Thread.currentThread() && thread != null) {
            throw wrongThread(thread);
        }
    }

    private IndexOutOfBoundsException outOfBounds(int index, int count) {
        return new IndexOutOfBoundsException(
                count + " bytes at index " + index + " are outside a Buffer of " + (end - start) + " bytes");
    }

    private static WrongThreadException wrongThread(Thread owner) {
        return new WrongThreadException("this Buffer belongs to " + owner.getName() + ", not to "
                + Thread.currentThread() + "; copy what other threads need with readBytes");
    }
}
