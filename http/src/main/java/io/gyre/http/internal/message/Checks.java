package io.gyre.http.internal.message;

import java.time.Duration;

/** Checks the values of settings, with messages that name the setting. Any thread may call it. */
public final class Checks {
    /** For ever, as far as anyone can tell, and safe to add to a time in nanoseconds. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Checks() {}

    /** Returns the value. */
    public static int atLeast(String setting, int value, int least) {
        if (value < least) {
            throw new IllegalArgumentException(setting + " must be at least " + least + ", but is " + value);
        }
        return value;
    }

    /** Returns the value, or a century if it is longer. */
    public static Duration timeout(String setting, Duration value) {
        if (!value.isPositive()) {
            throw new IllegalArgumentException(setting + " must be positive, but is " + value);
        }
        return value.compareTo(LONGEST) < 0 ? value : LONGEST;
    }
}
