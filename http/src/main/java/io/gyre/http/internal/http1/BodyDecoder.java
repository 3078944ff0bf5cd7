package io.gyre.http.internal.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.BytesCollector;
import io.gyre.http.Headers;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Syntax;
import io.gyre.http.internal.message.Token;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes one body from the input, in pieces as they come. It belongs to the loop. */
final class BodyDecoder {
    static final long CHUNKED = Body.UNKNOWN;
    static final long UNTIL_EOF = -2;

    private static final int MAX_PIECE_BYTES = 64 * 1024;
    private static final int MIN_GATHERED_BYTES = 2048;
    private static final int MAX_CHUNK_LINE_BYTES = 4096;
    private static final int MAX_SIZE_DIGITS = 15;
    private static final int FREE_LINE_BYTES = 128;
    private static final int MAX_EXCESS_BYTES = 16 * 1024;
    private static final String QUOTED = "\"(?:[\\t !#-\\[\\]-~\\x80-\\xff]|\\\\[\\t -~\\x80-\\xff])*+\"";
    private static final Pattern EXTENSIONS = Pattern.compile("(?:[ \\t]*+;[ \\t]*+" + Token.PATTERN
            + "(?:[ \\t]*+=[ \\t]*+(?:" + Token.PATTERN + "|" + QUOTED + "))?+)*+");

    private enum State {
        DATA,
        CHUNK_LINE,
        CHUNK_END,
        TRAILERS
    }

    private final HeadReader trailers;
    private final long framing;
    private State state;
    private long left;
    private int searched;
    private long piecesBytes;
    private @Nullable BytesCollector whole;

    /** By how much long chunk lines have outweighed their data. They would otherwise escape every limit on a body. */
    private long excessBytes;

    BodyDecoder(HeadReader trailers, long framing) {
        this.trailers = trailers;
        this.framing = framing;
        state = framing == CHUNKED ? State.CHUNK_LINE : State.DATA;
        left = framing == UNTIL_EOF ? Long.MAX_VALUE : framing;
    }

    /** A piece, the end, or null if more is needed. */
    @Nullable
    Part decode(Buffer in) {
        while (true) {
            if (state == State.DATA && left == 0 && framing != CHUNKED) {
                return Part.End.PLAIN;
            }
            if (in.isEmpty()) {
                return null;
            }
            switch (state) {
                case DATA -> {
                    if (whole != null) {
                        Bytes all = whole.collect(in);
                        if (all == null) {
                            return null;
                        }
                        left = 0;
                        whole = null;
                        return new Part.Piece(all);
                    }
                    int count = (int) Math.min(left, Math.min(in.size(), MAX_PIECE_BYTES));
                    left -= count;
                    piecesBytes += count;
                    state = left == 0 && framing == CHUNKED ? State.CHUNK_END : state;
                    return new Part.Piece(in.readBytes(count));
                }
                case CHUNK_END -> {
                    if (trailers.lenient && in.getByte(0) == '\n') {
                        in.skip(1);
                        state = State.CHUNK_LINE;
                        continue;
                    }
                    if (in.getByte(0) != '\r' || (in.size() > 1 && in.getByte(1) != '\n')) {
                        throw Syntax.bad("a chunk's data is not followed by CRLF");
                    }
                    if (in.size() < 2) {
                        return null;
                    }
                    in.skip(2);
                    state = State.CHUNK_LINE;
                }
                case CHUNK_LINE -> {
                    if (!readChunkLine(in)) {
                        return null;
                    }
                }
                case TRAILERS -> {
                    Headers fields = trailers.search(in, false, HeadParser::trailers);
                    return fields == null ? null : new Part.End(fields.isEmpty() ? Headers.NONE : fields);
                }
            }
        }
    }

    /** The body is wanted whole. If its length is known and none of it has been taken, it then comes as one piece. */
    void gather() {
        if (framing > MIN_GATHERED_BYTES && left == framing) {
            whole = new BytesCollector(Math.toIntExact(framing));
        }
    }

    /** How much is left of a body of known length that comes in pieces; otherwise 0. */
    long unframedBytesLeft() {
        return framing > 0 && whole == null ? left : 0;
    }

    /** So many of those have gone another way. */
    void pass(int count) {
        left -= count;
        piecesBytes += count;
    }

    /** How much of its data has come. */
    long readBytes() {
        return whole == null ? piecesBytes : whole.size();
    }

    int heldBytes() {
        return whole == null ? 0 : whole.capacity();
    }

    int spareBytes() {
        return whole == null ? 0 : whole.spareBytes();
    }

    boolean endsAtEof() {
        return framing == UNTIL_EOF;
    }

    private boolean readChunkLine(Buffer in) {
        int size = Math.min(in.size(), MAX_CHUNK_LINE_BYTES);
        int feed = in.indexOf((byte) '\n', searched, size);
        if (feed < 0 && size == MAX_CHUNK_LINE_BYTES) {
            throw Syntax.bad("a chunk's first line is longer than " + MAX_CHUNK_LINE_BYTES + " bytes");
        }
        searched = feed < 0 ? size : 0;
        if (feed < 0) {
            return false;
        }
        int digits = 0;
        for (left = 0; HexFormat.isHexDigit(in.getByte(digits)); digits++) {
            if (left >>> (4 * (MAX_SIZE_DIGITS - 1)) != 0) {
                throw Syntax.bad("a chunk's size is too large");
            }
            left = (left << 4) + HexFormat.fromHexDigit(in.getByte(digits));
        }
        boolean crlf = digits > 0 && in.getByte(feed - 1) == '\r';
        int end = crlf ? feed - 1 : feed;
        while (trailers.lenient && end > digits && Syntax.isBlank(in.getByte(end - 1))) {
            end--;
        }
        if (digits == 0
                || !(crlf || trailers.lenient)
                || (digits < end
                        && !EXTENSIONS
                                .matcher(in.getString(digits, end - digits, ISO_8859_1))
                                .matches())) {
            throw Syntax.bad("a chunk does not begin with its size, any extensions, and CRLF");
        }
        excessBytes = Math.max(0, excessBytes + feed - FREE_LINE_BYTES - left);
        if (excessBytes > MAX_EXCESS_BYTES) {
            throw Syntax.bad("the chunks' extensions are far longer than their data");
        }
        in.skip(feed + 1);
        state = left == 0 ? State.TRAILERS : State.DATA;
        return true;
    }
}
