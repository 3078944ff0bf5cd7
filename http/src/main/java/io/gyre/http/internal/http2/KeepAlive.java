package io.gyre.http.internal.http2;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import java.time.Duration;
import java.util.concurrent.TimeoutException;

/** Pings a silent peer, and aborts the connection if nothing comes back. It belongs to the session's loop. */
public final class KeepAlive {
    private static final long PING = 0x616c_6976_65L;

    private final Duration interval;
    private final Duration timeout;
    private long pingedNanos;
    private boolean pinged;

    public KeepAlive(Duration interval, Duration timeout) {
        this.interval = interval;
        this.timeout = timeout;
    }

    /** Returns the time to its next check. */
    public long check(Session<?> session, boolean wanted, long nowNanos) {
        long silent = session.silentNanos();
        // Any frame answers it.
        pinged &= silent >= nowNanos - pingedNanos;
        if (pinged) {
            long left = timeout.toNanos() - (nowNanos - pingedNanos);
            if (left <= 0) {
                var dead = new TimeoutException(
                        "the peer was silent for its pingInterval or keep-alive time, and did not answer a ping within "
                                + timeout);
                session.breakOff(CloseReason.of(Kind.TIMED_OUT, dead), dead);
            }
            return left;
        }
        if (!wanted || silent < interval.toNanos()) {
            return wanted ? interval.toNanos() - silent : Stream.NEVER;
        }
        pinged = true;
        pingedNanos = nowNanos;
        session.send(new Frame.Ping(PING, false));
        return Math.min(interval.toNanos(), timeout.toNanos());
    }
}
