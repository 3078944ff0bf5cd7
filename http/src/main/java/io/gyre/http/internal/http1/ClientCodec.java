package io.gyre.http.internal.http1;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.expectsContinue;
import static io.gyre.http.internal.message.Messages.isConnect;
import static io.gyre.http.internal.message.Messages.isHead;
import static io.gyre.http.internal.message.Messages.isInterim;
import static io.gyre.http.internal.message.Messages.isSafe;
import static io.gyre.http.internal.message.Messages.mayHaveBody;
import static io.gyre.http.internal.message.Messages.switches;
import static io.gyre.http.internal.message.Messages.writeTarget;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Syntax;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Writes requests and reads responses, which it pairs in order to know which have a body. It belongs to the loop. */
final class ClientCodec extends HttpCodec {
    private static final Bytes VERSION = Bytes.of(" HTTP/1.1\r\n");

    private final ArrayDeque<Request> unanswered = new ArrayDeque<>(2);

    private long bodyLength;

    /** Whether input was left that no request had asked for, and that the next one would take for its answer. */
    private boolean surplus;

    ClientCodec(int maxHeadBytes) {
        super(new HeadReader(0, maxHeadBytes, true));
    }

    /** The length of the last response's body, or one of {@link BodyDecoder}'s constants. */
    long lastBodyLength() {
        return bodyLength;
    }

    /** Whether the last response was the connection's last. */
    boolean closes() {
        return heads.parser.closes || heads.hasDoubts || bodyLength == BodyDecoder.UNTIL_EOF || surplus;
    }

    @Override
    protected @Nullable Part decode(Buffer in) {
        Part part = super.decode(in);
        surplus = unanswered.isEmpty() && !in.isEmpty();
        return part;
    }

    @Override
    @Nullable
    Part parseHead(HeadParser parser) {
        Response response = parser.response();
        return response == null ? null : new Part.ResponseHead(response);
    }

    /** A head that the strict parser refuses may yet be mended, if it begins as a response does. */
    @Override
    @Nullable
    Part tryHead() {
        try {
            return parseHead(heads.parser);
        } catch (HttpException strict) {
            if (heads.parser.beginsWithVersion()) {
                return null;
            }
            throw strict;
        }
    }

    @Override
    long bodyLength(Part head) {
        Response response = ((Part.ResponseHead) head).response();
        Request request = isInterim(response) ? unanswered.peek() : unanswered.poll();
        if (request == null) {
            throw Syntax.bad("the server sent a " + response.status() + " that answers no request");
        }
        bodyLength = mayHaveBody(response) && !isHead(request) && !switches(response, request)
                ? heads.parser.responseLength(response.headers())
                : 0;
        return bodyLength;
    }

    @Override
    void encodeHead(Part head, Buffer out) {
        Request request = ((Part.RequestHead) head).request();
        writeTarget(request, out.writeString(request.method(), US_ASCII).writeByte(' '));
        Fields.write(Fields.unframed(request.headers()), out.write(VERSION));
        long length = bodyOf(request).length();
        if (length == 0 && (isSafe(request) || isConnect(request))) {
            out.writeShort(Syntax.CRLF);
        } else {
            endHead(length, out);
        }
        if (!expectsContinue(request)) {
            endWith(bodyOf(request), out);
        }
        unanswered.add(request);
    }
}
