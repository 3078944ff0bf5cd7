package io.gyre.memory;

import java.nio.ByteBuffer;

/**
 * A window's array as a {@code ByteBuffer}, for a cipher to work in place. A view reaches other connections' bytes, so
 * it must not get to users, and it is good only until the window is next used. For the window's owner.
 */
@SuppressWarnings("ByteBufferBackingArray") // all of these are wrapped arrays
public final class Views {
    private Views() {}

    /** The first {@code count} bytes, which stay in the window. */
    public static ByteBuffer front(Window window, int count) {
        if (count > window.end - window.start) {
            window.pull(count - (window.end - window.start));
        }
        return ByteBuffer.wrap(window.array, window.start, count);
    }

    /** Room for {@code count} more bytes. {@link #append} follows. */
    public static ByteBuffer room(Window window, int count) {
        window.makeRoom(count);
        return ByteBuffer.wrap(window.array, window.end, count);
    }

    /** Appends the bytes that were just put in a view of the window's room, or at the start of any other array. */
    public static void append(Window window, ByteBuffer filled, int count) {
        if (filled.array() != window.array) {
            window.makeRoom(count);
            System.arraycopy(filled.array(), 0, window.array, window.end, count);
        }
        window.end += count;
    }
}
