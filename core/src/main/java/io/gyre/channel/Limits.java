package io.gyre.channel;

/** A connection's limits and deadlines, as {@link Settings} describes them. */
record Limits(
        int lowWaterBytes,
        int highWaterBytes,
        long maxQueuedOutputBytes,
        long maxUnreadInputBytes,
        int maxPendingWrites,
        long writeTimeoutNanos,
        long closeTimeoutNanos) {}
