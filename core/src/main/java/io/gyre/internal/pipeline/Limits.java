package io.gyre.internal.pipeline;

import io.gyre.channel.Settings;

/**
 * A channel's limits and deadlines, as {@link Settings} describes them.
 *
 * @param accepted whether the channel is a server's
 * @param handlers the limit that it shares with that server's others
 */
public record Limits(
        int lowWaterBytes,
        int highWaterBytes,
        long maxQueuedOutputBytes,
        long maxUnreadInputBytes,
        int maxPendingWrites,
        long writeTimeoutNanos,
        long closeTimeoutNanos,
        boolean accepted,
        HandlerLimit handlers) {
    /** Below this much output, a write needs no look at the limits. */
    int attentionBytes() {
        return (int) Math.min(Math.min(highWaterBytes, maxQueuedOutputBytes / 4), 16 * 1024);
    }
}
