package io.gyre.channel;

import io.gyre.channel.CloseReason.Kind;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The peer broke the protocol. The handler sees it in {@code onError}, and then the channel closes with it as the
 * reason. It is the peer's fault and not the program's, so it is logged only at debug level. Any thread may use it.
 */
public final class BadInputException extends IOException {
    private final Kind kind;

    /** Input that is not well formed. */
    public BadInputException(String message) {
        this(Kind.BAD_INPUT, message);
    }

    /** Input that a parser has refused. */
    public BadInputException(String message, Throwable cause) {
        this(message);
        initCause(cause);
    }

    private BadInputException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    /** Input that is past a limit. The message should name the limit's setting. */
    public static BadInputException tooLarge(String message) {
        return new BadInputException(Kind.LIMIT_EXCEEDED, message);
    }

    /** Input that ends in the middle of a message. */
    public static BadInputException truncated(String message) {
        return new BadInputException(Kind.TRUNCATED, message);
    }

    /** A handshake that the two sides could not complete. */
    public static BadInputException handshakeFailed(String message, @Nullable Throwable cause) {
        var failure = new BadInputException(Kind.HANDSHAKE_FAILED, message);
        failure.initCause(cause);
        return failure;
    }

    /** A decoder threw something else. That may be a bug, so it is logged as one. */
    static BadInputException decoderFailed(Exception cause) {
        var failure = new BadInputException(
                Kind.ERROR,
                "a decoder threw " + CloseReason.of(Kind.ERROR, cause).message());
        failure.initCause(cause);
        return failure;
    }

    /** The reason that the channel closes with. */
    public CloseReason reason() {
        return CloseReason.of(kind, kind == Kind.ERROR && getCause() != null ? getCause() : this);
    }
}
