package io.gyre.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An immutable sequence of bytes on the heap. It may be kept, and every method may be called from any thread. */
public final class Bytes implements Payload, ByteView, Comparable<Bytes> {
    /** No bytes. */
    public static final Bytes EMPTY = new Bytes(new byte[0], 0, 0);

    private static final int SHOWN_BYTES = 32;

    final byte[] array;
    final int offset;
    private final int size;

    /** Something that serialises itself to a stream, such as {@code message::writeTo}. */
    @FunctionalInterface
    public interface Source {
        /** Writes the bytes. */
        void writeTo(OutputStream out) throws IOException;
    }

    Bytes(byte[] array, int offset, int size) {
        this.array = array;
        this.offset = offset;
        this.size = size;
    }

    /** A copy of an array. */
    public static Bytes copyOf(byte[] array) {
        return copyOf(array, 0, array.length);
    }

    /** A copy of part of an array. */
    public static Bytes copyOf(byte[] array, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, array.length);
        return new Bytes(Arrays.copyOfRange(array, offset, offset + length), 0, length);
    }

    /** A copy of a buffer's remaining bytes. Its position does not move. */
    public static Bytes copyOf(ByteBuffer source) {
        return copyOf(source, source.position(), source.remaining());
    }

    /** A copy of part of a buffer. Its position does not move. */
    public static Bytes copyOf(ByteBuffer source, int index, int length) {
        Objects.checkFromIndexSize(index, length, source.limit());
        byte[] array = new byte[length];
        source.get(index, array);
        return new Bytes(array, 0, length);
    }

    /** Text in UTF-8. */
    public static Bytes of(String text) {
        return of(text, UTF_8);
    }

    /** Text in the given charset. */
    public static Bytes of(String text, Charset charset) {
        byte[] array = text.getBytes(charset);
        return new Bytes(array, 0, array.length);
    }

    /** What {@code source} writes, without the final copy that {@code toByteArray()} would make. */
    public static Bytes from(Source source) throws IOException {
        var buffer = new Buffer();
        source.writeTo(buffer.outputStream());
        return buffer.surrender();
    }

    /** The number of bytes. */
    @Override
    public int size() {
        return size;
    }

    /** Whether there are no bytes. */
    public boolean isEmpty() {
        return size == 0;
    }

    /** The byte at an index. */
    public byte get(int index) {
        return array[offset + Objects.checkIndex(index, size)];
    }

    @Override
    public byte getByte(int index) {
        return get(index);
    }

    @Override
    public short getShort(int index) {
        return (short) Buffer.SHORT.get(array, locate(index, Short.BYTES));
    }

    @Override
    public int getInt(int index) {
        return (int) Buffer.INT.get(array, locate(index, Integer.BYTES));
    }

    @Override
    public long getLong(int index) {
        return (long) Buffer.LONG.get(array, locate(index, Long.BYTES));
    }

    @Override
    public int indexOf(byte value, int from, int to) {
        int found = Buffer.indexOf(array, value, locate(from, to - from), offset + to);
        return found < 0 ? -1 : found - offset;
    }

    private int locate(int index, int count) {
        return offset + Objects.checkFromIndexSize(index, count, size);
    }

    /** A new reader, to parse these bytes from the front. */
    public ByteReader reader() {
        return new ByteReader(this);
    }

    /** The bytes from {@code from} up to {@code to}, sharing (and so keeping alive) this value's memory. */
    public Bytes slice(int from, int to) {
        Objects.checkFromToIndex(from, to, size);
        return new Bytes(array, offset + from, to - from);
    }

    /**
     * These bytes in memory of their own. A slice keeps alive all that it was cut from; call this before keeping a small
     * one for long.
     */
    public Bytes compact() {
        return size == array.length ? this : new Bytes(toArray(), 0, size);
    }

    /** A copy, as an array. */
    public byte[] toArray() {
        return Arrays.copyOfRange(array, offset, offset + size);
    }

    /** Copies these bytes to an index in a buffer. Its position does not move. */
    public void copyTo(ByteBuffer target, int index) {
        target.put(index, array, offset, size);
    }

    /** A read-only view. */
    public ByteBuffer asByteBuffer() {
        return ByteBuffer.wrap(array).slice(offset, size).asReadOnlyBuffer();
    }

    /** A stream over these bytes, for one thread. */
    public InputStream inputStream() {
        // The JDK's transferTo copies before it calls a stream that it does not trust, so the array stays private.
        return new ByteArrayInputStream(array, offset, size);
    }

    /** These bytes as UTF-8 text. */
    public String text() {
        return text(UTF_8);
    }

    /** These bytes as text in the given charset. */
    public String text(Charset charset) {
        return new String(array, offset, size, charset);
    }

    /** Compares as unsigned bytes, from the first. */
    @Override
    public int compareTo(Bytes other) {
        return Arrays.compareUnsigned(
                array, offset, offset + size, other.array, other.offset, other.offset + other.size);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bytes bytes && size == bytes.size && compareTo(bytes) == 0;
    }

    @Override
    public int hashCode() {
        return ByteBuffer.wrap(array, offset, size).hashCode();
    }

    /** The size and the first bytes in hexadecimal. For the content as text, use {@link #text()}. */
    @Override
    public String toString() {
        String hex = HexFormat.of().formatHex(array, offset, offset + Math.min(size, SHOWN_BYTES));
        return "Bytes[" + size + ": " + hex + (size > SHOWN_BYTES ? "...]" : "]");
    }
}
