package io.gyre.http.internal.http1;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.http.HttpException;
import io.gyre.http.internal.message.Syntax;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Takes heads or trailers from the input. Those that arrive whole are parsed in one pass over one copy, which pipelined
 * ones share. One that does not is searched for its end, each byte once, and parsed then. It belongs to the loop.
 */
final class HeadReader {
    /** A request that is kept keeps its copy alive. */
    private static final int MAX_SHARED_BYTES = 4096;

    private static final Pattern LINE_FEED = Pattern.compile("\n");

    /** One of the parser's methods. */
    interface Grammar<T> {
        @Nullable
        T parse(HeadParser parser);
    }

    final HeadParser parser;

    private final int maxHeadBytes;

    /** How much of an unfinished head holds no empty line; -1 if there is no such head. */
    private int searched = -1;

    /** How much to copy for a first try. After a long head, the next is likely as long. */
    private int copyBytes = MAX_SHARED_BYTES;

    /** Whether that head has more than the empty lines that may come before it. */
    private boolean begun;

    /** Whether a field that frames a body had to be mended, so that the peer may have meant another end. */
    boolean hasDoubts;

    /** Whether it takes what is malformed but unambiguous, as a client does. */
    final boolean lenient;

    HeadReader(int maxTargetBytes, int maxHeadBytes, boolean lenient) {
        this.lenient = lenient;
        parser = new HeadParser(maxTargetBytes);
        this.maxHeadBytes = maxHeadBytes;
    }

    boolean isInsideHead() {
        return begun;
    }

    /** Whether there have been empty lines since the last message, and nothing else. */
    boolean isAfterEmptyLines() {
        return searched >= 0 && !begun;
    }

    /** Forgets any unfinished head. */
    void reset() {
        parser.unload();
        searched = -1;
        begun = false;
    }

    /** Makes ready for {@link HeadParser}'s first try at input that is not empty. Returns 0 if there must be none. */
    int begin(Buffer in) {
        if (searched < 0 && parser.remaining() == 0) {
            parser.load(in, Math.min(in.size(), Math.min(maxHeadBytes, copyBytes)));
        }
        return parser.remaining();
    }

    /** That try has succeeded. The copy is kept for a next head, if that is known to begin in it. */
    void consume(Buffer in, int before, long bodyLength) {
        int length = before - parser.remaining();
        in.skip(length);
        copyBytes = length > MAX_SHARED_BYTES ? copyBytes : MAX_SHARED_BYTES;
        if (bodyLength >= 0 && bodyLength < parser.remaining()) {
            parser.skip((int) bodyLength);
        } else {
            parser.unload();
        }
    }

    /** The slow way. A head, unlike trailers, may come after empty lines, and may end all its lines with a bare LF. */
    <T> @Nullable T search(Buffer in, boolean isHead, Grammar<T> grammar) {
        parser.unload();
        if (isHead && searched <= 1) {
            skipEmptyLines(in);
        }
        int size = Math.min(in.size(), maxHeadBytes);
        int length = lengthOfHead(in, size);
        if (length < 0 && size < maxHeadBytes) {
            searched = size;
            begun = size > 1 || (size == 1 && in.getByte(0) != '\r');
            return null;
        }
        T head = parse(in, length < 0 ? size : length, isHead, grammar);
        if (head == null) {
            throw length < 0
                    ? new HttpException(431, "the header fields are longer than maxHeadBytes (" + maxHeadBytes + ")")
                    : Syntax.bad("a line does not end with CRLF");
        }
        in.skip(length);
        copyBytes = length > MAX_SHARED_BYTES ? length + length / 4 : MAX_SHARED_BYTES;
        reset();
        return head;
    }

    /** The input has ended inside a head. Throws if what there is of it was wrong already. */
    void checkUnfinished(Buffer in, boolean isHead, Grammar<?> grammar) {
        parse(in, in.size(), isHead, grammar);
    }

    private <T> @Nullable T parse(Buffer in, int length, boolean isHead, Grammar<T> grammar) {
        int feed = in.indexOf((byte) '\n', 0, length);
        if (lenient) {
            var mended = MendedHead.of(in.getString(0, length, ISO_8859_1), isHead);
            hasDoubts |= mended.doubtful();
            var text = new Buffer().writeString(mended.text(), ISO_8859_1);
            parser.load(text, text.size());
        } else if (isHead && feed > 0 && in.getByte(feed - 1) != '\r') {
            // Accept a head whose lines all end in a bare LF. Any CR in it then stands before another, and is refused,
            // since mixed ends can smuggle a field.
            var mended = new Buffer()
                    .writeString(
                            LINE_FEED
                                    .matcher(in.getString(0, length, ISO_8859_1))
                                    .replaceAll("\r\n"),
                            ISO_8859_1);
            parser.load(mended, mended.size());
        } else {
            parser.load(in, length);
        }
        T head = grammar.parse(parser);
        parser.unload();
        return head;
    }

    private void skipEmptyLines(Buffer in) {
        while (!in.isEmpty() && (in.getByte(0) == '\n' || (in.size() > 1 && in.getShort(0) == Syntax.CRLF))) {
            in.skip(in.getByte(0) == '\n' ? 1 : 2);
            searched = 0;
        }
    }

    private int lengthOfHead(Buffer in, int size) {
        for (int feed = in.indexOf((byte) '\n', Math.max(searched, 0), size);
                feed >= 0;
                feed = in.indexOf((byte) '\n', feed + 1, size)) {
            int before = feed > 0 && in.getByte(feed - 1) == '\r' ? feed - 2 : feed - 1;
            if (before < 0 || in.getByte(before) == '\n') {
                return feed + 1;
            }
        }
        return -1;
    }
}
