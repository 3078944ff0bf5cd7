package io.gyre.memory;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Where a {@code Buffer}'s bytes lie. The fields are here, in a package that users cannot reach, so that a
 * {@link ChunkPool} can change the storage under a buffer while the buffer stays the same object.
 *
 * <p>{@code start <= end <= limit}. Only {@code [start, end)} may be read and only {@code [end, limit)} written: the
 * rest of {@code memory} can hold another connection's bytes. With a pool, the memory is the window's own chunk, or
 * borrowed if there is no chunk. Without one it is on the heap.
 */
public abstract class Window {
    // Direct, like all storage on a loop, so that accesses there see one class.
    static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);
    private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    protected ByteBuffer memory = NOTHING;
    protected int start;
    protected int end;
    protected int limit;

    /** The only thread that may use the window, or null if it belongs to no loop. */
    protected @Nullable Thread owner;

    @Nullable
    ChunkPool pool;

    @Nullable
    Chunk chunk;

    protected Window() {}

    /** Makes {@code limit - end} at least {@code count}, in amortised constant time per byte. */
    protected final void makeRoom(int count) {
        int size = end - start;
        long needed = (long) size + count;
        if (needed > MAX_BYTES) {
            throw new IllegalArgumentException("a Buffer cannot hold " + needed + " bytes; the most is " + MAX_BYTES);
        }
        moveTo(Math.clamp(2L * size, (int) needed, MAX_BYTES));
    }

    /** Moves the bytes to new storage of at least the given capacity. */
    final void moveTo(int capacity) {
        Chunk fresh = pool == null ? null : pool.acquire(capacity);
        ByteBuffer target = fresh == null ? ByteBuffer.allocate(Math.max(capacity, 64)) : fresh.memory;
        int size = end - start;
        if (size > 0) {
            target.put(0, memory, start, size);
        }
        if (chunk != null && pool != null) {
            pool.release(chunk);
        }
        chunk = fresh;
        point(target, 0, size, target.capacity());
    }

    final void point(ByteBuffer memory, int start, int end, int limit) {
        this.memory = memory;
        this.start = start;
        this.end = end;
        this.limit = limit;
    }
}
