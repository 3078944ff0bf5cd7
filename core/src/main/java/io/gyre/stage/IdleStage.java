package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.internal.pipeline.Transparent;
import io.gyre.spi.loop.Checks;
import java.time.Duration;

/** Watches for idleness with one alarm, which looks at the connection's timestamps. Messages cost it nothing. */
abstract class IdleStage<I, O> extends PassThrough<I, O> implements Transparent {
    final Idle kind;
    private final long periodNanos;

    private long reportedAtNanos;

    IdleStage(Idle kind, Duration period) {
        this.kind = kind;
        periodNanos = Checks.positiveNanos("the idle period", period);
    }

    abstract void onIdle(Channel<O> channel) throws Exception;

    long idleNanos() {
        return switch (kind) {
            case READ -> peerSilence().toNanos();
            case WRITE -> ownSilence().toNanos();
            case ALL -> Math.min(peerSilence().toNanos(), ownSilence().toNanos());
        };
    }

    @Override
    public final void onOpen(Channel<O> channel) throws Exception {
        reportedAtNanos = connection().loop().nanoTime();
        lookAgainIn(periodNanos);
        super.onOpen(channel);
    }

    @Override
    protected final void onAlarm(Channel<O> channel) throws Exception {
        if (!isOpen()) {
            return;
        }
        long now = connection().loop().nanoTime();
        long left = periodNanos - Math.min(idleNanos(), now - reportedAtNanos);
        // In a pause the peer's silence stands still, perhaps just short of the period, so there is a shortest wait.
        lookAgainIn(left > 0 ? Math.max(left, periodNanos / 16) : periodNanos);
        if (left <= 0) {
            reportedAtNanos = now;
            onIdle(channel);
        }
    }

    /** A slow reader's progress shows only when it is looked for, so there is always a look half-way. */
    private void lookAgainIn(long nanos) {
        setAlarm(Duration.ofNanos(Math.min(nanos, periodNanos / 2)));
    }
}
