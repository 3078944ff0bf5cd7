package io.gyre.internal.pipeline;

import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What is known so far of why a channel ends, and how its close is getting on. It belongs to the loop. */
final class CloseRecord {
    /** What a look at a lingering channel finds. */
    enum Linger {
        GO_ON,
        /** The peer has had the time to answer with its EOF. */
        OVER,
        STALLED
    }

    private CloseReason reason;
    private boolean aborted;
    private boolean lost;

    /** Whether nothing was left to send when the close began, so that only the stages' last words follow. */
    private boolean wasIdle;

    /** A failure that matters only if the peer turns out not to have said goodbye. */
    private @Nullable IOException deferredFailure;

    private long undeliveredBytes = Long.MAX_VALUE;
    private long progressNanos;

    CloseRecord(CloseReason first) {
        reason = first;
    }

    /** Another thread may see a stale answer. */
    CloseReason reason() {
        return reason;
    }

    /** The first reason stands, unless it was orderly and this one is not. */
    void note(CloseReason why) {
        if (reason.isOrderly() && !why.isOrderly()) {
            reason = why;
        }
    }

    void noteAborted() {
        aborted = true;
    }

    void noteLost() {
        lost = true;
    }

    void noteIdle() {
        wasIdle = true;
    }

    boolean isLost() {
        return lost;
    }

    /** A peer that has left in good order cannot take our last words. Returns whether the failure may be only that. */
    boolean defersFailure(IOException failure) {
        deferredFailure = wasIdle && deferredFailure == null ? failure : deferredFailure;
        return wasIdle;
    }

    /** A plain EOF would pass off what the peer has received as all that there was. */
    boolean needsReset(boolean hasUnsent) {
        return !lost && deferredFailure == null && (aborted || hasUnsent);
    }

    /** The first look comes after {@code closeTimeout}. Output that is still on its way then puts the end off. */
    Linger checkLinger(long undelivered, long nowNanos, Limits limits) {
        if (undelivered == 0 && undeliveredBytes == Long.MAX_VALUE) {
            return Linger.OVER;
        }
        progressNanos = undelivered < undeliveredBytes ? nowNanos : progressNanos;
        undeliveredBytes = Math.min(undelivered, undeliveredBytes);
        long patience = undelivered == 0 ? limits.closeTimeoutNanos() : limits.writeTimeoutNanos();
        return nowNanos - progressNanos < patience ? Linger.GO_ON : undelivered == 0 ? Linger.OVER : Linger.STALLED;
    }

    /** The wait for the peer's EOF has ended without it. The kind of close stands, but delivery is not claimed. */
    void noteNoEof(String within, long undelivered, boolean known) {
        boolean unsure = undelivered > 0 || (!known && undeliveredBytes != Long.MAX_VALUE);
        if (reason.isOrderly()) {
            String delivery = known && !unsure ? "" : ", and may not have got all the output";
            reason = new CloseReason(
                    reason.kind(),
                    reason.message() + "; the peer sent no EOF within " + within + delivery,
                    null,
                    unsure);
        }
    }

    /** The reason for {@code onClose}. */
    CloseReason conclude(boolean hasUnsent, boolean peerSaidGoodbye) {
        if (deferredFailure != null && !peerSaidGoodbye) {
            note(CloseReason.of(Kind.CONNECTION_LOST, deferredFailure));
        }
        if (hasUnsent && (deferredFailure == null || !peerSaidGoodbye)) {
            reason = new CloseReason(reason.kind(), reason.message(), reason.cause(), true);
        }
        return reason;
    }
}
