package io.gyre.spi.memory;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.internal.Bridge;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The storage under a {@link Buffer}, which can change while the buffer stays the same object. For its owner. */
public interface BufferAccess {
    BufferAccess BUFFERS = Bridge.open(Buffer.class, BufferAccess.class);

    /** Takes received bytes where they lie, and returns how many. */
    @FunctionalInterface
    interface Taker {
        int take(ByteBuffer memory, int offset, int length) throws IOException;
    }

    /** Binds a buffer to a pool and its thread. With null it keeps its bytes, and belongs to no thread. */
    void bind(Buffer buffer, @Nullable ArrayPool pool);

    /** Appends received bytes, most of which are copied only if needed. {@link #trim} follows before the memory changes. */
    void lend(Buffer buffer, ByteBuffer memory, int offset, int length);

    /** If all of a buffer's bytes are still in the receive memory, offers them there. Drops and counts those taken. */
    int offerLent(Buffer buffer, Taker taker) throws IOException;

    /** Leaves a buffer with nothing lent, and with no more storage than suits its bytes. */
    void trim(Buffer buffer);

    /** Empties a buffer that has no pool, and returns its bytes without copying them. */
    Bytes surrender(Buffer buffer);

    /** Makes room for {@code count} more bytes. */
    void reserve(Buffer buffer, int count);

    /** Copies the first {@code count} bytes of a buffer that has nothing lent, and leaves them there. */
    void peek(Buffer buffer, ByteBuffer target, int offset, int count);

    /** Consumes {@code count} bytes into the start of other memory, with one copy wherever they lie. */
    void moveTo(Buffer buffer, ByteBuffer target, int count);

    /** Appends the first {@code count} bytes of other memory. */
    void copyFrom(Buffer buffer, ByteBuffer source, int count);

    /**
     * The first {@code count} bytes, for a cipher to work in place. A view reaches other connections' bytes, so it must
     * not get to users, and it is good only until the buffer is next used.
     */
    ByteBuffer front(Buffer buffer, int count);

    /** A view of part of a value, which must not be written to. */
    ByteBuffer view(Bytes value, int from, int count);

    /** The first index of a value in part of an array, or -1. */
    int indexOf(byte[] array, byte value, int from, int to);

    /** How many of a buffer's first bytes are not in the receive memory. */
    int sizeOnHeap(Buffer buffer);

    /** A view of room for {@code count} more bytes. {@link #append} follows. */
    ByteBuffer room(Buffer buffer, int count);

    /** Appends the bytes that were just put in a view of the buffer's room, or at the start of any other array. */
    void append(Buffer buffer, ByteBuffer filled, int count);
}
