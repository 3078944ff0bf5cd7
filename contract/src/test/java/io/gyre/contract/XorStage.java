package io.gyre.contract;

import io.gyre.buffer.Buffer;
import io.gyre.channel.ByteStage;

/** A toy cipher whose key changes with each byte, so that a byte which skips it or passes twice spoils the rest. */
final class XorStage extends ByteStage {
    private final Keystream reading = new Keystream();
    private final Keystream writing = new Keystream();

    /** One direction of the cipher. A test's plain socket needs one for what it sends and one for what it reads. */
    static final class Keystream {
        private int position;

        byte[] apply(byte[] bytes) {
            byte[] result = new byte[bytes.length];
            for (int i = 0; i < bytes.length; i++) {
                result[i] = (byte) (bytes[i] ^ (1 + position++ % 251));
            }
            return result;
        }
    }

    @Override
    protected void decode(Buffer in, Buffer out) {
        out.write(reading.apply(in.readBytes(in.size()).toArray()));
    }

    @Override
    protected void encode(Buffer in, Buffer out) {
        out.write(writing.apply(in.readBytes(in.size()).toArray()));
    }
}
