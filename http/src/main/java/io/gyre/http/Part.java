package io.gyre.http;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;

/** What passes between an HTTP codec and its session: a head, then any pieces of its body, then the body's end. */
sealed interface Part permits Request, Response, Part.Piece, Part.End, Part.Framing, Part.HeldBody, Part.Failure {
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
        CloseReason reason() {
            return CloseReason.of(kind, message);
        }
    }
}
