package io.gyre.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Codec;
import io.gyre.channel.Stage;
import io.gyre.spi.loop.Checks;
import java.nio.charset.Charset;
import java.util.Objects;
import java.util.function.BiConsumer;

/**
 * The stock ways to cut a byte stream into messages. Each call makes a new codec, for one connection; any thread may
 * call them.
 *
 * <p>A message past its limit, or cut off by EOF, closes the channel after the earlier messages' answers have been
 * sent. Limits count a message without its framing, and apply to input only. A message that the framing cannot carry,
 * such as a line with a line feed in it, is refused when it is written.
 */
public final class Codecs {
    /** The default limit on a line: 64 KiB. */
    public static final int MAX_LINE_BYTES = 64 * 1024;

    /** The default limit on a frame: 1 MiB. */
    public static final int MAX_FRAME_BYTES = 1024 * 1024;

    /** What to write at the end of a line. Either is read. */
    public enum LineEnd {
        /** A line feed. */
        LF,
        /** A carriage return and a line feed. */
        CRLF
    }

    private static final LengthField FOUR_BYTES = LengthField.of(4);

    private Codecs() {}

    /** Lines of UTF-8 text of up to 64 KiB, read with LF or CRLF and written with LF. */
    public static Codec<String, String> lines() {
        return lines(MAX_LINE_BYTES);
    }

    /** Lines of UTF-8 text, read with LF or CRLF and written with LF. */
    public static Codec<String, String> lines(int maxLineBytes) {
        return lines(UTF_8, LineEnd.LF, maxLineBytes);
    }

    /** Lines in any charset that agrees with ASCII about CR and LF. Bytes that are not text in it are bad input. */
    public static Codec<String, String> lines(Charset charset, LineEnd end, int maxLineBytes) {
        return new LineCodec(charset, end, Checks.positive("maxLineBytes", maxLineBytes));
    }

    /** Frames of up to 1 MiB, each followed by a delimiter. */
    public static Codec<Bytes, Bytes> delimited(Bytes delimiter) {
        return delimited(delimiter, MAX_FRAME_BYTES);
    }

    /** Frames that are each followed by a delimiter. */
    public static Codec<Bytes, Bytes> delimited(Bytes delimiter, int maxFrameBytes) {
        return new DelimiterCodec(delimiter, Checks.positive("maxFrameBytes", maxFrameBytes));
    }

    /** No framing: whatever has arrived is a message. It turns raw input into values that may leave the loop. */
    public static Codec<Bytes, Bytes> bytes() {
        return new UnframedCodec();
    }

    /** Frames that all have one size. */
    public static Codec<Bytes, Bytes> fixedLength(int frameBytes) {
        return new FixedLengthCodec(Checks.positive("frameBytes", frameBytes));
    }

    /** Frames of up to 1 MiB, each after a four-byte big-endian length that does not count itself. */
    public static Codec<Bytes, Bytes> lengthPrefixed() {
        return lengthField(FOUR_BYTES);
    }

    /** Frames with a length somewhere in their header. */
    public static Codec<Bytes, Bytes> lengthField(LengthField layout) {
        return new LengthFieldCodec(layout);
    }

    /**
     * A stage above any of the frame codecs that turns each frame into a message, field by field. The reader's buffer
     * holds that frame alone: reading past its end is bad input, and what is left over is ignored.
     */
    public static <I, O> Stage<Bytes, Bytes, I, O> fields(
            ChannelPipeline.Converter<Buffer, I> reader, BiConsumer<O, Buffer> writer) {
        return new FieldsStage<>(Objects.requireNonNull(reader, "reader"), Objects.requireNonNull(writer, "writer"));
    }

    /** Frames of up to 1 MiB, each after its length as a varint, as protobuf's {@code writeDelimitedTo} writes them. */
    public static Codec<Bytes, Bytes> varintPrefixed() {
        return varintPrefixed(MAX_FRAME_BYTES);
    }

    /** Frames that each come after their length as a varint. */
    public static Codec<Bytes, Bytes> varintPrefixed(int maxFrameBytes) {
        return new VarintCodec(Checks.positive("maxFrameBytes", maxFrameBytes));
    }
}
