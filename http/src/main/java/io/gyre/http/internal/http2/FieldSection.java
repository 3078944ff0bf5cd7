package io.gyre.http.internal.http2;

import static java.nio.charset.StandardCharsets.US_ASCII;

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
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The fields of one header block, sorted as they are decoded, and the message that they make (RFC 9113, 8). A fault is
 * only noted at first, since the rest of the block must still reach the decoder's table.
 */
public final class FieldSection implements Consumer<Field> {
    /** A block that decodes to this many times the limit is no mistake, and not worth decoding. */
    private static final int BOMB_FACTOR = 16;

    private static final byte[] HOST = "host".getBytes(US_ASCII);
    private static final Field[] NONE = {};

    private final int stream;
    private final int maxBytes;

    /** Whether it takes blanks round a value, as a client does. */
    private final boolean lenient;

    private @Nullable Field method;
    private @Nullable Field scheme;
    private @Nullable Field authority;
    private @Nullable Field path;
    private @Nullable Field protocol;
    private @Nullable Field status;
    private Field[] regular = NONE;
    private int count;
    private int lineBytes;
    private long size;
    private long contentLength = Body.UNKNOWN;
    private boolean pastPseudo;
    private boolean hasCookies;
    private @Nullable String fault;

    FieldSection(int stream, int maxBytes, boolean lenient) {
        this.stream = stream;
        this.maxBytes = maxBytes;
        this.lenient = lenient;
    }

    @Override
    public void accept(Field field) {
        size += field.size();
        if (size > (long) BOMB_FACTOR * Math.max(maxBytes, Frames.MAX_PAYLOAD_BYTES)) {
            throw ProtocolError.excess("a header block decodes to far more than maxHeadBytes (" + maxBytes + ")");
        }
        if (isTooLarge() || fault != null) {
            return;
        }
        if (!field.valid || (!lenient && field.hasOuterBlanks())) {
            fault = switch (field.kind) {
                case ILLEGAL -> "a field's name is not a token in lower case, or a known pseudo-header";
                case HOP_BY_HOP -> "HTTP/2 has no field " + field.name();
                default -> "the value of " + field.name() + " is not well formed";
            };
        } else if (field.kind.isPseudo()) {
            addPseudo(field);
        } else {
            addRegular(field);
        }
    }

    private void addPseudo(Field field) {
        if (pastPseudo) {
            fault = "a pseudo-header follows an ordinary field";
        }
        switch (field.kind) {
            case METHOD -> method = once(method, field);
            case SCHEME -> scheme = once(scheme, field);
            case AUTHORITY -> authority = once(authority, field);
            case PATH -> path = once(path, field);
            case PROTOCOL -> protocol = once(protocol, field);
            default -> status = once(status, field);
        }
    }

    private Field once(@Nullable Field earlier, Field field) {
        if (earlier != null) {
            fault = field.name() + " is given twice";
        }
        return field;
    }

    private void addRegular(Field field) {
        pastPseudo = true;
        if (field.kind == Field.Kind.HOST && method != null) {
            if (authority != null && !authority.value().equalsIgnoreCase(field.value())) {
                fault = "the request names two different hosts";
            }
            authority = field;
            return;
        }
        if (field.kind == Field.Kind.CONTENT_LENGTH) {
            if (contentLength != Body.UNKNOWN && contentLength != field.number()) {
                fault = "there are two different lengths";
            }
            contentLength = field.number();
        }
        if (count == regular.length) {
            regular = Arrays.copyOf(regular, Math.max(4, 4 * count));
        }
        regular[count++] = field;
        lineBytes += field.lineLength();
        hasCookies |= field.kind == Field.Kind.COOKIE;
    }

    /** Whether it is past the limit, so that its fields have been dropped. */
    public boolean isTooLarge() {
        return size > maxBytes;
    }

    /** As HTTP/2 counts it. */
    long size() {
        return size;
    }

    /** What its {@code content-length} says, or {@link Body#UNKNOWN}. */
    public long contentLength() {
        return contentLength;
    }

    /**
     * The request that it is the head of. An extended CONNECT becomes HTTP/1.1's request to upgrade, so that one handler
     * serves both.
     *
     * @throws HttpException if it is well formed but must be refused
     */
    Request toRequest(boolean endsStream, int maxTargetBytes, @Nullable RequestContext context) {
        check();
        if (method == null || status != null) {
            throw malformed("a request must have :method, and no :status");
        }
        String name = method.value();
        boolean connect = name.equals("CONNECT");
        boolean tunnel = connect && protocol == null;
        Field target = tunnel ? authority : path;
        if (target == null
                || authority == null
                || (tunnel ? scheme != null || path != null : scheme == null)
                || (protocol != null && !connect)) {
            throw malformed("a request's pseudo-headers are not those that its method needs");
        }
        if ((tunnel || target.line[target.valueStart()] != '/')
                && !isOtherForm(tunnel ? name : protocol == null ? name : "GET", target.value())) {
            throw malformed("the target has no form that fits the method");
        }
        if (endsStream && contentLength > 0) {
            throw malformed("the request has a length, but no body");
        }
        if (target.valueLength() > maxTargetBytes) {
            throw new HttpException(414, "the target is longer than maxTargetBytes (" + maxTargetBytes + ")");
        }
        if (scheme != null && !isHttp(scheme.value())) {
            throw Syntax.bad("the scheme is not http or https");
        }
        Headers headers = headers(target.valueLength());
        byte[] lines = Messages.PARTS.arrayOf(headers);
        int from = Messages.PARTS.endOf(headers);
        System.arraycopy(target.line, target.valueStart(), lines, from, target.valueLength());
        Messages.checkExpectation(headers);
        return Messages.PARTS.request(
                protocol == null ? name : "GET",
                lines,
                from,
                from + target.valueLength(),
                protocol == null ? headers : ExtendedConnect.asUpgrade(headers, protocol.value()),
                Messages.HTTP_2,
                endsStream || connect ? 0 : contentLength,
                Body.Whole.NONE,
                context);
    }

    private static boolean isOtherForm(String method, String target) {
        return method.equals("CONNECT")
                ? Target.isOtherForm(method, target)
                : method.equals("OPTIONS") && target.equals("*");
    }

    private static boolean isHttp(String scheme) {
        return scheme.equalsIgnoreCase("https") || scheme.equalsIgnoreCase("http");
    }

    public Response toResponse() {
        check();
        if (status == null || hasRequestPseudo() || status.number() == 101) {
            throw malformed("a response must have a :status other than 101, and no other pseudo-header");
        }
        return Messages.PARTS.response((int) status.number(), headers(0), Body.Whole.NONE);
    }

    public Headers toTrailers() {
        check();
        if (status != null || hasRequestPseudo()) {
            throw malformed("trailers have a pseudo-header");
        }
        return count == 0 ? Headers.NONE : headers(0);
    }

    private boolean hasRequestPseudo() {
        return method != null || scheme != null || authority != null || path != null || protocol != null;
    }

    private void check() {
        if (fault != null) {
            throw malformed(fault);
        }
        if (isTooLarge()) {
            throw new HttpException(431, "the header fields are longer than maxHeadBytes (" + maxBytes + ")");
        }
    }

    /** With the authority as {@code host}, the cookies as one field, and so much room after them. */
    private Headers headers(int spareBytes) {
        int hostBytes = authority == null ? 0 : HOST.length + authority.valueLength() + Field.PUNCTUATION_BYTES;
        byte[] lines = new byte[hostBytes + lineBytes + spareBytes + Syntax.PADDING];
        int known = 0;
        if (authority != null) {
            System.arraycopy(HOST, 0, lines, 0, HOST.length);
            System.arraycopy(authority.line, authority.nameLength, lines, HOST.length, hostBytes - HOST.length);
            known = Fields.HOST;
        }
        int end = hostBytes;
        for (int i = 0; i < count; i++) {
            Field field = regular[i];
            if (field.kind != Field.Kind.COOKIE) {
                end = append(field, 0, lines, end);
                known |= field.bit;
            }
        }
        return Messages.PARTS.headers(lines, 0, hasCookies ? appendCookies(lines, end) : end, known);
    }

    private int appendCookies(byte[] lines, int start) {
        int end = start;
        for (int i = 0; i < count; i++) {
            Field crumb = regular[i];
            if (crumb.kind == Field.Kind.COOKIE) {
                if (end > start) {
                    lines[end - 2] = ';';
                    lines[end - 1] = ' ';
                }
                end = append(crumb, end > start ? crumb.valueStart() : 0, lines, end);
            }
        }
        return end;
    }

    private static int append(Field field, int from, byte[] lines, int end) {
        System.arraycopy(field.line, from, lines, end, field.lineLength() - from);
        return end + field.lineLength() - from;
    }

    private ProtocolError malformed(String why) {
        return ProtocolError.malformed(stream, why);
    }
}
