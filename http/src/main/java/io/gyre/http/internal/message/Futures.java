package io.gyre.http.internal.message;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;

/** Carries the outcome of a future, which may complete on any thread, to where it is needed. */
public final class Futures {
    private Futures() {}

    /**
     * Runs an action as a task of the channel's loop, and so never inside a callback. Any thread may call it.
     * If the loop refuses, it aborts the channel and returns false.
     */
    public static boolean onLoop(Channel<?> channel, Runnable action) {
        try {
            channel.loop().execute(action);
            return true;
        } catch (RejectedExecutionException e) {
            channel.abort(CloseReason.of(Kind.REJECTED, e));
            return false;
        }
    }

    /** A failure without the wrapper that a future puts round it. */
    public static Throwable causeOf(Throwable thrown) {
        boolean wraps = thrown instanceof CompletionException || thrown instanceof ExecutionException;
        return wraps && thrown.getCause() != null ? causeOf(thrown.getCause()) : thrown;
    }
}
