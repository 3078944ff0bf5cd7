package io.gyre.http;

import io.gyre.buffer.Bytes;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.Locale;

/**
 * The {@code Date} field, and the span of the loops' clock in which it is right. That clock is read anyway, so most
 * responses need no other.
 */
record DateLine(Bytes bytes, long fromNanos, long spanNanos) {
    private static final DateTimeFormatter FORMAT = DateTimeFormatter.ofPattern(
                    "'date: 'EEE, dd MMM yyyy HH:mm:ss 'GMT\r\n'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final long SECOND_NANOS = 1_000_000_000;

    /** Its fields are final, so any thread may see any that was stored. */
    private static DateLine latest = new DateLine(Bytes.EMPTY, 0, 0);

    static Bytes at(long nowNanos) {
        DateLine line = latest;
        return Long.compareUnsigned(nowNanos - line.fromNanos, line.spanNanos) < 0 ? line.bytes : renew(nowNanos);
    }

    private static Bytes renew(long nowNanos) {
        Instant now = Instant.now();
        var line = new DateLine(
                Bytes.of(FORMAT.format(now)), nowNanos - now.get(ChronoField.NANO_OF_SECOND), SECOND_NANOS);
        latest = line;
        return line.bytes;
    }
}
