package io.gyre.channel;

import java.io.IOException;

/** Something could not be done because the channel had closed, or could no longer write. */
public final class ChannelClosedException extends IOException {
    private final transient CloseReason reason;

    /** Makes one. Any thread may call it. */
    public ChannelClosedException(CloseReason reason) {
        super(reason.toString(), reason.cause());
        this.reason = reason;
    }

    /** Why, as far as it was known at the time. Any thread may call it. */
    public CloseReason reason() {
        return reason;
    }
}
