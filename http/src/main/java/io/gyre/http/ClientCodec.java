package io.gyre.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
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
        return parser.response();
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
        var response = (Response) head;
        Request request = response.isInterim() ? unanswered.peek() : unanswered.poll();
        if (request == null) {
            throw HttpException.bad("the server sent a " + response.status() + " that answers no request");
        }
        bodyLength = response.mayHaveBody() && !request.isHead() && !response.switches(request)
                ? heads.parser.responseLength(response.headers())
                : 0;
        return bodyLength;
    }

    @Override
    void encodeHead(Part head, Buffer out) {
        var request = (Request) head;
        request.writeTargetTo(out.writeString(request.method(), US_ASCII).writeByte(' '));
        request.headers().unframed().writeTo(out.write(VERSION));
        long length = request.content().length();
        if (length == 0 && (request.isSafe() || request.isConnect())) {
            out.writeShort(Syntax.CRLF);
        } else {
            endHead(length, out);
        }
        if (!request.expectsContinue()) {
            endWith(request.content(), out);
        }
        unanswered.add(request);
    }
}
