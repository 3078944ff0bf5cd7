package io.gyre.http.internal.message;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Buffer;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.stream.Carrier;
import java.util.Objects;

/** What the protocols need to know of requests and responses, and the rules of RFC 9110 about them. */
public final class Messages {
    // A received request's flags.
    public static final int HTTP_1_0 = 1;
    public static final int HTTP_2 = 1 << 1;
    public static final int CLOSES = 1 << 2;

    public static final MessageAccess PARTS = parts();

    private Messages() {}

    private static MessageAccess parts() {
        var _ = Headers.NONE;
        return Objects.requireNonNull(MessageAccess.OFFERED.get());
    }

    public static Body bodyOf(Request request) {
        return PARTS.bodyOf(request);
    }

    public static Body bodyOf(Response response) {
        return PARTS.bodyOf(response);
    }

    /** What is charged for the work on a request. */
    public static MemoryBudget budgetOf(Request request) {
        RequestContext context = PARTS.contextOf(request);
        return context != null && context.connection instanceof Carrier carrier
                ? carrier.budget()
                : MemoryBudget.SHARED;
    }

    public static Request withBody(Request request, Body body) {
        return PARTS.copy(
                request,
                request.headers(),
                PARTS.flagsOf(request),
                announcedLength(request),
                body,
                PARTS.contextOf(request));
    }

    public static Response withBody(Response response, Body body) {
        if (!mayHaveBody(response) && (body.length() != 0 || !body.trailers().isEmpty())) {
            throw new IllegalArgumentException(
                    "a response with the status " + response.status() + " cannot have a body");
        }
        return body == bodyOf(response) ? response : PARTS.response(response.status(), response.headers(), body);
    }

    public static RequestContext contextOf(Request request) {
        RequestContext context = PARTS.contextOf(request);
        if (context == null) {
            throw new IllegalStateException("this request did not come from a connection");
        }
        return context;
    }

    /** A made-up request, as if it had come on a connection. */
    public static Request receivedIn(Request request, RequestContext context) {
        Body body = bodyOf(request);
        return PARTS.copy(request, request.headers(), PARTS.flagsOf(request), body.length(), body, context);
    }

    /** With the client's {@code User-Agent}, unless it has its own. */
    public static Request withDefaults(Request request, Headers userAgent) {
        return userAgent.isEmpty() || request.headers().contains("user-agent")
                ? request
                : request.headers(Fields.concat(request.headers(), userAgent));
    }

    /** As it is sent: with a {@code Host} first, which is the given one unless it has its own. */
    public static Request forWire(Request request, Headers host) {
        return PARTS.copy(
                request,
                hostFirst(request.headers(), host),
                0,
                0,
                bodyOf(request).forWire(),
                null);
    }

    /** As {@link #forWire(Request, Headers)}, with the rest of its URL as the target. */
    public static Request forWire(Request request, String target, Headers host) {
        byte[] rest = target.getBytes(ISO_8859_1);
        Headers headers = hostFirst(request.headers(), host);
        return PARTS.request(
                request.method(),
                rest,
                0,
                rest.length,
                headers,
                0,
                0,
                bodyOf(request).forWire(),
                null);
    }

    private static Headers hostFirst(Headers headers, Headers host) {
        return Fields.has(headers, Fields.HOST)
                ? Fields.concat(
                        Headers.of("host", Objects.requireNonNull(headers.get("host"))), headers.without("host"))
                : Fields.concat(host, headers);
    }

    public static boolean hasPathTarget(Request request) {
        return PARTS.hasPathTarget(request);
    }

    public static void writeTarget(Request request, Buffer out) {
        PARTS.writeTarget(request, out);
    }

    /** What a received head says of the body's length. */
    public static long announcedLength(Request request) {
        return PARTS.lengthOf(request);
    }

    public static boolean hasFlag(Request request, int flag) {
        return (PARTS.flagsOf(request) & flag) != 0;
    }

    public static boolean isHead(Request request) {
        return request.method().equals("HEAD");
    }

    public static boolean isConnect(Request request) {
        return request.method().equals("CONNECT");
    }

    /** Whether it changes nothing, by its method. */
    public static boolean isSafe(Request request) {
        return request.method().equals("GET")
                || isHead(request)
                || request.method().equals("OPTIONS");
    }

    /** Whether what follows it may be another protocol. */
    public static boolean maySwitch(Request request) {
        return (Fields.has(request.headers(), Fields.UPGRADE) && !hasFlag(request, HTTP_1_0)) || isConnect(request);
    }

    public static boolean expectsContinue(Request request) {
        return Fields.has(request.headers(), Fields.EXPECT) && !hasFlag(request, HTTP_1_0);
    }

    /** Refuses, with 417, a request that expects what no server knows. */
    public static void checkExpectation(Headers headers) {
        if (Fields.has(headers, Fields.EXPECT)
                && !headers.items("expect").stream().allMatch("100-continue"::equalsIgnoreCase)) {
            throw new HttpException(417, "only 100-continue can be expected");
        }
    }

    public static boolean mayHaveBody(Response response) {
        return response.status() >= 200 && response.status() != 204 && response.status() != 304;
    }

    /** Whether it comes ahead of the real response. */
    public static boolean isInterim(Response response) {
        return response.status() < 200 && response.status() != 101;
    }

    /** Whether another protocol follows it. */
    public static boolean switches(Response response, Request request) {
        return response.status() == 101 || (response.status() / 100 == 2 && isConnect(request));
    }

    /** Whether a pipeline may follow it: after a switch, or as the two bodies of any stream of HTTP/2. */
    public static boolean allowsPipeline(Response response, Request request) {
        return maySwitch(request)
                ? switches(response, request)
                : hasFlag(request, HTTP_2) && response.status() / 100 == 2 && mayHaveBody(response) && !isHead(request);
    }

    /** Whether its fields tell of a body that it does not have, so that the handler's {@code Content-Length} stands. */
    public static boolean describesOtherBody(Response response, boolean answersHead) {
        return Fields.has(response.headers(), Fields.CONTENT_LENGTH)
                && (response.status() == 304
                        || (answersHead
                                && mayHaveBody(response)
                                && bodyOf(response).length() == 0));
    }
}
