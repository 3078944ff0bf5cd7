package io.gyre.stage;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Stage;
import io.gyre.spi.loop.Checks;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A rate of bytes or messages, which all stages that it makes share, in turn. So make one for each connection, or one for a
 * group of them. It slows them by backpressure, and drops nothing. Any thread may call it.
 */
public final class RateLimit {
    private static final double SECOND_NANOS = 1e9;

    /** What was not used for so long may be used at once. */
    private static final long BURST_NANOS = 100_000_000;

    private static final int MAX_STEP_BYTES = 64 * 1024;

    /** When all that has been taken will have been paid for. */
    private final AtomicReference<@Nullable Long> paidNanos = new AtomicReference<>();

    private final long perSecond;
    private final int stepBytes;

    private RateLimit(long perSecond) {
        this.perSecond = perSecond;
        stepBytes = Math.clamp(perSecond / 20, 1, MAX_STEP_BYTES);
    }

    /** So many bytes or messages a second, with bursts of a tenth of that. */
    public static RateLimit perSecond(long count) {
        return new RateLimit(Checks.atLeast("the rate", count, 1));
    }

    /** A new stage that limits the bytes which are read. */
    public ByteStage reads() {
        return new Reads();
    }

    /** A new stage that limits the bytes which are sent. Those that wait count as queued, so heed {@code isWritable}. */
    public ByteStage writes() {
        return new Writes();
    }

    /** A new stage that limits the messages which are read. */
    public <I, O> Stage<I, O, I, O> messages() {
        return new Messages<>();
    }

    /** Takes so many, and returns how long their user must wait. */
    private long take(int count, long nowNanos) {
        long cost = (long) Math.ceil(count * SECOND_NANOS / perSecond);
        long earliest = nowNanos - BURST_NANOS;
        return Objects.requireNonNull(
                        paidNanos.updateAndGet(paid -> cost + (paid == null || paid - earliest < 0 ? earliest : paid)))
                - nowNanos;
    }

    private final class Reads extends ByteStage {
        @SuppressWarnings("NullAway.Init") // set when it opens
        private Channel<Payload> below;

        @Override
        public void onOpen(Channel<Payload> channel) throws Exception {
            below = channel;
            super.onOpen(channel);
        }

        @Override
        protected void decode(Buffer in, Buffer out) {
            int count = Math.min(in.size(), stepBytes);
            out.write(in, count);
            long wait = count == 0 ? 0 : take(count, loop().nanoTime());
            if (wait > 0) {
                below.pauseReading();
                setAlarm(Duration.ofNanos(wait));
            }
        }

        @Override
        protected void onAlarm(Channel<Payload> channel) {
            channel.resumeReading();
        }

        @Override
        protected void encode(Buffer in, Buffer out) {
            out.write(in);
        }
    }

    private final class Writes extends ByteStage {
        /** What it has taken of the rate and has not sent. */
        private int takenBytes;

        private boolean waits;

        @Override
        protected void encode(Buffer in, Buffer out) {
            while (!in.isEmpty() && !waits) {
                if (takenBytes == 0) {
                    takenBytes = Math.min(in.size(), stepBytes);
                    long wait = take(takenBytes, loop().nanoTime());
                    waits = wait > 0;
                    if (waits) {
                        setAlarm(Duration.ofNanos(wait));
                        return;
                    }
                }
                int count = Math.min(in.size(), takenBytes);
                out.write(in, count);
                takenBytes -= count;
            }
        }

        @Override
        protected void onAlarm(Channel<Payload> channel) {
            waits = false;
            flush();
        }

        /** Others need not wait for what will never be sent. */
        @Override
        public void onClose(Channel<Payload> channel, CloseReason reason) {
            if (takenBytes > 0) {
                take(-takenBytes, loop().nanoTime());
            }
        }

        /** It waits for the clock, and not for the peer. */
        @Override
        protected boolean needsInput() {
            return false;
        }

        @Override
        protected void decode(Buffer in, Buffer out) {
            out.write(in);
        }
    }

    private final class Messages<I, O> extends PassThrough<I, O> {
        private @Nullable I waiting;

        @Override
        public void onRead(Channel<O> channel, I message) throws Exception {
            long wait = take(1, loop().nanoTime());
            if (wait > 0) {
                waiting = message;
                channel.pauseReading();
                setAlarm(Duration.ofNanos(wait));
            } else {
                super.onRead(channel, message);
            }
        }

        @Override
        protected void onAlarm(Channel<O> channel) throws Exception {
            I message = Objects.requireNonNull(waiting);
            waiting = null;
            channel.resumeReading();
            super.onRead(channel, message);
        }
    }
}
