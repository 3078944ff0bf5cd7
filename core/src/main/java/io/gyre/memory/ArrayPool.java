package io.gyre.memory;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One loop's byte arrays, in powers of two, and the operations that put storage under a {@link Window} or take it away.
 * Only the thread that made the pool may use it, except to estimate its size. It keeps few free arrays, so a burst
 * leaves little behind.
 */
public final class ArrayPool {
    /** The most that a pool keeps in arrays that are not in use. */
    public static final int MAX_FREE_BYTES = 2 * 1024 * 1024;

    private static final int MIN_SHIFT = 8;
    private static final int MAX_SHIFT = 19;

    /** Takes received bytes where they lie. */
    @FunctionalInterface
    public interface Taker {
        /** Returns how many it took. */
        int take(ByteBuffer memory, int offset, int length) throws IOException;
    }

    /** Free arrays of one size, the most recently used (and so the most likely cached) last. */
    private record Shelf(ArrayDeque<byte[]> arrays) {}

    final Thread thread = Thread.currentThread();
    private final Shelf[] shelves = Stream.generate(() -> new Shelf(new ArrayDeque<>()))
            .limit(MAX_SHIFT + 1)
            .toArray(Shelf[]::new);
    private long bytesInUse;
    private int bytesFree;

    /** How long an array to share among the next messages, or 0 if the last ones gave no cause. */
    int sharedWanted;

    /** How much to pull next. It falls after a large message, and soon recovers among small ones. */
    int pullBytes = Window.PULL_BYTES;

    /** The array, under the window that is being read, whose consumed bytes messages refer to. They must not change. */
    byte @Nullable [] shared;

    // The receive memory that is lent, to one window at a time, and where that window's bytes end in it.
    private ByteBuffer lentMemory = ByteBuffer.wrap(Window.NOTHING);
    private int lentEnd;

    /** Makes a pool for the calling thread. */
    public ArrayPool() {}

    /** The size of all arrays that are under windows. */
    public long bytesInUse() {
        return bytesInUse;
    }

    /** The size of all arrays that wait to be used again. */
    public int bytesFree() {
        return bytesFree;
    }

    /** Binds a window that has no pool to this pool and its thread. */
    public void adopt(Window window) {
        window.pool = this;
        bytesInUse += window.array.length;
    }

    /** Undoes {@link #adopt}. The window keeps its bytes, and belongs to no thread. */
    public void disown(Window window) {
        if (window.pool == this) {
            tidy(window);
            window.pool = null;
            bytesInUse -= window.array.length;
        }
    }

    /**
     * Appends received bytes to a window. Many are copied only when and where they are needed, so {@link #tidy} must
     * follow before the memory changes.
     */
    public void lend(Window window, ByteBuffer memory, int offset, int length) {
        lentMemory = memory;
        lentEnd = offset + length;
        window.lent = length;
        if (length <= pullBytes) {
            window.pull(sharedWanted > 0 ? 1 : length);
        }
    }

    /** If all of a window's bytes are still in the receive memory, offers them there. Drops and counts those taken. */
    public int offerLent(Window window, Taker taker) throws IOException {
        boolean allLent = window.pool == this && window.lent > 0 && window.start == window.end;
        int taken = allLent ? taker.take(lentMemory, lentEnd - window.lent, window.lent) : 0;
        window.lent -= taken;
        return taken;
    }

    /** Leaves a window with nothing lent, and with no more storage than suits the bytes it holds. */
    public void tidy(Window window) {
        if (window.lent > 0) {
            window.makeRoom(0);
        }
        int size = window.end - window.start;
        if (size > 0) {
            if (window.array.length / 4 > Math.max(size, 1 << MIN_SHIFT) || window.isShared()) {
                window.moveTo(size);
            }
        } else if (window.array.length > 0) {
            release(window.array);
            window.array = Window.NOTHING;
            window.start = 0;
            window.end = 0;
        }
    }

    /** Makes room for {@code count} more bytes. */
    public void reserve(Window window, int count) {
        window.makeRoom(count);
    }

    /** Takes back the room of a window that has nothing lent, if none of it was used. */
    public void unreserve(Window window) {
        if (size(window) == 0) {
            tidy(window);
        }
    }

    /** The size of a window that has nothing lent, for its owner. */
    public static int size(Window window) {
        return window.end - window.start;
    }

    /** Copies the first {@code count} bytes of a window that has nothing lent, and leaves them there. */
    public static void peek(Window window, ByteBuffer target, int offset, int count) {
        target.put(offset, window.array, window.start, count);
    }

    int nextPullBytes() {
        int bytes = pullBytes;
        pullBytes = Math.min(4 * bytes, Window.PULL_BYTES);
        return bytes;
    }

    void copyLent(int lent, byte[] target, int offset, int count) {
        lentMemory.get(lentEnd - lent, target, offset, count);
    }

    void share(byte[] array) {
        shared = array;
        sharedWanted = 0;
        bytesInUse += array.length;
    }

    byte[] acquire(int capacity) {
        int shift = Math.max(MIN_SHIFT, Integer.SIZE - Integer.numberOfLeadingZeros(capacity - 1));
        byte[] array = shift > MAX_SHIFT ? null : shelves[shift].arrays.pollLast();
        if (array != null) {
            bytesFree -= array.length;
        } else {
            array = allocate(shift > MAX_SHIFT ? capacity : 1 << shift);
        }
        bytesInUse += array.length;
        return array;
    }

    void release(byte[] array) {
        int size = array.length;
        int shift = Integer.numberOfTrailingZeros(size);
        bytesInUse -= size;
        if (array == shared) {
            shared = null;
        } else if (size == 1 << shift
                && shift >= MIN_SHIFT
                && shift <= MAX_SHIFT
                && bytesFree + size <= MAX_FREE_BYTES) {
            bytesFree += size;
            shelves[shift].arrays.addLast(array);
        }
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

    WrongThreadException wrongThread() {
        return new WrongThreadException("this Buffer belongs to " + thread.getName() + ", not to "
                + Thread.currentThread() + "; copy what other threads need with readBytes");
    }
}
