package io.gyre.compression;

import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;

/** Inflates one stream, or several in a row. For one thread at a time. Close it in any case, since it holds native memory. */
public interface Decoder extends AutoCloseable {
    /** The most that one call appends. */
    int STEP_BYTES = 32 * 1024;

    /** Takes one step. Call it again for as long as it consumes or appends anything. */
    void decode(Buffer in, Buffer out) throws BadInputException;

    /** Whether the input so far is whole. Input that ends when it is not has been cut short. */
    boolean isFinished();

    /** About how much memory it holds, on the heap or off it. */
    long heldBytes();

    @Override
    void close();
}
