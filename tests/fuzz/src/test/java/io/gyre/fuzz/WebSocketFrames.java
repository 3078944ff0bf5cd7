package io.gyre.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.websocket.AllFrames;
import java.util.List;
import java.util.zip.Deflater;

/**
 * WebSocket's frame decoder, with samples of what a peer sends it.
 *
 * @param masked whether it is a server's
 */
record WebSocketFrames(boolean masked, boolean compression) {
    /** An unfinished control frame with its header, and the smallest buffer. */
    private static final int FRAMING_BYTES = 125 + 6 + 64;

    /** Text is checked at each read, with a decoder and buffers of its own. */
    private static final int WEIGHT = 16;

    /** A byte may inflate to a thousand. */
    private static final int INFLATING_WEIGHT = 256;

    private static final List<String> CONTROL_PAYLOADS =
            List.of("", "\3", "\3\350", "\3\350\303\251", "\3\355", "\23\207\303", "\3\350" + "x".repeat(123));

    Decoder<?, ?> decoder(int limit) {
        // Fragments are gathered in a buffer that doubles, and its room counts.
        return Decoder.of(
                        () -> new AllFrames(masked, compression, limit),
                        limit,
                        FRAMING_BYTES + Math.min(limit, Integer.MAX_VALUE / 2))
                .with(more -> message(more.size(Decoder.SIZE_BITS) - 1, more))
                .with(more -> message(Math.min(limit, 1 << Decoder.SIZE_BITS) + more.between(-1, 1), more))
                .with(this::control)
                .with(more -> {
                    long length = more.oneOf(List.of(0L, (long) limit, 1L << 31, 1L << 32, -1L));
                    return take(new Buffer()
                            .writeByte(more.oneOf(List.of(0x82, 0x81, 0x02, 0x80)))
                            .writeByte(masked ? 0xff : 0x7f)
                            .writeLong(length));
                })
                .weighing(compression ? INFLATING_WEIGHT : WEIGHT);
    }

    /** In up to three fragments, which may cut a character and have control frames between them. */
    private Bytes message(int size, Choices choices) {
        String letters = choices.oneOf(List.of("tuvwxyz", "a\u00e9\u65e5\ud83d\ude00\ufffd"));
        Bytes plain = Bytes.of(letters.repeat(size / 7 + 1)).slice(0, size);
        boolean compressed = compression && choices.between(0, 2) > 0;
        Bytes rest = compressed ? deflate(plain) : plain;
        int first = choices.between(1, 2) | (compressed ? 0x40 : 0);
        var out = new Buffer();
        for (int cuts = choices.oneOf(List.of(0, 0, 1, 2)); cuts > 0; cuts--, first = 0) {
            int cut = choices.between(0, rest.size());
            out.write(frame(first, rest.slice(0, cut), choices));
            out.write(choices.between(0, 2) == 2 ? control(choices) : Bytes.EMPTY);
            rest = rest.slice(cut, rest.size());
        }
        return take(out.write(frame(0x80 | first, rest, choices)));
    }

    private Bytes control(Choices choices) {
        return frame(choices.between(0x88, 0x8a), Bytes.of(choices.oneOf(CONTROL_PAYLOADS), ISO_8859_1), choices);
    }

    private Bytes frame(int first, Bytes payload, Choices choices) {
        int size = payload.size();
        var out = new Buffer().writeByte(first).writeByte((masked ? 0x80 : 0) | Math.min(size, 126));
        if (size >= 126) {
            out.writeShort(size);
        }
        int key = masked ? choices.between(0, 255) * 0x9e3779b1 : 0;
        if (masked) {
            out.writeInt(key);
        }
        return take(out.xor(out.write(payload).size() - size, size, key));
    }

    private static Bytes deflate(Bytes message) {
        try (var deflater = new Deflater(Deflater.BEST_SPEED, true)) {
            deflater.setInput(message.toArray());
            byte[] out = new byte[message.size() + 100];
            return Bytes.copyOf(out, 0, deflater.deflate(out, 0, out.length, Deflater.SYNC_FLUSH) - 4);
        }
    }

    private static Bytes take(Buffer all) {
        return all.readBytes(all.size());
    }
}
