package io.gyre.http.internal.http2;

/**
 * Bounds the frames that carry no request or response. Useful work refills it, so a peer is never cut off for being busy;
 * and so does time, for the pings of a quiet one.
 */
final class NoiseBudget {
    static final int FRAME = 1;

    /** For a frame that makes more work, or that honest peers seldom send. */
    static final int COSTLY_FRAME = 10;

    private static final int MAX = 10_000;
    private static final int REWARD = 8;
    private static final long NANOS_PER_POINT = 10_000_000;

    private int left = MAX;
    private int rewards;
    private long refilledNanos;

    void start(long nowNanos) {
        refilledNanos = nowNanos;
    }

    /** So many heads or DATA frames have been sent. */
    void reward(int frames) {
        left = Math.min(MAX, left + frames * REWARD);
        rewards += frames;
    }

    int rewards() {
        return rewards;
    }

    /** @throws ProtocolError of the connection, when it is used up */
    void spend(int cost, String what, long nowNanos) {
        long earned = (nowNanos - refilledNanos) / NANOS_PER_POINT;
        refilledNanos += earned * NANOS_PER_POINT;
        left = (int) Math.min(MAX, left + earned) - cost;
        if (left < 0) {
            throw ProtocolError.excess("the peer has sent far more " + what + " than its requests and responses need");
        }
    }
}
