package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import io.gyre.http.Headers;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoField;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The {@code Date} field, and the span of the loops' clock in which it is right. That clock is read anyway, so most
 * responses need no other.
 */
public final class DateLine {
    private static final DateTimeFormatter FORMAT = DateTimeFormatter.ofPattern(
                    "EEE, dd MMM yyyy HH:mm:ss 'GMT'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);
    private static final long SECOND_NANOS = 1_000_000_000;

    /** Its fields are final, so any thread may see any that was stored. */
    private static @Nullable DateLine latest;

    private final Headers field;
    private final long fromNanos;

    /** Filled in on demand. A race only makes one twice. */
    private final @Nullable Bytes[] byStatus = new Bytes[StatusLines.COUNT];

    private DateLine(long nowNanos) {
        Instant now = Instant.now();
        field = Headers.of("date", FORMAT.format(now));
        fromNanos = nowNanos - now.get(ChronoField.NANO_OF_SECOND);
    }

    public static DateLine at(long nowNanos) {
        DateLine line = latest;
        if (line == null || Long.compareUnsigned(nowNanos - line.fromNanos, SECOND_NANOS) >= 0) {
            line = new DateLine(nowNanos);
            latest = line;
        }
        return line;
    }

    /** A time as HTTP writes it. */
    public static String format(Instant time) {
        return FORMAT.format(time);
    }

    public Headers field() {
        return field;
    }

    /** A status line and then this one, to be copied as one. */
    public Bytes after(int status) {
        Bytes lines = byStatus[status];
        if (lines == null) {
            lines = Bytes.of(StatusLines.of(status).text() + "date: " + field.get("date") + "\r\n");
            byStatus[status] = lines;
        }
        return lines;
    }
}
