package io.gyre.channel;

import java.io.IOException;

/** A connection was made, but the code given to {@link Client#login} failed. Its failure is the cause. */
public final class LoginException extends IOException {
    /** Makes one. Any thread may call it. */
    public LoginException(String message, Throwable cause) {
        super(message, cause);
    }
}
