package io.gyre.http;

import io.gyre.buffer.Buffer;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.MessageAccess;
import io.gyre.http.internal.message.RequestContext;
import io.gyre.http.internal.message.Target;
import org.jspecify.annotations.Nullable;

/** Shows the values' parts to the internal packages. */
final class Access implements MessageAccess {
    @Override
    public Headers headers(byte[] lines, int from, int to, int known) {
        return new Headers(lines, from, to, known);
    }

    @Override
    public byte[] arrayOf(Headers headers) {
        return headers.bytes;
    }

    @Override
    public int startOf(Headers headers) {
        return headers.from;
    }

    @Override
    public int endOf(Headers headers) {
        return headers.to;
    }

    @Override
    public int knownOf(Headers headers) {
        return headers.known;
    }

    @Override
    public Request request(
            String method,
            byte[] target,
            int from,
            int to,
            Headers headers,
            int flags,
            long length,
            Body body,
            @Nullable RequestContext context) {
        return new Request(method, target, from, to, null, headers, flags, length, body, context);
    }

    @Override
    public Target.@Nullable Absolute urlOf(Request request) {
        return request.url != null ? request.url : Target.absolute(request.target());
    }

    @Override
    public Request copy(
            Request request, Headers headers, int flags, long length, Body body, @Nullable RequestContext context) {
        return new Request(
                request.method(),
                request.line,
                request.targetFrom,
                request.targetTo,
                request.url,
                headers,
                flags,
                length,
                body,
                context);
    }

    @Override
    public void writeTarget(Request request, Buffer out) {
        out.write(request.line, request.targetFrom, request.targetTo - request.targetFrom);
    }

    @Override
    public boolean hasPathTarget(Request request) {
        return request.line[request.targetFrom] == '/';
    }

    @Override
    public int flagsOf(Request request) {
        return request.flags;
    }

    @Override
    public long lengthOf(Request request) {
        return request.length;
    }

    @Override
    public Body bodyOf(Request request) {
        return request.body;
    }

    @Override
    public @Nullable RequestContext contextOf(Request request) {
        return request.context;
    }

    @Override
    public Response response(int status, Headers headers, Body body) {
        return new Response(status, headers, body);
    }

    @Override
    public Body bodyOf(Response response) {
        return response.body;
    }

    @Override
    public BodyStream streamOf(BodyPipe pipe) {
        return new BodyStream(pipe);
    }
}
