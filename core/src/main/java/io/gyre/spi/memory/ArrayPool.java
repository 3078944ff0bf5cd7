package io.gyre.spi.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.stream.Stream;

/**
 * One loop's byte arrays, in powers of two, and the receive memory that it has lent to a buffer. Only the thread that
 * made the pool may use it, except to estimate its size. It keeps few free arrays, so a burst leaves little behind.
 */
public final class ArrayPool {
    /** The most that a pool keeps in arrays that are not in use. */
    public static final int MAX_FREE_BYTES = 2 * 1024 * 1024;

    public static final int MIN_ARRAY_BYTES = 256;
    private static final int MAX_SHIFT = 19;

    /** How much to pull at a time: enough to make the call's cost vanish, and little enough to stay in the cache. */
    private static final int PULL_BYTES = 16 * 1024;

    /** Free arrays of one size, the most recently used (and so the most likely cached) last. */
    private record Shelf(ArrayDeque<byte[]> arrays) {}

    private final Thread thread = Thread.currentThread();
    private final Shelf[] shelves = Stream.generate(() -> new Shelf(new ArrayDeque<>()))
            .limit(MAX_SHIFT + 1)
            .toArray(Shelf[]::new);
    private long bytesInUse;
    private int bytesFree;

    /** How much to pull next. It falls after a large message, and soon recovers among small ones. */
    private int pullBytes = PULL_BYTES;

    // The receive memory that is lent, to one buffer at a time, and where that buffer's bytes end in it.
    private ByteBuffer lentMemory = ByteBuffer.allocate(0);
    private int lentEnd;

    /** Makes a pool for the calling thread. */
    public ArrayPool() {}

    public long bytesInUse() {
        return bytesInUse;
    }

    public int bytesFree() {
        return bytesFree;
    }

    /** Counts an array that a buffer brings along, or with a negative size takes away. */
    public void countInUse(int bytes) {
        bytesInUse += bytes;
    }

    public void checkThread() {
        if (thread != Thread.currentThread()) {
            throw wrongThread();
        }
    }

    public byte[] acquire(int capacity) {
        int shift = Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(capacity, MIN_ARRAY_BYTES) - 1);
        byte[] array = shift > MAX_SHIFT ? null : shelves[shift].arrays.pollLast();
        if (array != null) {
            bytesFree -= array.length;
        } else {
            array = allocate(shift > MAX_SHIFT ? capacity : 1 << shift);
        }
        bytesInUse += array.length;
        return array;
    }

    public void release(byte[] array) {
        int size = array.length;
        int shift = Integer.numberOfTrailingZeros(size);
        bytesInUse -= size;
        if (size == 1 << shift && size >= MIN_ARRAY_BYTES && shift <= MAX_SHIFT && bytesFree + size <= MAX_FREE_BYTES) {
            shelves[shift].arrays.addLast(array);
            bytesFree += size;
        }
    }

    /** Notes the memory that is lent, and returns whether it is so little that it should be pulled at once. */
    public boolean lend(ByteBuffer memory, int offset, int length) {
        lentMemory = memory;
        lentEnd = offset + length;
        return length <= pullBytes;
    }

    /** Copies from where the last {@code lent} bytes begin. */
    public void copyLent(int lent, byte[] target, int offset, int count) {
        lentMemory.get(lentEnd - lent, target, offset, count);
    }

    public void copyLent(int lent, ByteBuffer target, int offset, int count) {
        target.put(offset, lentMemory, lentEnd - lent, count);
    }

    public int offerLent(int lent, BufferAccess.Taker taker) throws IOException {
        return taker.take(lentMemory, lentEnd - lent, lent);
    }

    public int nextPullBytes() {
        int bytes = pullBytes;
        pullBytes = Math.min(4 * bytes, PULL_BYTES);
        return bytes;
    }

    /** A large message has been read from the lent bytes. If more follow, pulling ahead would copy them twice. */
    public void expectLargeMessages() {
        pullBytes = MIN_ARRAY_BYTES;
    }

    private byte[] allocate(int size) {
        if (size <= 1 << MAX_SHIFT && bytesFree + size > MAX_FREE_BYTES) {
            // The pool is full of sizes that are no longer wanted.
            for (Shelf shelf : shelves) {
                shelf.arrays.clear();
            }
            bytesFree = 0;
        }
        return new byte[size];
    }

    private WrongThreadException wrongThread() {
        return new WrongThreadException("this Buffer belongs to " + thread.getName() + ", not to "
                + Thread.currentThread() + "; copy what other threads need with readBytes");
    }
}
