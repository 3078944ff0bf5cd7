package io.gyre.codec;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import io.gyre.codec.Codecs.LineEnd;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lines of text. */
final class LineCodec extends Codec<String, String> {
    private static final String PROBE = "\r\n";
    private static final char REPLACEMENT = 0xfffd;

    private final Charset charset;
    private final LineEnd end;
    private final int maxLineBytes;

    /** How many bytes are known to hold no line feed, so that a line that trickles in is searched once. */
    private int searched;

    LineCodec(Charset charset, LineEnd end, int maxLineBytes) {
        if (!charset.canEncode() || !Arrays.equals(PROBE.getBytes(charset), PROBE.getBytes(US_ASCII))) {
            throw new IllegalArgumentException(charset + " does not write CR and LF as ASCII does");
        }
        this.charset = charset;
        this.end = Objects.requireNonNull(end, "end");
        this.maxLineBytes = maxLineBytes;
    }

    @Override
    protected @Nullable String decode(Buffer in) throws BadInputException {
        int size = (int) Math.min(in.size(), maxLineBytes + 2L);
        int feed = in.indexOf((byte) '\n', searched, size);
        int stop = feed < 0 ? size : feed;
        int length = stop > 0 && in.getByte(stop - 1) == '\r' ? stop - 1 : stop;
        if (length > maxLineBytes) {
            throw BadInputException.tooLarge("a line is longer than maxLineBytes (" + maxLineBytes + ")");
        }
        if (feed < 0) {
            searched = size;
            return null;
        }
        searched = 0;
        String line = in.getString(0, length, charset);
        if (line.indexOf(REPLACEMENT) >= 0) {
            checkText(in.readBytes(length));
            in.skip(feed + 1 - length);
        } else {
            in.skip(feed + 1);
        }
        return line;
    }

    /** The replacement character stands for bytes that are not text, unless the peer really sent it. */
    private void checkText(Bytes line) throws BadInputException {
        try {
            var _ = charset.newDecoder().decode(line.asByteBuffer());
        } catch (CharacterCodingException e) {
            throw new BadInputException("a line is not valid " + charset);
        }
    }

    @Override
    protected boolean encodesLike(Codec<?, ?> other) {
        return other instanceof LineCodec that && charset.equals(that.charset) && end == that.end;
    }

    @Override
    protected void encode(String line, Buffer out) {
        if (line.indexOf('\n') >= 0) {
            throw new IllegalArgumentException(
                    "a line cannot hold a line feed, but has one at index " + line.indexOf('\n'));
        }
        int start = out.size();
        out.writeString(line, charset);
        // What cannot be encoded has been replaced. In UTF-8 that is only half a surrogate pair, by a question mark.
        boolean suspect = !charset.equals(UTF_8) || out.indexOf((byte) '?', start, out.size()) >= 0;
        if (suspect && !charset.newEncoder().canEncode(line)) {
            throw new IllegalArgumentException("a line has characters that " + charset + " lacks");
        }
        // A reader takes one CR before the LF as part of the line's end, so a CR that is the line's own needs another.
        if (end == LineEnd.CRLF || line.endsWith("\r")) {
            out.writeByte('\r');
        }
        out.writeByte('\n');
    }
}
