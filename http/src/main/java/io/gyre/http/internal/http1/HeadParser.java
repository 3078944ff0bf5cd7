package io.gyre.http.internal.http1;

import static io.gyre.http.internal.message.Messages.checkExpectation;

import io.gyre.buffer.Buffer;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.RequestContext;
import io.gyre.http.internal.message.Syntax;
import io.gyre.http.internal.message.Target;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Parses heads and trailers from a copy of the front of the input, which what it returns then refers to. It reports the
 * first byte that is wrong, so its verdict does not depend on how much follows. It belongs to one connection's loop.
 */
final class HeadParser {
    private static final long GET = Syntax.word("GET ");
    private static final long POST = Syntax.word("POST ");
    private static final long HTTP_1_1 = Syntax.word("HTTP/1.1");
    private static final long KEEP_ALI = Syntax.word("keep-ali");
    private static final long EP_ALIVE = Syntax.word("ep-alive");
    private static final String VERSION_SHAPE = "HTTP/0.0";
    private static final int MAX_LENGTH_DIGITS = 18;
    private static final byte[] NOTHING = new byte[Syntax.PADDING];
    private static final int SHORT = -1;

    private final int maxTargetBytes;

    // The unparsed part of the copy. Zeros follow it, and stop every scan.
    private byte[] bytes = NOTHING;
    private int at;
    private int end;

    // What the last head's fields said.
    private long contentLength;
    private boolean otherConnection;
    private boolean badHost;

    /** Whether the connection ends after the last response. */
    boolean closes;

    /** Whether the last request that was begun is a HEAD, whose refusal then has no body. */
    boolean isHead;

    private boolean isOldResponse;

    HeadParser(int maxTargetBytes) {
        this.maxTargetBytes = maxTargetBytes;
    }

    /** How many copied bytes are unparsed. */
    int remaining() {
        return end - at;
    }

    void load(Buffer in, int count) {
        bytes = new byte[count + Syntax.PADDING];
        in.get(0, bytes, 0, count);
        at = 0;
        end = count;
    }

    int loadedBytes() {
        return bytes.length;
    }

    void skip(int count) {
        at += count;
    }

    void unload() {
        bytes = NOTHING;
        at = 0;
        end = 0;
    }

    /** Returns null, having parsed nothing, if the copy ends first or begins with an empty line. So do the others. */
    @Nullable
    Request request(@Nullable RequestContext context) {
        isHead = false;
        byte[] head = bytes;
        long first = Syntax.word(head, at);
        String method = (int) first == GET ? "GET" : (first & 0xff_ffff_ffffL) == POST ? "POST" : otherMethod();
        if (method == null) {
            return null;
        }
        int target = at + method.length() + 1;
        int space = Syntax.runEnd(head, target, ' ' + 1);
        if (space - target > maxTargetBytes) {
            throw new HttpException(414, "the target is longer than maxTargetBytes (" + maxTargetBytes + ")");
        }
        if (head[space] != ' ' || space == target) {
            failUnlessShort(space, "the request line is not a method, a target and a version");
            return null;
        }
        int minor = minorVersion(space + 1);
        int fields =
                minor == SHORT ? SHORT : lineEnd(space + 1 + Long.BYTES, "the request line goes on after the version");
        Headers headers = fields == SHORT ? null : fields(fields);
        if (headers == null) {
            return null;
        }
        int flags = 0;
        if (minor == 0
                || otherConnection
                || badHost
                || !Fields.has(headers, Fields.HOST)
                || Fields.has(headers, Fields.EXPECT)
                || head[target] != '/'
                || method.equals("CONNECT")) {
            flags = checkUnusual(method, Syntax.text(head, target, space), minor, headers);
        }
        long length =
                Fields.has(headers, Fields.TRANSFER_ENCODING) ? chunked(headers, minor) : Math.max(contentLength, 0);
        return Messages.PARTS.request(method, head, target, space, headers, flags, length, Body.Whole.NONE, context);
    }

    private int checkUnusual(String method, String target, int minor, Headers headers) {
        if (badHost || (minor > 0 && !Fields.has(headers, Fields.HOST))) {
            throw Syntax.bad("a request must have one Host, with a host and perhaps a port");
        }
        if ((!target.startsWith("/") || method.equals("CONNECT")) && !Target.isOtherForm(method, target)) {
            throw Syntax.bad("the target has no form that fits the method");
        }
        Target.Absolute url = target.startsWith("/") ? null : Target.absolute(target);
        if (url != null && !url.scheme().matches("https?|wss?")) {
            throw Syntax.bad("the target's scheme is not http or https");
        }
        if (method.equals("CONNECT") && (contentLength > 0 || Fields.has(headers, Fields.TRANSFER_ENCODING))) {
            throw Syntax.bad("a CONNECT has no body");
        }
        if (minor > 0) {
            checkExpectation(headers);
        }
        return (minor == 0 ? Messages.HTTP_1_0 : 0) | (closes(headers, minor) ? Messages.CLOSES : 0);
    }

    /** What the last response's head says of its body: a length, {@link BodyDecoder#CHUNKED} or {@code UNTIL_EOF}. */
    long responseLength(Headers headers) {
        if (!Fields.has(headers, Fields.TRANSFER_ENCODING)) {
            return contentLength < 0 ? BodyDecoder.UNTIL_EOF : contentLength;
        }
        // RFC 9112, 6.3: the coding overrides a length, and only a last chunked frames the body.
        List<String> codings = headers.items("transfer-encoding");
        closes |= contentLength >= 0 || isOldResponse;
        if (contentLength >= 0 && codings.stream().allMatch("identity"::equalsIgnoreCase)) {
            return contentLength;
        }
        return !codings.isEmpty() && codings.getLast().equalsIgnoreCase("chunked")
                ? BodyDecoder.CHUNKED
                : BodyDecoder.UNTIL_EOF;
    }

    /** Whether the copy begins with {@code HTTP/1.}, in any case, as far as it goes. */
    boolean beginsWithVersion() {
        return Syntax.equalsIgnoreCase(bytes, at, "HTTP/1.".substring(0, Math.min(remaining(), 7)));
    }

    @Nullable
    Response response() {
        if (bytes[at] == '\r' || bytes[at] == '\n') {
            return null;
        }
        int minor = minorVersion(at);
        int code = at + Long.BYTES + 1;
        if (minor == SHORT || !hasShape(code - 1, " 000", "the status line has no status")) {
            return null;
        }
        int status = 100 * (bytes[code] - '0') + 10 * (bytes[code + 1] - '0') + bytes[code + 2] - '0';
        if (status < 100) {
            throw Syntax.bad("the status " + status + " is below 100");
        }
        int fields = lineEnd(
                bytes[code + 3] == ' ' ? Syntax.textEnd(bytes, code + 3) : code + 3,
                "the status line is not well formed");
        Headers headers = fields == SHORT ? null : fields(fields);
        if (headers == null) {
            return null;
        }
        closes = (minor == 0 || otherConnection) && closes(headers, minor);
        isOldResponse = minor == 0;
        // A response without a body may be followed by the last chunk that its fields announce.
        closes |= Fields.has(headers, Fields.TRANSFER_ENCODING) && status == 204;
        return Messages.PARTS.response(status, headers, Body.Whole.NONE);
    }

    @Nullable
    Headers trailers() {
        return fields(at);
    }

    /** Parses up to and including the empty line. */
    private @Nullable Headers fields(int from) {
        byte[] head = bytes;
        int known = 0;
        contentLength = -1;
        otherConnection = false;
        badHost = false;
        int line = from;
        while (head[line] != '\r') {
            int colon = Syntax.tokenEnd(head, line);
            if (head[colon] != ':' || colon == line) {
                failUnlessShort(
                        colon, "a header's name has a space or another forbidden character, or a line is folded");
                return null;
            }
            // From the line's start, so that this scan need not wait for the other.
            int stop = Syntax.textEnd(head, line);
            if (head[stop] != '\r' || head[stop + 1] != '\n') {
                lineEnd(stop, "a header's value has a control character, or its line does not end with CRLF");
                return null;
            }
            int field = Fields.bitOf(head, line, colon - line);
            if (field != 0) {
                note(field, known, colon + 1, stop);
                known |= field;
            }
            line = stop + 2;
        }
        if (lineEnd(line, "a line does not end with CRLF") == SHORT) {
            return null;
        }
        at = line + 2;
        return Messages.PARTS.headers(head, from, line, known);
    }

    private void note(int field, int known, int valueFrom, int valueTo) {
        byte[] head = bytes;
        int from = valueFrom;
        int to = valueTo;
        while (Syntax.isBlank(head[from])) {
            from++;
        }
        while (to > from && Syntax.isBlank(head[to - 1])) {
            to--;
        }
        if (field == Fields.HOST) {
            badHost |= (known & field) != 0 || !Syntax.isAuthority(head, from, to);
        } else if (field == Fields.CONNECTION) {
            otherConnection |= to - from != 10
                    || Syntax.lowerWord(head, from, Long.BYTES) != KEEP_ALI
                    || Syntax.lowerWord(head, from + 2, Long.BYTES) != EP_ALIVE;
        } else if (field == Fields.CONTENT_LENGTH) {
            noteLength(from, to);
        }
    }

    private void noteLength(int from, int to) {
        long length = to > from && to - from <= MAX_LENGTH_DIGITS ? 0 : -1;
        for (int i = from; i < to && length >= 0; i++) {
            length = bytes[i] >= '0' && bytes[i] <= '9' ? 10 * length + bytes[i] - '0' : -1;
        }
        if (length < 0 || (contentLength >= 0 && contentLength != length)) {
            throw Syntax.bad(length < 0 ? "Content-Length is not a number" : "there are two different lengths");
        }
        contentLength = length;
    }

    private long chunked(Headers headers, int minor) {
        List<String> codings = headers.items("transfer-encoding");
        if (contentLength >= 0 || minor == 0) {
            throw Syntax.bad("Transfer-Encoding cannot be used with " + (minor == 0 ? "HTTP/1.0" : "Content-Length"));
        }
        if (codings.stream().filter("chunked"::equalsIgnoreCase).count() != 1
                || !codings.getLast().equalsIgnoreCase("chunked")) {
            throw Syntax.bad("Transfer-Encoding must have chunked once, and last");
        }
        if (codings.size() > 1) {
            throw new HttpException(501, "chunked is the only transfer coding that is supported");
        }
        return BodyDecoder.CHUNKED;
    }

    private static boolean closes(Headers headers, int minor) {
        return headers.contains("connection", "close") || (minor == 0 && !headers.contains("connection", "keep-alive"));
    }

    private @Nullable String otherMethod() {
        int space = Syntax.tokenEnd(bytes, at);
        if (space == at && (bytes[at] == '\r' || bytes[at] == '\n')) {
            return null;
        }
        if (bytes[space] != ' ' || space == at) {
            failUnlessShort(space, "the request does not begin with a method");
            return null;
        }
        String method = Syntax.text(bytes, at, space);
        isHead = method.equals("HEAD");
        return method;
    }

    private int minorVersion(int from) {
        if (Syntax.word(bytes, from) == HTTP_1_1) {
            return 1;
        }
        if (!hasShape(from, VERSION_SHAPE, "the version is not HTTP's")) {
            return SHORT;
        }
        if (bytes[from + 5] != '1') {
            throw new HttpException(505, "only HTTP/1.1 and HTTP/1.0 are supported");
        }
        return bytes[from + 7] - '0';
    }

    /** A 0 in the shape stands for any digit. */
    private boolean hasShape(int from, String shape, String fault) {
        for (int i = 0; i < shape.length(); i++) {
            byte b = bytes[from + i];
            if (shape.charAt(i) == '0' ? b < '0' || b > '9' : b != shape.charAt(i)) {
                failUnlessShort(from + i, fault);
                return false;
            }
        }
        return true;
    }

    /** The index after a CRLF that must be at the given one. */
    private int lineEnd(int index, String fault) {
        if (bytes[index] == '\r' && bytes[index + 1] == '\n') {
            return index + 2;
        }
        // A first line that ends with a bare LF is the reader's to deal with.
        if (bytes[index] != '\n' || !isInFirstLine(index)) {
            failUnlessShort(bytes[index] == '\r' ? index + 1 : index, fault);
        }
        return SHORT;
    }

    private boolean isInFirstLine(int index) {
        return IntStream.range(at, index).noneMatch(i -> bytes[i] == '\n');
    }

    /** Throws, unless the byte that is wrong is past the end of the copy. */
    private void failUnlessShort(int index, String fault) {
        if (index < end) {
            throw Syntax.bad(fault);
        }
    }
}
