package io.gyre.buffer;

import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.memory.BufferAccess;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves a buffer's bytes between the loop's receive memory, its pooled arrays and arrays of the buffer's own. */
@SuppressWarnings("ByteBufferBackingArray") // all of these are wrapped arrays
final class Storage implements BufferAccess {
    static final byte[] NOTHING = {};
    private static final int MAX_BYTES = Integer.MAX_VALUE - 8;

    @Override
    public void bind(Buffer buffer, @Nullable ArrayPool pool) {
        if (buffer.pool != null) {
            trim(buffer);
            buffer.pool.countInUse(-buffer.array.length);
        }
        buffer.pool = pool;
        if (pool != null) {
            pool.countInUse(buffer.array.length);
        }
    }

    @Override
    public void lend(Buffer buffer, ByteBuffer memory, int offset, int length) {
        boolean small = Objects.requireNonNull(buffer.pool).lend(memory, offset, length);
        buffer.lent = length;
        if (small) {
            pull(buffer, length);
        }
    }

    @Override
    public int offerLent(Buffer buffer, Taker taker) throws IOException {
        boolean allLent = buffer.lent > 0 && buffer.start == buffer.end;
        int taken = allLent && buffer.pool != null ? buffer.pool.offerLent(buffer.lent, taker) : 0;
        buffer.lent -= taken;
        return taken;
    }

    @Override
    public void trim(Buffer buffer) {
        int size = buffer.end - buffer.start + buffer.lent;
        if (size == 0 && buffer.array.length > 0) {
            replace(buffer, NOTHING);
        } else if (size > 0) {
            makeRoom(buffer, 0);
            if (buffer.array.length / 4 > Math.max(size, ArrayPool.MIN_ARRAY_BYTES)) {
                moveTo(buffer, size);
            }
        }
    }

    @Override
    public Bytes surrender(Buffer buffer) {
        return buffer.surrender();
    }

    @Override
    public void reserve(Buffer buffer, int count) {
        makeRoom(buffer, count);
    }

    @Override
    public void peek(Buffer buffer, ByteBuffer target, int offset, int count) {
        target.put(offset, buffer.array, buffer.start, count);
    }

    @Override
    public void moveTo(Buffer buffer, ByteBuffer target, int count) {
        Objects.checkFromIndexSize(0, count, buffer.size());
        int near = Math.min(count, buffer.end - buffer.start);
        target.put(0, buffer.array, buffer.start, near);
        if (near < count) {
            Objects.requireNonNull(buffer.pool).copyLent(buffer.lent, target, near, count - near);
            if (count > Buffer.LARGE_BYTES) {
                buffer.pool.expectLargeMessages();
            }
        }
        buffer.skip(count);
    }

    @Override
    public void copyFrom(Buffer buffer, ByteBuffer source, int count) {
        makeRoom(buffer, count);
        source.get(0, buffer.array, buffer.end, count);
        buffer.end += count;
    }

    @Override
    public ByteBuffer front(Buffer buffer, int count) {
        int at = buffer.locate(0, count);
        return ByteBuffer.wrap(buffer.array, at, count);
    }

    @Override
    public ByteBuffer view(Bytes value, int from, int count) {
        return ByteBuffer.wrap(value.array, value.offset + from, count);
    }

    @Override
    public int indexOf(byte[] array, byte value, int from, int to) {
        return Buffer.indexOf(array, value, from, to);
    }

    @Override
    public int sizeOnHeap(Buffer buffer) {
        return buffer.end - buffer.start;
    }

    @Override
    public ByteBuffer room(Buffer buffer, int count) {
        makeRoom(buffer, count);
        return ByteBuffer.wrap(buffer.array, buffer.end, count);
    }

    @Override
    public void append(Buffer buffer, ByteBuffer filled, int count) {
        if (filled.array() == buffer.array) {
            buffer.end += count;
        } else {
            buffer.write(filled.array(), 0, count);
        }
    }

    /** Makes it possible to append {@code count} bytes at the end, in amortised constant time per byte. */
    static void makeRoom(Buffer buffer, int count) {
        fit(buffer, (long) buffer.lent + count);
        takeLent(buffer, buffer.lent);
    }

    /** Moves at least {@code count} of the lent bytes into the array. */
    static void pull(Buffer buffer, int count) {
        int usual = Objects.requireNonNull(buffer.pool).nextPullBytes() - (buffer.end - buffer.start);
        int pulled = Math.clamp(usual, count, buffer.lent);
        fit(buffer, pulled);
        takeLent(buffer, pulled);
    }

    private static void takeLent(Buffer buffer, int count) {
        if (count > 0 && buffer.pool != null) {
            buffer.pool.copyLent(buffer.lent, buffer.array, buffer.end, count);
            buffer.lent -= count;
            buffer.end += count;
        }
    }

    private static void fit(Buffer buffer, long count) {
        int size = buffer.end - buffer.start;
        if (buffer.array.length - buffer.end >= count) {
            return;
        }
        if (size + count > MAX_BYTES) {
            throw new IllegalArgumentException("a Buffer cannot hold " + (size + count) + " bytes");
        }
        if (buffer.start >= size && buffer.array.length - size >= count) {
            replace(buffer, buffer.array);
        } else {
            moveTo(buffer, Math.clamp(2L * size, (int) (size + count), MAX_BYTES));
        }
    }

    private static void moveTo(Buffer buffer, int capacity) {
        ArrayPool pool = buffer.pool;
        byte[] array = pool == null ? new byte[Math.max(capacity, 64)] : pool.acquire(capacity);
        try {
            replace(buffer, array);
        } catch (StackOverflowError e) {
            // The channel may go on, so the pool's count must stay right.
            if (pool != null && buffer.array != array) {
                pool.release(array);
            }
            throw e;
        }
    }

    /** Moves the bytes to the start of an array, which may be the same. */
    private static void replace(Buffer buffer, byte[] array) {
        byte[] old = buffer.array;
        System.arraycopy(old, buffer.start, array, 0, buffer.end - buffer.start);
        buffer.array = array;
        buffer.end -= buffer.start;
        buffer.start = 0;
        if (buffer.pool != null && old != array) {
            buffer.pool.release(old);
        }
    }
}
