package io.gyre.http;

import static io.gyre.http.internal.message.Messages.withBody;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.StatusLines;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP response. An immutable value, which may be kept, sent any number of times and used by any thread; only a
 * {@link #stream} in it is used up by reading. Gyre adds {@code Date}, and the fields that say where the body ends.
 */
public final class Response implements Answer {
    private final int status;
    private final Headers headers;
    final Body body;

    Response(int status, Headers headers, Body body) {
        this.status = status;
        this.headers = headers;
        this.body = body;
    }

    /** A 200 without headers or body. */
    public static Response ok() {
        return of(200);
    }

    /** A response without headers or body, with a status from 100 to 599. */
    public static Response of(int status) {
        if (status < 100 || status > 599) {
            throw new IllegalArgumentException("a status must be from 100 to 599, but is " + status);
        }
        return new Response(status, Headers.NONE, Body.Whole.NONE);
    }

    /** A 200 with plain text. */
    public static Response ofText(String text) {
        return ofText(200, text);
    }

    /** A response with plain text, which browsers show as text whatever is in it. */
    public static Response ofText(int status, String text) {
        return of(status)
                .header("content-type", "text/plain; charset=utf-8")
                .header("x-content-type-options", "nosniff")
                .body(text);
    }

    /** The status code. */
    public int status() {
        return status;
    }

    /** The header fields. */
    public Headers headers() {
        return headers;
    }

    /** The first value of a header, or null. */
    public @Nullable String header(String name) {
        return headers.get(name);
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

    /** This response with one more header; see {@link Headers#with}. */
    public Response header(String name, String value) {
        return new Response(status, headers.with(name, value), body);
    }

    /** This response, which also sets a cookie. */
    public Response cookie(Cookie cookie) {
        return header("set-cookie", cookie.field());
    }

    /** This response with other headers. */
    public Response headers(Headers fields) {
        return new Response(status, Objects.requireNonNull(fields, "headers"), body);
    }

    /** This response with a body. */
    public Response body(Bytes bytes) {
        return with(new Body.Whole(bytes, Headers.NONE));
    }

    /** This response with text in UTF-8 as its body. */
    public Response body(String text) {
        return body(Bytes.of(text));
    }

    /** This response with a file as its body. */
    public Response body(FileRegion file) {
        return with(new Body.File(file));
    }

    /** This response with a body that is sent as it comes. It can then be sent only once. */
    public Response body(BodyStream stream) {
        return with(new Body.Streamed(stream.pipe));
    }

    /**
     * This response with fields to follow its body, which is then sent in chunks.
     *
     * @throws IllegalStateException if the body is a stream or a file
     */
    public Response trailers(Headers fields) {
        return with(new Body.Whole(body(), Objects.requireNonNull(fields, "trailers")));
    }

    @Override
    public Answer map(UnaryOperator<Response> change) {
        // The server cancels a stream that has been left out, when the exchange ends.
        return body instanceof Body.Streamed
                ? Answer.super.map(change)
                : Objects.requireNonNull(change.apply(this), "map returned null");
    }

    @Override
    public Answer recover(Function<Throwable, ? extends Answer> other) {
        return this;
    }

    @Override
    public Answer within(Duration timeout) {
        return this;
    }

    @Override
    public Answer aroundOffloaded(UnaryOperator<Callable<? extends Answer>> wrapper) {
        return this;
    }

    /** Equal if their status, headers and bodies are. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Response response
                && status == response.status
                && headers.equals(response.headers)
                && body.equals(response.body);
    }

    @Override
    public int hashCode() {
        return Objects.hash(status, headers, body);
    }

    /** The status and its phrase. */
    @Override
    public String toString() {
        return (status + " " + StatusLines.phrase(status)).strip();
    }

    private Response with(Body content) {
        return withBody(this, content);
    }
}
