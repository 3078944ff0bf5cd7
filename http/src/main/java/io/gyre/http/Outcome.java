package io.gyre.http;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a server's exchange ended. An immutable value.
 *
 * @param status that of the response, or 0 if none was begun
 * @param bodyBytes how much of the response's body was written
 * @param duration from when the request's head was read
 * @param completed whether the whole response was written; if not, the client left or the body broke off
 * @param failure what the handler threw, or its future failed with
 */
public record Outcome(
        int status,
        long bodyBytes,
        Duration duration,
        boolean completed,
        @Nullable Throwable failure) {}
