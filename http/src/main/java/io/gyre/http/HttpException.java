package io.gyre.http;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A request that cannot be served. If a handler throws it, the client gets its status and its message as text, and
 * nothing is logged. Any thread may use it.
 */
public final class HttpException extends RuntimeException {
    private final int status;

    /** The status is from 400 to 599. */
    public HttpException(int status, String message) {
        this(status, message, null);
    }

    /** The cause is for filters and metrics; the client is not told of it. */
    public HttpException(int status, String message, @Nullable Throwable cause) {
        // Peers cause these at will, so there is no stack trace to fill in.
        super(Objects.requireNonNull(message, "message"), cause, false, false);
        if (status < 400 || status > 599) {
            throw new IllegalArgumentException("the status of an error must be from 400 to 599, but is " + status);
        }
        this.status = status;
    }

    /** The status to answer with. */
    public int status() {
        return status;
    }
}
