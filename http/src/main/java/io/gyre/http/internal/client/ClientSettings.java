package io.gyre.http.internal.client;

import java.time.Duration;

/**
 * What a client's connections need of {@link HttpClient.Builder}.
 *
 * @param firstStream the number of an HTTP/2 connection's first stream
 */
public record ClientSettings(
        int maxHeadBytes,
        int maxBodyBytes,
        Duration responseTimeout,
        Duration pingInterval,
        Duration pingTimeout,
        boolean pingsWhenIdle,
        int firstStream) {}
