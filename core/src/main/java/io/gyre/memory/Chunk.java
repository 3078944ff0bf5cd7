package io.gyre.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * A block of native memory from a {@link ChunkPool}, and the range of it that holds data. Its arena is confined to the
 * pool's thread, so the JDK itself refuses any access from another thread or after the block is freed.
 */
public final class Chunk {
    final Arena arena = Arena.ofConfined();
    final ByteBuffer memory;
    private final long address;
    int start;
    int end;

    Chunk(int capacity) {
        MemorySegment segment = arena.allocate(capacity, Long.BYTES);
        memory = segment.asByteBuffer();
        address = segment.address();
    }

    /** How much memory the block takes. */
    public int capacity() {
        return memory.capacity();
    }

    /** How many bytes of data it holds. */
    public int size() {
        return end - start;
    }

    /** The address of the first byte of data. */
    public long address() {
        return address + start;
    }

    /** A view of the data. */
    public ByteBuffer view() {
        return memory.slice(start, size());
    }

    /** Drops the first {@code count} bytes of data. */
    public void skip(int count) {
        start += count;
    }
}
