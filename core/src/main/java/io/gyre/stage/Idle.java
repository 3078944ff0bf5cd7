package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Stage;
import java.time.Duration;
import java.util.Objects;

/**
 * The ways in which a channel can be idle, and stages that watch for them. Any byte counts as activity, not only a
 * whole message, and time in which this side had paused reading is not the peer's silence. Each call makes a new stage,
 * for one connection; any thread may call them.
 */
public enum Idle implements Event {
    /** The peer has sent nothing, and has not been working through a backlog of our output. */
    READ,
    /** Nothing has been sent. */
    WRITE,
    /** Both. */
    ALL;

    /** A stage that gives this event to {@code onEvent} after so much idleness, and again as often while it lasts. */
    public <I, O> Stage<I, O, I, O> after(Duration period) {
        return new IdleStage<>(this, period) {
            @Override
            void onIdle(Channel<O> channel) throws Exception {
                next().onEvent(this, kind);
            }
        };
    }

    /** A stage that closes the channel after so much idleness of this kind. */
    public <I, O> Stage<I, O, I, O> closeAfter(Duration timeout) {
        return new IdleStage<>(this, timeout) {
            @Override
            void onIdle(Channel<O> channel) {
                // A close would wait for full output to be sent, and the peer has just shown that it takes none.
                if (channel.isWritable()) {
                    channel.close(timedOut(kind, timeout));
                } else {
                    channel.abort(timedOut(kind, timeout));
                }
            }
        };
    }

    /** A stage that writes {@code ping} whenever nothing has been sent for {@code interval}. */
    public static <I, O> Stage<I, O, I, O> heartbeat(O ping, Duration interval) {
        Objects.requireNonNull(ping, "ping");
        return new IdleStage<>(WRITE, interval) {
            @Override
            void onIdle(Channel<O> channel) {
                beat(channel, ping);
            }
        };
    }

    /**
     * A stage that writes {@code ping} for each {@code interval} in which either side is silent, and aborts the channel
     * at the first one by which the peer has been silent for {@code timeout}. The peer may answer or ping on its own.
     */
    public static <I, O> Stage<I, O, I, O> heartbeat(O ping, Duration interval, Duration timeout) {
        Objects.requireNonNull(ping, "ping");
        checkHeartbeat(interval, timeout);
        return new IdleStage<>(READ, interval) {
            @Override
            long idleNanos() {
                return Math.max(peerSilence().toNanos(), ownSilence().toNanos());
            }

            @Override
            void onIdle(Channel<O> channel) {
                if (peerSilence().compareTo(timeout) >= 0) {
                    channel.abort(timedOut(READ, timeout));
                } else {
                    beat(channel, ping);
                }
            }
        };
    }

    /** Behind full output a ping would tell nobody anything, and only add to it. */
    private static <O> void beat(Channel<O> channel, O ping) {
        if (channel.isWritable()) {
            channel.write(ping);
        }
    }

    static void checkHeartbeat(Duration interval, Duration timeout) {
        if (timeout.compareTo(interval) <= 0) {
            throw new IllegalArgumentException("timeout (" + timeout + ") must be above interval (" + interval + ")");
        }
    }

    static CloseReason timedOut(Idle kind, Duration timeout) {
        return CloseReason.of(Kind.TIMED_OUT, "the channel was idle (" + kind + ") for its timeout (" + timeout + ")");
    }
}
