package io.gyre.client;

import io.gyre.spi.loop.Checks;
import java.time.Duration;

/**
 * The limits of a {@link ChannelPool}. Start with {@link #DEFAULT}. An immutable value.
 *
 * @param maxChannels how many channels may be open or connecting
 * @param maxWaiters how many callers may wait for one; further ones fail at once
 * @param acquireTimeout how long they wait
 * @param idleTimeout after how long without a lease a channel is closed
 */
public record PoolLimits(int maxChannels, int maxWaiters, Duration acquireTimeout, Duration idleTimeout) {
    /** 64 channels, 16,384 waiters, 10 seconds to acquire and 30 seconds of idleness. */
    public static final PoolLimits DEFAULT = new PoolLimits(64, 16_384, Duration.ofSeconds(10), Duration.ofSeconds(30));

    /** Checks the values. */
    public PoolLimits {
        Checks.positive("maxChannels", maxChannels);
        Checks.atLeast("maxWaiters", maxWaiters, 0);
        Checks.positiveNanos("acquireTimeout", acquireTimeout);
        Checks.positiveNanos("idleTimeout", idleTimeout);
    }

    /** These limits with another number of channels. */
    public PoolLimits maxChannels(int channels) {
        return new PoolLimits(channels, maxWaiters, acquireTimeout, idleTimeout);
    }

    /** These limits with another number of waiters. */
    public PoolLimits maxWaiters(int waiters) {
        return new PoolLimits(maxChannels, waiters, acquireTimeout, idleTimeout);
    }

    /** These limits with another time to acquire. */
    public PoolLimits acquireTimeout(Duration timeout) {
        return new PoolLimits(maxChannels, maxWaiters, timeout, idleTimeout);
    }

    /** These limits with another time of idleness. */
    public PoolLimits idleTimeout(Duration timeout) {
        return new PoolLimits(maxChannels, maxWaiters, acquireTimeout, timeout);
    }
}
