package io.gyre.loop;

import io.gyre.spi.loop.Checks;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * What a loop does when it has no work. Spinning saves the time it takes to wake a thread and costs a core meanwhile.
 * An immutable value.
 *
 * @param spin how long after its last work a loop keeps polling before it sleeps
 */
public record SelectStrategy(Duration spin) {
    /** Checks that {@code spin} is not negative. */
    public SelectStrategy {
        Checks.nanos("spin", spin);
    }

    /** Sleep at once. The default. */
    public static SelectStrategy block() {
        return new SelectStrategy(Duration.ZERO);
    }

    /** Keep polling for the given time, then sleep. */
    public static SelectStrategy spinThenBlock(Duration spin) {
        return new SelectStrategy(spin);
    }

    /** Never sleep. */
    public static SelectStrategy busyWait() {
        return new SelectStrategy(ChronoUnit.FOREVER.getDuration());
    }
}
