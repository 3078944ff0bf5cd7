package io.gyre.channel;

import org.jspecify.annotations.Nullable;

/**
 * Why a connection ended. If several things happened, it is the first that was not orderly. An immutable value.
 *
 * @param kind what happened
 * @param message the details, with the setting to change if a limit or deadline was passed
 * @param cause the exception behind it, if there was one
 * @param unsent whether some of what was written never reached the kernel
 */
public record CloseReason(
        Kind kind, String message, @Nullable Throwable cause, boolean unsent) {
    /** What ended a connection. */
    public enum Kind {
        /** This side closed it. */
        CLOSED,
        /** The peer sent EOF, and this side then closed it. */
        PEER_CLOSED,
        /** It was closed because its server or loop was shutting down. */
        SHUTDOWN,
        /** This side aborted it. */
        ABORTED,
        /** The peer reset it, or the network failed. */
        CONNECTION_LOST,
        /** The peer sent something that the protocol does not allow. */
        BAD_INPUT,
        /** The peer's EOF came in the middle of a message. */
        TRUNCATED,
        /** A stage's handshake, such as that of TLS, failed. */
        HANDSHAKE_FAILED,
        /** A limit on size or count was passed. */
        LIMIT_EXCEEDED,
        /** A deadline passed. */
        TIMED_OUT,
        /** An executor refused its work. */
        REJECTED,
        /** A handler, a stage or the loop threw an exception that nothing took. */
        ERROR
    }

    /** A reason without a cause. */
    public static CloseReason of(Kind kind, String message) {
        return new CloseReason(kind, message, null, false);
    }

    /** A reason that an exception explains. */
    public static CloseReason of(Kind kind, Throwable cause) {
        return new CloseReason(kind, describe(kind, cause), cause, false);
    }

    /** An exception's text can be anybody's code, and must not keep a connection from closing. */
    private static String describe(Kind kind, Throwable cause) {
        try {
            String message = kind == Kind.ERROR ? null : cause.getMessage();
            return message != null ? message : cause.toString();
        } catch (RuntimeException indescribable) {
            return cause.getClass().getName();
        }
    }

    /** Whether it was closed by choice, and with everything sent. */
    public boolean isOrderly() {
        return !unsent && (kind == Kind.CLOSED || kind == Kind.PEER_CLOSED || kind == Kind.SHUTDOWN);
    }

    @Override
    public String toString() {
        return kind + ": " + message + (unsent ? " (some output was not sent)" : "");
    }

    CloseReason withUnsent() {
        return new CloseReason(kind, message, cause, true);
    }
}
