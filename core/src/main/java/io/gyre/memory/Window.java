package io.gyre.memory;

import org.jspecify.annotations.Nullable;

/**
 * Where a {@code Buffer}'s bytes lie. The fields are here, in a package that users cannot reach, so that an
 * {@link ArrayPool} can change the storage under a buffer while the buffer stays the same object.
 *
 * <p>The bytes are {@code array[start, end)}, and then {@code lent} more that are still in the loop's receive memory.
 * Nothing else in the array may be read: it can hold another connection's bytes.
 */
public abstract class Window {
    static final byte[] NOTHING = {};
    private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    /** How much to pull at a time: enough to make the call's cost vanish, and little enough to stay in the cache. */
    static final int PULL_BYTES = 16 * 1024;

    static final int MIN_PULL_BYTES = 256;

    private static final int SHARING_FACTOR = 16;

    /**
     * The array that holds the bytes.
     *
     * @hidden
     */
    protected byte[] array = NOTHING;
    /**
     * The index of the first byte.
     *
     * @hidden
     */
    protected int start;
    /**
     * The index after the last byte.
     *
     * @hidden
     */
    protected int end;
    /**
     * How many more bytes are in the loop's receive memory.
     *
     * @hidden
     */
    protected int lent;

    @Nullable
    ArrayPool pool;

    protected Window() {}

    /**
     * Throws unless the caller may use the window: on the pool's thread if it has a pool, and otherwise on any.
     *
     * @hidden
     */
    protected final void checkOwner() {
        ArrayPool owner = pool;
        if (owner != null && owner.thread != Thread.currentThread()) {
            throw owner.wrongThread();
        }
    }

    /**
     * Makes it possible to append {@code count} bytes at {@code end}, in amortised constant time per byte.
     *
     * @hidden
     */
    protected final void makeRoom(int count) {
        fit((long) lent + count);
        if (lent > 0) {
            int pulled = lent;
            takeLent(array, end, pulled);
            end += pulled;
        }
    }

    /**
     * Moves at least {@code count} of the lent bytes into the array.
     *
     * @hidden
     */
    protected final void pull(int count) {
        int size = end - start;
        int most = lent;
        if (pool != null && count <= pool.sharedWanted - size) {
            byte[] shared = new byte[Math.min(pool.sharedWanted, size + lent)];
            replace(shared);
            pool.share(shared);
        } else {
            most = Math.clamp((pool == null ? PULL_BYTES : pool.nextPullBytes()) - size, count, lent);
            fit(most);
        }
        int pulled = Math.min(most, array.length - end);
        takeLent(array, end, pulled);
        end += pulled;
    }

    /**
     * Moves the first {@code count} of the lent bytes straight to another array.
     *
     * @hidden
     */
    protected final void takeLent(byte[] target, int offset, int count) {
        if (pool != null) {
            pool.copyLent(lent, target, offset, count);
            lent -= count;
        }
    }

    /**
     * Copies some of the lent bytes straight to another array, and leaves them lent.
     *
     * @hidden
     */
    protected final void peekLent(int index, byte[] target, int offset, int count) {
        if (pool != null) {
            pool.copyLent(lent - index, target, offset, count);
        }
    }

    /**
     * A large message has been read from the lent bytes. If more follow, pulling ahead would copy them twice.
     *
     * @hidden
     */
    protected final void expectLargeMessages() {
        if (pool != null) {
            pool.pullBytes = MIN_PULL_BYTES;
        }
    }

    /**
     * Whether the next {@code count} bytes, a message of middling size, may stay in the array for good once they are
     * consumed. Such messages are gathered into arrays that are never reused, because allocating one array for each
     * makes the CPU wait for memory each time. Keeping one of them keeps at most {@code SHARING_FACTOR} times its size.
     *
     * @hidden
     */
    protected final boolean mayShare(int count) {
        if (pool == null) {
            return false;
        }
        int most = SHARING_FACTOR * count;
        if (count > end - start) {
            pool.sharedWanted = most;
            pull(count - (end - start));
        }
        pool.sharedWanted = most;
        return isShared() && array.length <= most;
    }

    final boolean isShared() {
        return pool != null && pool.shared == array;
    }

    private void fit(long count) {
        int size = end - start;
        if (array.length - end >= count) {
            return;
        }
        if (size + count > MAX_BYTES) {
            throw new IllegalArgumentException("a Buffer cannot hold " + (size + count) + " bytes");
        }
        if (start >= size && array.length - size >= count && !isShared()) {
            System.arraycopy(array, start, array, 0, size);
            start = 0;
            end = size;
        } else {
            moveTo(Math.clamp(2L * size, (int) (size + count), MAX_BYTES));
        }
    }

    /** Moves the array's bytes to another, of at least the given capacity. */
    final void moveTo(int capacity) {
        replace(pool == null ? new byte[Math.max(capacity, 64)] : pool.acquire(capacity));
    }

    private void replace(byte[] fresh) {
        int size = end - start;
        System.arraycopy(array, start, fresh, 0, size);
        if (pool != null) {
            pool.release(array);
        }
        array = fresh;
        start = 0;
        end = size;
    }
}
