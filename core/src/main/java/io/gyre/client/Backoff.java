package io.gyre.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.Environment;
import java.time.Duration;

/**
 * How long to wait between attempts: a ceiling that doubles with each failure, and a random time in its upper half, so
 * that clients which lost a server together do not return together. An immutable value.
 *
 * @param first the ceiling before the first retry
 * @param longest the highest ceiling
 */
public record Backoff(Duration first, Duration longest) {
    /** From 100 ms to 30 seconds. */
    public static final Backoff DEFAULT = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(30));

    /** Checks the values. */
    public Backoff {
        if (Checks.positiveNanos("first", first) > Checks.positiveNanos("longest", longest)) {
            throw new IllegalArgumentException("first (" + first + ") must not be above longest (" + longest + ")");
        }
    }

    long ceilingNanos(int failures) {
        return (long) Math.min(
                Math.scalb((double) NANOSECONDS.convert(first), failures), (double) NANOSECONDS.convert(longest));
    }

    long delayNanos(int failures) {
        long ceiling = ceilingNanos(failures);
        return ceiling - Environment.current().random().nextLong(ceiling / 2 + 1);
    }
}
