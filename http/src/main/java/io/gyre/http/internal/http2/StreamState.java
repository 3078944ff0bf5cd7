package io.gyre.http.internal.http2;

/**
 * Which directions of a stream are open (RFC 9113, 5.1). Without push, none is ever reserved.
 *
 * <pre>
 *          +--sent END_STREAM--&gt; HALF_CLOSED_LOCAL --got END_STREAM---+
 * OPEN ----+                                                          +--&gt; CLOSED
 *          +--got END_STREAM---&gt; HALF_CLOSED_REMOTE --sent END_STREAM-+
 * </pre>
 *
 * A reset closes it from any state.
 */
enum StreamState {
    OPEN,
    HALF_CLOSED_LOCAL,
    HALF_CLOSED_REMOTE,
    CLOSED;

    boolean sends() {
        return this == OPEN || this == HALF_CLOSED_REMOTE;
    }

    boolean receives() {
        return this == OPEN || this == HALF_CLOSED_LOCAL;
    }

    StreamState afterSendingEnd() {
        return receives() ? HALF_CLOSED_LOCAL : CLOSED;
    }

    StreamState afterReceivingEnd() {
        return sends() ? HALF_CLOSED_REMOTE : CLOSED;
    }
}
