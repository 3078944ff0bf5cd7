package io.gyre.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.codec.Codecs;
import io.gyre.codec.Codecs.LineEnd;
import io.gyre.codec.LengthField;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Every decoder, by name. One entry here puts a decoder in the property test and in {@code ./run fuzz}. */
final class Decoders {
    private static final List<String> CHARSETS =
            List.of("ISO-8859-1", "US-ASCII", "windows-1252", "Shift_JIS", "GB18030");

    static final Map<String, Function<Choices, Decoder<?, ?>>> BY_NAME = new TreeMap<>(Map.ofEntries(
            entry("lines", choices -> lines(UTF_8, choices)),
            entry("linesInCharset", choices -> lines(Charset.forName(choices.oneOf(CHARSETS)), choices)),
            entry("delimited", Decoders::delimited),
            entry("fixedLength", choices -> fixedLength(limit(choices))),
            entry("lengthPrefixed", _ -> lengthPrefixed()),
            entry("lengthField", Decoders::lengthField),
            entry("varintPrefixed", choices -> varintPrefixed(limit(choices))),
            entry("httpRequests", Protocols::httpRequests),
            entry("httpResponses", Protocols::httpResponses),
            entry("http2Frames", Http2Frames::frames),
            entry("hpack", Http2Frames::blocks),
            entry("webSocketServer", choices -> new WebSocketFrames(true, false).decoder(limit(choices))),
            entry("webSocketClient", choices -> new WebSocketFrames(false, false).decoder(limit(choices))),
            entry("webSocketServerDeflate", choices -> new WebSocketFrames(true, true).decoder(limit(choices))),
            entry("webSocketClientDeflate", choices -> new WebSocketFrames(false, true).decoder(limit(choices))),
            entry("proxyHeaders", _ -> Protocols.proxyHeaders()),
            entry("resp", _ -> Protocols.resp()),
            entry("bytes", _ -> Decoder.of(Codecs::bytes, 0, 0).meaning(Decoders::join))));

    private Decoders() {}

    private static Decoder<?, ?> lines(Charset charset, Choices choices) {
        int limit = limit(choices);
        LineEnd end = choices.oneOf(List.of(LineEnd.values()));
        return Decoder.of(() -> Codecs.lines(charset, end, limit), limit, "\r".length())
                .messages("x"::repeat)
                .words("\n", "\r", "\r\n")
                .with(more -> Bytes.of(more.oneOf(List.of("é", "日", "\ud83d\ude00", "\ufffd")), charset));
    }

    /** With so few letters, most delimiters overlap themselves. */
    private static Decoder<?, ?> delimited(Choices choices) {
        int limit = limit(choices);
        var letters = new StringBuilder();
        for (int left = choices.between(1, 8); left > 0; left--) {
            letters.append(choices.oneOf(List.of("a", "b", "\0")));
        }
        String delimiter = letters.toString();
        return Decoder.of(() -> Codecs.delimited(Bytes.of(delimiter), limit), limit, delimiter.length() - 1)
                .messages(Decoders::filler)
                .words(delimiter, "a", "b");
    }

    private static Decoder<?, ?> fixedLength(int size) {
        return Decoder.of(() -> Codecs.fixedLength(size), size, 0).messages(Decoders::filler);
    }

    private static Decoder<?, ?> lengthPrefixed() {
        return Decoder.of(Codecs::lengthPrefixed, Codecs.MAX_FRAME_BYTES, 0)
                .messages(Decoders::filler)
                .words("\0\17\377\377", "\0\20\0\0", "\0\20\0\1", "\177\377\377\377", "\200\0\0\0");
    }

    private static Decoder<?, ?> lengthField(Choices choices) {
        int fieldBytes = choices.oneOf(List.of(1, 2, 3, 4, 8));
        ByteOrder order = choices.oneOf(List.of(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN));
        int offset = choices.size(6) - 1;
        int header = offset + fieldBytes;
        int adjustment = choices.oneOf(
                List.of(0, 0, -fieldBytes, -header, choices.between(-20, 20), Integer.MIN_VALUE, Integer.MAX_VALUE));
        int strip = choices.oneOf(List.of(0, fieldBytes, header, choices.between(0, header + 8)));
        var layout = new LengthField(fieldBytes, order, offset, adjustment, strip, limit(choices));
        return Decoder.of(() -> Codecs.lengthField(layout), layout.maxFrameBytes(), Math.max(header, strip))
                .messages(size -> filler(size + (offset == 0 && strip == fieldBytes ? 0 : strip)));
    }

    private static Decoder<?, ?> varintPrefixed(int limit) {
        return Decoder.of(() -> Codecs.varintPrefixed(limit), limit, 4)
                .messages(Decoders::filler)
                .words("\0", "\200", "\200\200\100", "\377\377\377\377\7", "\200\200\200\200\200");
    }

    /** Mostly one that input can reach, and sometimes one at which sums overflow. */
    private static int limit(Choices choices) {
        return choices.between(0, 7) == 7 ? Integer.MAX_VALUE - choices.between(0, 2) : choices.size(Decoder.SIZE_BITS);
    }

    /** Letters that vary, so that a frame whose bytes were moved is a different frame. */
    static Bytes filler(int size) {
        return Bytes.of("tuvwxyz".repeat(size / 7 + 1)).slice(0, size);
    }

    private static Bytes join(List<Bytes> parts) {
        var all = new Buffer();
        parts.forEach(all::write);
        return all.readBytes(all.size());
    }
}
