package io.gyre.http.internal.http1;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.http.Headers;
import io.gyre.http.HttpException;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;

/** What passes between an HTTP codec and its session: a head, then any pieces of its body, then the body's end. */
sealed interface Part {
    /** A request's head. One that is written takes a body that is all there with it. */
    record RequestHead(Request request) implements Part {}

    /** As {@link RequestHead}, for a response. */
    record ResponseHead(Response response) implements Part {}
    /** Some of a body. */
    record Piece(Bytes bytes) implements Part {}

    /** The end of a body that came, or goes, in pieces. */
    record End(Headers trailers) implements Part {
        static final End PLAIN = new End(Headers.NONE);
    }

    /** Bytes to be written as they are. */
    record Framing(Bytes bytes) implements Part {}

    /** A body that was held back for a 100. */
    record HeldBody(Body body) implements Part {}

    /** The input is bad from here on. It is a message, since answers to earlier requests may still be due. */
    record Failure(int status, Kind kind, String message) implements Part {
        static Failure of(HttpException refusal) {
            int status = refusal.status();
            boolean tooLarge = status == 413 || status == 414 || status == 431;
            return new Failure(
                    status, tooLarge ? Kind.LIMIT_EXCEEDED : Kind.BAD_INPUT, String.valueOf(refusal.getMessage()));
        }

        CloseReason reason() {
            return CloseReason.of(kind, message);
        }
    }
}
