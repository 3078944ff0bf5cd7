package io.gyre.fuzz;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.internal.http2.FrameTexts;
import java.util.HexFormat;
import java.util.List;

/** HTTP/2's frames, with header blocks that are put together from pieces of HPACK. */
final class Http2Frames {
    private static final int MAX_FRAME_BYTES = 9 + 16_384;

    /** One byte can stand for a field of 4 KiB. */
    private static final int WEIGHT = 512;

    private static final String GET = "828684418cf1e3c2e5f23a6ba0ab90f4ff";
    private static final List<String> FIELDS = List.of(
            "be",
            "bf",
            "83",
            "88",
            "20",
            "3fe11f",
            "5886a8eb10649cbf",
            "408825a849e95ba97d7f8925a849e95bb8e8b4bf",
            "0f1103613d31",
            "0f0d0131",
            "0001610362200a",
            "1f080161");

    private Http2Frames() {}

    static Decoder<?, ?> frames(Choices choices) {
        return blocks(choices)
                .with(more -> frame(
                        more.between(0, 10),
                        more.oneOf(List.of(0, 1, 4, 8, 0x24)),
                        more.between(0, 3),
                        "00".repeat(more.oneOf(List.of(0, 4, 5, 6, 8)))))
                .with(more -> frame(0, more.between(0, 9), 1, "01".repeat(more.size(Decoder.SIZE_BITS - 1))))
                .with(_ -> frame(1, 0, 1, GET))
                .with(more -> frame(9, 4 * more.between(0, 1), 1, more.oneOf(FIELDS)));
    }

    static Decoder<?, ?> blocks(Choices choices) {
        int limit = 200 + choices.size(Decoder.SIZE_BITS);
        return Decoder.of(() -> new FrameTexts(limit), MAX_FRAME_BYTES, 0)
                .with(more -> {
                    var block = new StringBuilder(more.between(0, 3) == 0 ? "" : GET);
                    for (int left = more.between(0, 8); left > 0; left--) {
                        block.append(
                                more.between(0, 3) == 0
                                        ? HexFormat.of().toHexDigits((byte) more.between(0, 255))
                                        : more.oneOf(FIELDS));
                    }
                    return frame(1, 4 + more.between(0, 1), 1, block.toString());
                })
                .weighing(WEIGHT);
    }

    private static Bytes frame(int type, int flags, int stream, String hex) {
        var out = new Buffer()
                .writeInt(((hex.length() / 2) << 8) | type)
                .writeByte(flags)
                .writeInt(stream)
                .write(HexFormat.of().parseHex(hex));
        return out.readBytes(out.size());
    }
}
