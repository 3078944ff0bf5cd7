package io.gyre.memory;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One loop's native storage, in powers of two, and the operations that put it under a {@link Window} or take it away.
 * Only the thread that made the pool may use it.
 */
public final class ChunkPool {
    private static final int MIN_SHIFT = 9;
    private static final int MAX_SHIFT = 21;

    private final Thread thread = Thread.currentThread();
    private final Runnable onGrowth;
    private final Shelf[] shelves =
            Stream.generate(Shelf::new).limit(MAX_SHIFT + 1).toArray(Shelf[]::new);
    private long bytesInUse;
    private long bytesAllocated;

    /** Free chunks of one size, the most recently used (and so the most likely cached) last. */
    private static final class Shelf {
        final ArrayDeque<Chunk> free = new ArrayDeque<>();
        int untouched;
    }

    /** Makes a pool that calls {@code onGrowth} whenever it allocates, so that its owner can plan a {@link #trim}. */
    public ChunkPool(Runnable onGrowth) {
        this.onGrowth = onGrowth;
    }

    /** The capacity of all chunks that are in use. */
    public long bytesInUse() {
        return bytesInUse;
    }

    /** The capacity of all chunks, in use or free. */
    public long bytesAllocated() {
        return bytesAllocated;
    }

    Chunk acquire(int capacity) {
        int shift = Math.max(MIN_SHIFT, shiftFor(capacity));
        Chunk chunk = null;
        if (shift <= MAX_SHIFT) {
            Shelf shelf = shelves[shift];
            chunk = shelf.free.pollLast();
            shelf.untouched = Math.min(shelf.untouched, shelf.free.size());
        }
        if (chunk == null) {
            chunk = new Chunk(shift <= MAX_SHIFT ? 1 << shift : capacity);
            bytesAllocated += chunk.capacity();
            onGrowth.run();
        }
        bytesInUse += chunk.capacity();
        return chunk;
    }

    /** Takes back a chunk that {@link #take} gave out. */
    public void release(Chunk chunk) {
        bytesInUse -= chunk.capacity();
        int shift = shiftFor(chunk.capacity());
        if (shift <= MAX_SHIFT) {
            shelves[shift].free.addLast(chunk);
        } else {
            free(chunk);
        }
    }

    /** Frees the chunks that nobody has needed since the last call. */
    public void trim() {
        for (Shelf shelf : shelves) {
            for (; shelf.untouched > 0; shelf.untouched--) {
                free(shelf.free.removeFirst());
            }
            shelf.untouched = shelf.free.size();
        }
    }

    /** Frees every chunk that is not in use. */
    public void close() {
        trim();
        trim();
    }

    /** Binds a window that has no pool to this pool and its thread. */
    public void adopt(Window window) {
        window.pool = this;
        window.owner = thread;
    }

    /** Undoes {@link #adopt}: the window's bytes move to the heap, and it belongs to no thread. */
    public void disown(Window window) {
        tidy(window);
        Chunk chunk = window.chunk;
        window.pool = null;
        window.owner = null;
        if (chunk != null) {
            window.moveTo(window.end - window.start);
            release(chunk);
        }
    }

    /** Appends bytes to a window, without a copy if it is empty. {@link #tidy} must follow before they change. */
    public void lend(Window window, ByteBuffer memory, int offset, int length) {
        if (window.start == window.end) {
            strip(window);
            window.point(memory, offset, offset + length, offset + length);
            return;
        }
        reserve(window, length);
        window.memory.put(window.end, memory, offset, length);
        window.end += length;
    }

    /** Leaves a window with no borrowed memory, and with no more storage than suits the bytes it holds. */
    public void tidy(Window window) {
        int size = window.end - window.start;
        if (size == 0) {
            strip(window);
        } else if (window.chunk == null || window.limit / 8 > Math.max(size, 1 << MIN_SHIFT)) {
            window.moveTo(size);
        }
    }

    /** Makes room for {@code count} more bytes. */
    public void reserve(Window window, int count) {
        if (window.limit - window.end < count) {
            window.makeRoom(count);
        }
    }

    /** Empties a window that has been written to, and returns the chunk with its bytes. */
    public Chunk take(Window window) {
        Chunk chunk = Objects.requireNonNull(window.chunk);
        chunk.start = window.start;
        chunk.end = window.end;
        window.chunk = null;
        window.point(Window.NOTHING, 0, 0, 0);
        return chunk;
    }

    private void strip(Window window) {
        if (window.chunk != null) {
            release(window.chunk);
            window.chunk = null;
        }
        window.point(Window.NOTHING, 0, 0, 0);
    }

    private void free(Chunk chunk) {
        bytesAllocated -= chunk.capacity();
        chunk.arena.close();
    }

    private static int shiftFor(int capacity) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(capacity - 1);
    }
}
