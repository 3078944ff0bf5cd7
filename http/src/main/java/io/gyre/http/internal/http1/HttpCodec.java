package io.gyre.http.internal.http1;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.Connection;
import io.gyre.http.HttpException;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.http.internal.message.Fields;
import io.gyre.http.internal.message.Syntax;
import io.gyre.spi.stream.Carrier;
import io.gyre.spi.stream.Relay;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the server's and the client's codecs share: the turn of heads and bodies in the input, and the writing of
 * bodies. Bad input becomes a {@link Part.Failure}, after which the rest is dropped. It belongs to the loop.
 */
abstract sealed class HttpCodec extends Codec<Part, Part> implements Relay permits ClientCodec, ServerCodec {
    private static final Bytes CONTENT_LENGTH = Bytes.of("content-length: ");

    private static final Bytes CHUNKED = Bytes.of("transfer-encoding: chunked\r\n\r\n");
    private static final int CRLF_TWICE = Syntax.CRLF << 16 | Syntax.CRLF;
    private static final int MIN_RELAYED_BYTES = 8 * 1024;

    /** What the layer above keeps of the messages that are under way. */
    interface Session {
        long heldBytes();

        int spareBytes();

        /** Where the body that is being read goes, if it is streamed. */
        @Nullable
        BodyPipe stream();
    }

    final HeadReader heads;
    private @Nullable Session session;

    private @Nullable BodyDecoder body;
    private boolean stopped;

    HttpCodec(HeadReader heads) {
        this.heads = heads;
    }

    /** One try of the parser. */
    abstract @Nullable Part parseHead(HeadParser parser);

    /** The first try at a head. Null leaves it to the slow way. */
    @Nullable
    Part tryHead() {
        return parseHead(heads.parser);
    }

    /** The length of the body that follows a head, or one of {@link BodyDecoder}'s constants. */
    abstract long bodyLength(Part head);

    abstract void encodeHead(Part head, Buffer out);

    /** A head has begun to arrive, and will take more reads. */
    void onSlowHead() {}

    final boolean isInsideBody() {
        return body != null;
    }

    /** How much of the current body's data has come. */
    final long bodyBytesRead() {
        return body == null ? 0 : body.readBytes();
    }

    /** The body that is due will be collected, and is within the limit for that. */
    final void gatherBody() {
        if (body != null) {
            body.gather();
        }
    }

    @Override
    protected long keptBytes() {
        return heads.parser.loadedBytes()
                + (body == null ? 0 : body.heldBytes())
                + (session == null ? 0 : session.heldBytes());
    }

    @Override
    protected final long spareBytes() {
        return body == null ? 0 : body.spareBytes() + (session == null ? 0 : session.spareBytes());
    }

    /** How far a streamed body may run ahead of its reader. */
    final int aheadBytes() {
        return isMemoryShort() ? 0 : BodyPipe.AHEAD_BYTES;
    }

    final void countMemoryOf(Session above) {
        session = above;
    }

    /** Drops all further input. */
    final void stopDecoding() {
        stopped = true;
        body = null;
        heads.reset();
    }

    @Override
    protected @Nullable Part decode(Buffer in) {
        try {
            return stopped ? drop(in) : body == null ? decodeHead(in) : decodeBody(body, in);
        } catch (HttpException e) {
            stopDecoding();
            return Part.Failure.of(e);
        }
    }

    private @Nullable Part decodeHead(Buffer in) {
        if (in.isEmpty()) {
            return null;
        }
        int copied = heads.begin(in);
        Part head = copied == 0 ? null : tryHead();
        if (head == null) {
            return searchHead(in);
        }
        heads.consume(in, copied, expectBody(head));
        return head;
    }

    private @Nullable Part searchHead(Buffer in) {
        boolean begins = !heads.isInsideHead();
        Part head = heads.search(in, true, this::parseHead);
        if (head != null) {
            expectBody(head);
        } else if (begins && heads.isInsideHead()) {
            onSlowHead();
        }
        return head;
    }

    private long expectBody(Part head) {
        long length = bodyLength(head);
        if (length != 0) {
            body = new BodyDecoder(heads, length);
        }
        return length;
    }

    private @Nullable Part decodeBody(BodyDecoder decoder, Buffer in) {
        if (in.size() >= MIN_RELAYED_BYTES && relayTarget() != null) {
            Carrier.of(connection()).relay(in);
        }
        Part part = decoder.decode(in);
        if (part instanceof Part.End) {
            body = null;
        }
        return part;
    }

    @Override
    public final @Nullable Connection relayTarget() {
        BodyPipe stream = session == null || relayBytes() == 0 ? null : session.stream();
        return stream == null ? null : stream.waitingConnection();
    }

    @Override
    public final long relayBytes() {
        return body == null ? 0 : body.unframedBytesLeft();
    }

    @Override
    public final void onRelayed(int count) {
        Objects.requireNonNull(body).pass(count);
        Objects.requireNonNull(Objects.requireNonNull(session).stream()).onRelayed(count);
    }

    private static @Nullable Part drop(Buffer in) {
        in.clear();
        return null;
    }

    @Override
    protected final @Nullable Part decodeLast(Buffer in) {
        if (stopped || (body == null && in.isEmpty())) {
            return null;
        }
        if (body != null && body.endsAtEof()) {
            return Part.End.PLAIN;
        }
        try {
            if (body == null) {
                heads.checkUnfinished(in, true, this::parseHead);
            }
        } catch (HttpException e) {
            return Part.Failure.of(e);
        }
        return new Part.Failure(
                400, Kind.TRUNCATED, "the connection ended inside " + (body == null ? "a head" : "a body"));
    }

    @Override
    protected final boolean isInsideMessage() {
        return body != null;
    }

    @Override
    protected final void encode(Part part, Buffer out) {
        if (part instanceof Part.ResponseHead || part instanceof Part.RequestHead) {
            encodeHead(part, out);
        } else if (part instanceof Part.Piece(Bytes bytes)) {
            endWith(bytes, out);
        } else if (part instanceof Part.Framing(Bytes bytes)) {
            out.write(bytes);
        } else if (part instanceof Part.HeldBody(Body content)) {
            endWith(content, out);
        } else {
            Fields.write(
                    Fields.unframed(((Part.End) part).trailers()),
                    out.writeByte('0').writeShort(Syntax.CRLF));
            out.writeShort(Syntax.CRLF);
        }
    }

    /** Ends a head with the field that says how long its body is. */
    static void endHead(long length, Buffer out) {
        if (length == Body.UNKNOWN) {
            out.write(CHUNKED);
        } else {
            out.write(CONTENT_LENGTH)
                    .writeString(Long.toString(length), US_ASCII)
                    .writeInt(CRLF_TWICE);
        }
    }

    /** Writes a body that is all there. A stream is the session's to send. */
    final void endWith(Body content, Buffer out) {
        if (content instanceof Body.Whole whole) {
            endWith(whole.bytes(), out);
        } else if (content instanceof Body.File file) {
            endWith(file.region());
        }
    }
}
