package io.gyre.http.internal.http1;

import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.server.ServerSettings;
import java.time.Duration;
import java.util.List;

/** One of the package's codecs, with each head and its body as one message, since the pieces depend on the reads. */
public final class WholeMessages extends Codec<List<Object>, Void> {
    private final HttpCodec codec;
    private final Runnable beforeHead;
    private final Buffer body = new Buffer();
    private Part head;

    private WholeMessages(HttpCodec codec, Runnable beforeHead) {
        this.codec = codec;
        this.beforeHead = beforeHead;
        beforeHead.run();
    }

    public static WholeMessages requests(int maxTargetBytes, int maxHeadBytes) {
        var settings = new ServerSettings(
                _ -> Response.ok(),
                null,
                _ -> false,
                maxTargetBytes,
                maxHeadBytes,
                0,
                1,
                1,
                0,
                Duration.ZERO,
                Duration.ZERO,
                null,
                null);
        return new WholeMessages(new ServerCodec(settings, null), () -> {});
    }

    /** Each answers a request with this method. */
    public static WholeMessages responses(String method, int maxHeadBytes) {
        var codec = new ClientCodec(maxHeadBytes);
        var request = new Part.RequestHead(Request.of(method, "/"));
        return new WholeMessages(codec, () -> codec.encodeHead(request, new Buffer()));
    }

    @Override
    protected List<Object> decode(Buffer in) throws BadInputException {
        for (Part part = codec.decode(in); part != null; part = codec.decode(in)) {
            List<Object> message = take(part);
            if (message != null) {
                return message;
            }
        }
        return null;
    }

    @Override
    protected List<Object> decodeLast(Buffer in) throws BadInputException {
        Part last = codec.decodeLast(in);
        return last == null ? null : take(last);
    }

    @Override
    protected void encode(Void nothing, Buffer out) {
        throw new UnsupportedOperationException("it only decodes");
    }

    private List<Object> take(Part part) throws BadInputException {
        switch (part) {
            case Part.Piece piece -> body.write(piece.bytes());
            case Part.End end -> {
                return finish(end.trailers());
            }
            case Part.Failure failure ->
                throw switch (failure.kind()) {
                    case TRUNCATED -> BadInputException.truncated(failure.message());
                    case LIMIT_EXCEEDED -> BadInputException.tooLarge(failure.message());
                    default -> new BadInputException(failure.message());
                };
            default -> {
                head = part;
                long length = codec instanceof ClientCodec client ? client.lastBodyLength() : codec.bodyLength(part);
                // Half are gathered, as a session does with those that it does not stream.
                if (length % 2 == 0 && length <= Integer.MAX_VALUE) {
                    codec.gatherBody();
                }
                return codec.isInsideBody() ? null : finish(Headers.NONE);
            }
        }
        return null;
    }

    private List<Object> finish(Headers trailers) {
        beforeHead.run();
        Object value = head instanceof Part.RequestHead it ? it.request() : ((Part.ResponseHead) head).response();
        return List.of(value, body.readBytes(body.size()), trailers);
    }
}
