package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import org.jspecify.annotations.Nullable;

/** Frames whose header says how long they are. */
abstract sealed class SizedCodec extends Codec<Bytes, Bytes> permits LengthFieldCodec, VarintCodec {
    static final int UNKNOWN = -1;

    /** The size of the message that is being collected. */
    private int pendingBytes = UNKNOWN;

    /** Consumes as much of a header as is not part of the message, and returns the message's size; or UNKNOWN. */
    abstract int readHeader(Buffer in) throws BadInputException;

    @Override
    protected final @Nullable Bytes decode(Buffer in) throws BadInputException {
        if (pendingBytes == UNKNOWN) {
            int size = readHeader(in);
            if (size == UNKNOWN) {
                return null;
            }
            if (size <= in.size()) {
                return in.readBytes(size);
            }
            pendingBytes = size;
        }
        Bytes frame = collect(in, pendingBytes);
        if (frame != null) {
            pendingBytes = UNKNOWN;
        }
        return frame;
    }

    static BadInputException tooLarge(String size, int maxFrameBytes) {
        return BadInputException.tooLarge("a frame announces " + size + " bytes; maxFrameBytes is " + maxFrameBytes);
    }
}
