package io.gyre.http.internal.http2;

import java.io.IOException;

/** The peer has reset a stream, or has gone away without taking it up. */
public final class StreamResetException extends IOException {
    private final ErrorCode code;

    StreamResetException(ErrorCode code, String message) {
        super(message);
        this.code = code;
    }

    public ErrorCode code() {
        return code;
    }

    /** Whether the peer has said that it did nothing with the request. */
    public boolean isUnprocessed() {
        return code == ErrorCode.REFUSED_STREAM;
    }

    /** Peers cause these at will. */
    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}
