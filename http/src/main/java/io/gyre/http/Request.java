package io.gyre.http;

import static io.gyre.http.internal.message.Messages.contextOf;
import static io.gyre.http.internal.message.Messages.hasFlag;
import static io.gyre.http.internal.message.Messages.hasPathTarget;
import static io.gyre.http.internal.message.Messages.withBody;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.channel.Connection;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.Messages;
import io.gyre.http.internal.message.Parameters;
import io.gyre.http.internal.message.RequestContext;
import io.gyre.http.internal.message.Syntax;
import io.gyre.http.internal.message.Target;
import io.gyre.http.internal.message.Token;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP request. An immutable value, which may be kept and used by any thread; only a {@link #stream} in it is used
 * up by reading. A received one has not yet made any strings.
 */
public final class Request {
    private static final String FORM_TYPE = "application/x-www-form-urlencoded";
    private static final int MAX_FORM_FIELDS = 10_000;

    private final String method;
    private final Headers headers;
    final byte[] line;
    final int targetFrom;
    final int targetTo;

    /** The target's parts, if it is a URL that {@link #of} has checked. A client then need not find them again. */
    final Target.@Nullable Absolute url;

    final int flags;
    final long length;
    final Body body;
    final @Nullable RequestContext context;

    Request(
            String method,
            byte[] line,
            int targetFrom,
            int targetTo,
            Target.@Nullable Absolute url,
            Headers headers,
            int flags,
            long length,
            Body body,
            @Nullable RequestContext context) {
        this.method = method;
        this.line = line;
        this.targetFrom = targetFrom;
        this.targetTo = targetTo;
        this.url = url;
        this.headers = headers;
        this.flags = flags;
        this.length = length;
        this.body = body;
        this.context = context;
    }

    /** A GET of a URL. */
    public static Request get(String url) {
        return of("GET", url);
    }

    /** A POST to a URL. */
    public static Request post(String url) {
        return of("POST", url);
    }

    /**
     * A request without headers or body. A client needs the target to be a URL. A host outside ASCII becomes Punycode, other such characters are percent-encoded, and a fragment is dropped.
     *
     * @throws IllegalArgumentException if the method is not a token, or the target has a space or a control character
     */
    public static Request of(String method, String target) {
        if (!Syntax.isToken(method)) {
            throw new IllegalArgumentException("a method must be " + Token.RULE);
        }
        String sent = Target.encode(target);
        Target.Absolute url = sent.startsWith("/") ? null : Target.absolute(sent);
        if (!sent.startsWith("/") && url == null && !Target.isOtherForm(method, sent)) {
            throw new IllegalArgumentException("a target must be a path, or a URL with a host and without a user name");
        }
        byte[] line = sent.getBytes(US_ASCII);
        return new Request(method, line, 0, line.length, url, Headers.NONE, 0, 0, Body.Whole.NONE, null);
    }

    /** The method, such as {@code GET}. */
    public String method() {
        return method;
    }

    /** The target as it was sent, with its query. Bytes outside ASCII are percent-encoded. */
    public String target() {
        return Target.text(line, targetFrom, targetTo);
    }

    /**
     * The target's path, decoded, and without {@code .} segments or repeated slashes. So it is safe to resolve what follows one of its slashes against a folder.
     *
     * @throws HttpException with 400 if it is not percent-encoded UTF-8, or has a {@code #}, a NUL, a {@code ..} segment, a backslash or an encoded slash
     */
    public String path() {
        int at = targetFrom;
        while (at < targetTo && isLiteral(at)) {
            at++;
        }
        boolean plain = line[targetFrom] == '/' && (at == targetTo || line[at] == '?');
        return plain ? Syntax.text(line, targetFrom, at) : Target.path(target());
    }

    /**
     * Whether {@link #path} is the given one, in most cases without making a string. A path that is refused there matches none.
     */
    public boolean hasPath(String path) {
        int length = Math.min(path.length(), targetTo - targetFrom);
        int same = 0;
        while (same < length && line[targetFrom + same] == path.charAt(same) && isLiteral(targetFrom + same)) {
            same++;
        }
        int at = targetFrom + same;
        boolean ends = at == targetTo || line[at] == '?';
        if (line[targetFrom] != '/' || !(ends || isLiteral(at))) {
            try {
                return path().equals(path);
            } catch (HttpException refused) {
                return false;
            }
        }
        return ends && same == path.length();
    }

    /** Whether a byte of the target is part of the path and stands for itself. A dot or slash after a slash may not. */
    private boolean isLiteral(int at) {
        int character = line[at];
        return character > '?'
                ? character != '\\'
                : character > '%'
                        && character != '?'
                        && (character > '/' || character < '.' || at == targetFrom || line[at - 1] != '/');
    }

    /**
     * The path's segments, each decoded, with empty ones and any slashes that were encoded. So they are not safe as names of files.
     *
     * @throws HttpException with 400 if it is not percent-encoded UTF-8, or has a {@code #}, a NUL or a {@code ..} segment
     */
    public List<String> segments() {
        return Target.segments(target());
    }

    /** The target's path as it was sent. */
    public String rawPath() {
        return Target.rawPath(target());
    }

    /** What follows the target's {@code ?}, as it was sent; or null if it has none. */
    public @Nullable String rawQuery() {
        return Target.rawQuery(target());
    }

    /** The scheme of a target that is a URL, or else {@code https} or {@code http} by its connection. */
    public String scheme() {
        Target.Absolute url = hasPathTarget(this) ? null : Target.absolute(target());
        return url != null ? url.scheme() : context != null ? context.scheme() : "http";
    }

    /**
     * The decoded values of each name in the query. Each call parses it anew. A parameter that is not percent-encoded UTF-8 is left out.
     *
     * @throws HttpException with 400 if the target has a {@code #}
     */
    public Map<String, List<String>> parameters() {
        return Target.parameters(target(), null);
    }

    /**
     * The first of a name's {@link #parameters}, or null.
     *
     * @throws HttpException with 400 if one of its values is not percent-encoded UTF-8, or the target has a {@code #}
     */
    public @Nullable String parameter(String name) {
        List<String> values = Target.parameters(target(), name).get(name);
        return values == null ? null : values.getFirst();
    }

    /** The host, with any port, from a target that is a URL or else from {@code Host}. Empty if there is neither. */
    public String host() {
        Target.Absolute url = line[targetFrom] == '/' ? null : Target.absolute(target());
        return url != null ? url.authority() : Objects.requireNonNullElse(headers.get("host"), "");
    }

    /** {@code HTTP/2.0}, {@code HTTP/1.1} or {@code HTTP/1.0}. */
    public String version() {
        return hasFlag(this, Messages.HTTP_2) ? "HTTP/2.0" : hasFlag(this, Messages.HTTP_1_0) ? "HTTP/1.0" : "HTTP/1.1";
    }

    /** The header fields. */
    public Headers headers() {
        return headers;
    }

    /** The first value of a header, or null. */
    public @Nullable String header(String name) {
        return headers.get(name);
    }

    /** The values of the cookies that it has, by name and as they were sent. */
    public Map<String, String> cookies() {
        return Collections.unmodifiableMap(new CookieReader(headers()).all());
    }

    /** The value of a cookie, or null. */
    public @Nullable String cookie(String name) {
        return new CookieReader(headers()).find(name);
    }

    /**
     * The decoded fields of a form in the body, as {@link #parameters} are those of the query. For files, see {@link Multipart}.
     *
     * @throws HttpException with 415 if the body is not {@code application/x-www-form-urlencoded}, or with 413 if it has more than 10,000 fields
     */
    public Map<String, List<String>> form() {
        String type = Objects.requireNonNullElse(header("content-type"), "");
        if (!Parameters.typeOf(type).equals(FORM_TYPE)) {
            throw new HttpException(415, "the body must be " + FORM_TYPE);
        }
        String text = body().text(ISO_8859_1);
        if (text.length() > MAX_FORM_FIELDS
                && text.chars().filter(c -> c == '&').count() >= MAX_FORM_FIELDS) {
            throw new HttpException(413, "the form has more than " + MAX_FORM_FIELDS + " fields");
        }
        return Target.pairs(text, null);
    }

    /** This request with a form as its body. */
    public Request form(Map<String, String> fields) {
        var text = new StringJoiner("&");
        fields.forEach(
                (name, value) -> text.add(URLEncoder.encode(name, UTF_8) + "=" + URLEncoder.encode(value, UTF_8)));
        return headers(headers().without("content-type").with("content-type", FORM_TYPE))
                .body(text.toString());
    }

    /**
     * The whole body.
     *
     * @throws IllegalStateException if it is a stream or a file
     */
    public Bytes body() {
        return body.bytes();
    }

    /** The body as UTF-8 text. */
    public String text() {
        return body().text();
    }

    /** The body as a stream, whether or not it was collected. */
    public BodyStream stream() {
        return body.pipe().stream();
    }

    /** The fields that came after a collected body. */
    public Headers trailers() {
        return body.trailers();
    }

    /**
     * The connection that it came on.
     *
     * @throws IllegalStateException if it was not received
     */
    public Connection connection() {
        return contextOf(this).connection;
    }

    /** Whether its client has gone before the response was written, so that work on it can stop. */
    public boolean isCancelled() {
        return context != null && context.isCancelled();
    }

    /**
     * Has an action run on the loop if the request is, or has been, {@linkplain #isCancelled cancelled}.
     *
     * @throws IllegalStateException if it was not received
     */
    public void onCancel(Runnable action) {
        outcome().thenAccept(outcome -> {
            if (!outcome.completed()) {
                action.run();
            }
        });
    }

    /**
     * Completes on the loop when its exchange has ended, in whatever way.
     *
     * @throws IllegalStateException if it was not received
     */
    public CompletableFuture<Outcome> outcome() {
        return contextOf(this).outcome();
    }

    /** This request with another target, which is checked as by {@link #of}. */
    public Request target(String target) {
        Request other = of(method, target);
        return new Request(method, other.line, 0, other.targetTo, other.url, headers, flags, length, body, context);
    }

    /**
     * This request with fields to follow its body, which is then sent in chunks.
     *
     * @throws IllegalStateException if the body is a stream or a file
     */
    public Request trailers(Headers fields) {
        return with(new Body.Whole(body(), Objects.requireNonNull(fields, "trailers")));
    }

    /** This request with one more header; see {@link Headers#with}. */
    public Request header(String name, String value) {
        return headers(headers.with(name, value));
    }

    /** This request with other headers. */
    public Request headers(Headers fields) {
        return new Request(
                method,
                line,
                targetFrom,
                targetTo,
                url,
                Objects.requireNonNull(fields, "headers"),
                flags,
                length,
                body,
                context);
    }

    /** This request with a body. */
    public Request body(Bytes bytes) {
        return with(new Body.Whole(bytes, Headers.NONE));
    }

    /** This request with text in UTF-8 as its body. */
    public Request body(String text) {
        return body(Bytes.of(text));
    }

    /** This request with a file as its body. */
    public Request body(FileRegion file) {
        return with(new Body.File(file));
    }

    /** This request with a body that is sent as it comes. It can then be sent only once. */
    public Request body(BodyStream stream) {
        return with(new Body.Streamed(stream.pipe));
    }

    /** Equal if their lines, headers and bodies are. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Request request
                && method.equals(request.method)
                && Arrays.equals(line, targetFrom, targetTo, request.line, request.targetFrom, request.targetTo)
                && version().equals(request.version())
                && headers.equals(request.headers)
                && body.equals(request.body);
    }

    @Override
    public int hashCode() {
        return Objects.hash(method, target(), headers, body);
    }

    /** The method and the target without its query, which may hold secrets. */
    @Override
    public String toString() {
        return method + " " + target().split("\\?", 2)[0].replaceAll("[^!-~]", "?");
    }

    private Request with(Body content) {
        return withBody(this, content);
    }
}
