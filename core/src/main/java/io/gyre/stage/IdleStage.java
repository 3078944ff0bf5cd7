package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.Stage;
import io.gyre.reactor.Checks;
import java.time.Duration;

/** Watches for idleness with one alarm, which looks at the connection's timestamps. Messages cost it nothing. */
abstract class IdleStage<I, O> extends Stage<I, O, I, O> {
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
    public final void onRead(Channel<O> channel, I message) throws Exception {
        next().onRead(this, message);
    }

    @Override
    protected final void onWrite(Channel<O> channel, O message) {
        channel.write(message);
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
