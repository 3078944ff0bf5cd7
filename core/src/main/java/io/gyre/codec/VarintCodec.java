package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;

/** Frames after a length in groups of seven bits, lowest first, with the top bit set on all but the last. */
final class VarintCodec extends SizedCodec {
    private static final int MAX_PREFIX_BYTES = 5;

    private final int maxFrameBytes;

    VarintCodec(int maxFrameBytes) {
        this.maxFrameBytes = maxFrameBytes;
    }

    @Override
    int readHeader(Buffer in) throws BadInputException {
        long length = 0;
        for (int i = 0; i < in.size(); i++) {
            byte group = in.getByte(i);
            length |= (group & 0x7fL) << (7 * i);
            if (length > maxFrameBytes) {
                throw tooLarge((group < 0 ? "at least " : "") + length, maxFrameBytes);
            }
            if (group >= 0) {
                in.skip(i + 1);
                return (int) length;
            }
            if (i + 1 == MAX_PREFIX_BYTES) {
                throw new BadInputException("a frame's varint length has more than " + MAX_PREFIX_BYTES + " bytes");
            }
        }
        return UNKNOWN;
    }

    @Override
    protected void encode(Bytes frame, Buffer out) {
        endWith(frame, out.writeVarint(frame.size()));
    }
}
