package io.gyre.http.internal.http2;

import io.gyre.channel.BadInputException;

/** The peer has broken the protocol or a limit. That ends a stream or, with the stream 0, the connection. */
public final class ProtocolError extends RuntimeException {
    final int stream;
    final ErrorCode code;

    ProtocolError(int stream, ErrorCode code, String message) {
        // Peers cause these at will, so there is no stack trace to fill in.
        super(message, null, false, false);
        this.stream = stream;
        this.code = code;
    }

    static ProtocolError of(String message) {
        return new ProtocolError(0, ErrorCode.PROTOCOL_ERROR, message);
    }

    static ProtocolError compression(String message) {
        return new ProtocolError(0, ErrorCode.COMPRESSION_ERROR, message);
    }

    public static ProtocolError excess(String message) {
        return new ProtocolError(0, ErrorCode.ENHANCE_YOUR_CALM, message);
    }

    public static ProtocolError malformed(int stream, String message) {
        return new ProtocolError(stream, ErrorCode.PROTOCOL_ERROR, message);
    }

    /** As users are told of it. */
    BadInputException asBadInput() {
        String message = getMessage() + " (HTTP/2 " + code + ")";
        return code == ErrorCode.ENHANCE_YOUR_CALM
                ? BadInputException.tooLarge(message)
                : new BadInputException(message);
    }
}
