package io.gyre.grpc.internal.server;

import io.gyre.grpc.internal.call.Transports;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When a server's connections are pinged or ended. {@link Transports#NEVER} is no limit.
 *
 * @param permitKeepAliveTime how often a client may ping; null for as often as HTTP/2 allows
 */
public record Lifetimes(
        Duration keepAliveTime,
        Duration keepAliveTimeout,
        Duration maxAge,
        Duration maxAgeGrace,
        @Nullable Duration permitKeepAliveTime,
        boolean permitWithoutCalls) {
    /** For a port that browsers use too. */
    public static final Lifetimes UNLIMITED =
            new Lifetimes(Transports.NEVER, Transports.NEVER, Transports.NEVER, Transports.NEVER, null, true);
}
