package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Codec;
import org.jspecify.annotations.Nullable;

/** Bytes as they come. */
final class UnframedCodec extends Codec<Bytes, Bytes> {
    @Override
    protected @Nullable Bytes decode(Buffer in) {
        return in.isEmpty() ? null : in.readBytes(in.size());
    }

    @Override
    protected void encode(Bytes bytes, Buffer out) {
        endWith(bytes, out);
    }
}
