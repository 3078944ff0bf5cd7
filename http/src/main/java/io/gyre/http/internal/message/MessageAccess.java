package io.gyre.http.internal.message;

import io.gyre.buffer.Buffer;
import io.gyre.http.BodyStream;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The parts of the public values that only Gyre may see. {@link Messages} and {@link Fields} build on it. */
public interface MessageAccess {
    /** {@link Headers} fills it while it is initialised. */
    AtomicReference<MessageAccess> OFFERED = new AtomicReference<>();

    /** Fields that lie in a padded array as on HTTP/1.1's wire, each line checked; {@code known} has their bits. */
    Headers headers(byte[] lines, int from, int to, int known);

    byte[] arrayOf(Headers headers);

    int startOf(Headers headers);

    int endOf(Headers headers);

    int knownOf(Headers headers);

    /** A request whose target lies in an array, and whose head announces a body of the given length. */
    Request request(
            String method,
            byte[] target,
            int from,
            int to,
            Headers headers,
            int flags,
            long length,
            Body body,
            @Nullable RequestContext context);

    /** Its method and target, with all else replaced. */
    Request copy(Request request, Headers headers, int flags, long length, Body body, @Nullable RequestContext context);

    /** The parts of its target, or null if that is not a URL. */
    Target.@Nullable Absolute urlOf(Request request);

    void writeTarget(Request request, Buffer out);

    boolean hasPathTarget(Request request);

    int flagsOf(Request request);

    long lengthOf(Request request);

    Body bodyOf(Request request);

    @Nullable
    RequestContext contextOf(Request request);

    Response response(int status, Headers headers, Body body);

    Body bodyOf(Response response);

    BodyStream streamOf(BodyPipe pipe);
}
