package io.gyre.compression;

import io.gyre.buffer.Buffer;

/** Compresses one stream. For one thread at a time. Close it in any case, since it may hold native memory. */
public interface Encoder extends AutoCloseable {
    /** Consumes all of {@code in}, and appends what lets a reader have all of it. */
    void encode(Buffer in, Buffer out);

    /** As {@link #encode}, and ends the stream. */
    void finish(Buffer in, Buffer out);

    /** About how much memory it holds, on the heap or off it. */
    long heldBytes();

    @Override
    void close();
}
