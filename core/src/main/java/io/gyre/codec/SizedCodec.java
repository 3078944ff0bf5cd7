package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import org.jspecify.annotations.Nullable;

/** Frames whose header says how long they are. */
abstract sealed class SizedCodec extends Codec<Bytes, Bytes> permits LengthFieldCodec, VarintCodec {
    static final int UNKNOWN = -1;

    /** A smaller frame waits in the input until it is whole. */
    private static final int MIN_COLLECTED_BYTES = 16 * 1024;

    /** The size of the message whose header has been read. */
    private int pendingBytes = UNKNOWN;

    /** Consumes as much of a header as is not part of the message, and returns the message's size; or UNKNOWN. */
    abstract int readHeader(Buffer in) throws BadInputException;

    @Override
    protected final @Nullable Bytes decode(Buffer in) throws BadInputException {
        int size = pendingBytes;
        if (size == UNKNOWN) {
            size = readHeader(in);
        } else {
            pendingBytes = UNKNOWN;
        }
        if (size >= 0 && size < MIN_COLLECTED_BYTES && size <= in.size()) {
            return in.readBytes(size);
        }
        Bytes frame = size >= MIN_COLLECTED_BYTES ? collect(in, size) : null;
        if (frame == null) {
            pendingBytes = size;
        }
        return frame;
    }

    @Override
    protected final boolean isInsideMessage() {
        return pendingBytes != UNKNOWN;
    }

    static BadInputException tooLarge(String size, int maxFrameBytes) {
        return BadInputException.tooLarge("a frame announces " + size + " bytes; maxFrameBytes is " + maxFrameBytes);
    }
}
