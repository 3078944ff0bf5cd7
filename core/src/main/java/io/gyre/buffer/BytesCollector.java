package io.gyre.buffer;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a known number of bytes into one {@link Bytes} as they arrive. Memory grows with what has arrived, never with
 * what a peer merely announced. For one thread at a time.
 */
public final class BytesCollector {
    /** It grows eightfold when this much comes at once, and otherwise doubles, as when memory is short. */
    private static final int FAST_BYTES = 20 * 1024;

    private final int total;
    private final int key;
    private byte[] array = Bytes.EMPTY.array;
    private int size;

    /** Starts collecting {@code total} bytes. */
    public BytesCollector(int total) {
        this(total, 0);
    }

    /** Starts collecting {@code total} bytes, which it unmasks as {@link Buffer#xor} would. */
    public BytesCollector(int total, int key) {
        if (total < 0) {
            throw new IllegalArgumentException("total must not be negative, but is " + total);
        }
        this.total = total;
        this.key = key;
    }

    /**
     * Consumes what is still missing, as far as {@code in} has it. Returns the whole value, or null if it needs more.
     */
    public @Nullable Bytes collect(Buffer in) {
        int count = Math.min(in.size(), total - size);
        if (size + count > array.length) {
            array = Arrays.copyOf(array, (int) Math.min(total, (count >= FAST_BYTES ? 8L : 2L) * (size + count)));
        }
        in.read(array, size, count);
        if (key != 0) {
            Buffer.xor(array, size, count, Integer.rotateLeft(key, Byte.SIZE * size));
        }
        size += count;
        return size == total ? new Bytes(array, 0, total) : null;
    }

    /** How many bytes have been collected. */
    public int size() {
        return size;
    }

    /** How many bytes of memory they take. */
    public int capacity() {
        return array.length;
    }

    /** How many bytes are missing if it has the memory for all of them, and until then 0. */
    public int spareBytes() {
        return array.length == total ? total - size : 0;
    }
}
