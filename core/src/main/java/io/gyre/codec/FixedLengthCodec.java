package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Codec;
import org.jspecify.annotations.Nullable;

/** Frames of one size. */
final class FixedLengthCodec extends Codec<Bytes, Bytes> {
    private final int frameBytes;

    FixedLengthCodec(int frameBytes) {
        this.frameBytes = frameBytes;
    }

    @Override
    protected @Nullable Bytes decode(Buffer in) {
        return in.isEmpty() ? null : collect(in, frameBytes);
    }

    @Override
    protected void encode(Bytes frame, Buffer out) {
        if (frame.size() != frameBytes) {
            throw new IllegalArgumentException("a frame must have " + frameBytes + " bytes, but has " + frame.size());
        }
        endWith(frame, out);
    }
}
