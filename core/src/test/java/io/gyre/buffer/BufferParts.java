package io.gyre.buffer;

/** Where a buffer's bytes lie. */
public final class BufferParts {
    private BufferParts() {}

    public static int inArray(Buffer buffer) {
        return buffer.end - buffer.start;
    }
}
