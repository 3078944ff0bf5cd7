package io.gyre.testkit;

import io.gyre.buffer.Buffer;
import io.gyre.channel.ByteStage;

/** A byte stage whose key depends on the position, so that a byte lost or repeated under it spoils all that follow. */
final class Scrambler extends ByteStage {
    private int read;
    private int written;

    @Override
    protected void decode(Buffer in, Buffer out) {
        read = scramble(in, Math.min(in.size(), 3000), out, read);
    }

    @Override
    protected void encode(Buffer in, Buffer out) {
        written = scramble(in, in.size(), out, written);
    }

    private static int scramble(Buffer in, int count, Buffer out, int position) {
        byte[] bytes = new byte[count];
        in.read(bytes, 0, count);
        for (int i = 0; i < count; i++) {
            bytes[i] ^= (byte) ((position + i) % 251);
        }
        out.write(bytes);
        return position + count;
    }
}
