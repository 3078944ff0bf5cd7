package io.gyre.channel;

/**
 * A connection's limits and deadlines, as {@link Settings} describes them. {@code attentionBytes} is the amount of
 * queued output up to which a write needs no further look.
 */
record Limits(
        int lowWaterBytes,
        int highWaterBytes,
        int attentionBytes,
        long maxQueuedOutputBytes,
        long maxUnreadInputBytes,
        int maxPendingWrites,
        long writeTimeoutNanos,
        long closeTimeoutNanos) {}
