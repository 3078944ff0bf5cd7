package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.zip.Deflater;

/** A client's frames, made without any of the code under test. */
final class Frames {
    private Frames() {}

    static Bytes hex(String digits) {
        return Bytes.copyOf(HexFormat.of().parseHex(digits.replace(" ", "")));
    }

    static Bytes frame(int first, Bytes payload) {
        return frame(first, payload, 0x37fa213d);
    }

    static Bytes frame(int first, Bytes payload, int key) {
        int size = payload.size();
        var out = new Buffer().writeByte(first);
        if (size < 126) {
            out.writeByte(0x80 | size);
        } else if (size < 65536) {
            out.writeByte(0xfe).writeShort(size);
        } else {
            out.writeByte(0xff).writeLong(size);
        }
        out.writeInt(key);
        for (int i = 0; i < size; i++) {
            out.writeByte(payload.get(i) ^ (key >> (24 - 8 * (i % 4))));
        }
        return out.readBytes(out.size());
    }

    static Bytes deflated(Bytes message) {
        try (var deflater = new Deflater(Deflater.BEST_COMPRESSION, true)) {
            deflater.setInput(message.toArray());
            byte[] out = new byte[message.size() + 100];
            int size = deflater.deflate(out, 0, out.length, Deflater.SYNC_FLUSH);
            return Bytes.copyOf(Arrays.copyOf(out, size - 4));
        }
    }
}
