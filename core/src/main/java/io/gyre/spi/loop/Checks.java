package io.gyre.spi.loop;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Checks the values of settings, with messages that name the setting. */
public final class Checks {
    /** For ever, as far as anyone can tell, and safe to add to a time in nanoseconds. */
    private static final Duration LONGEST = Duration.ofDays(36_500);

    private Checks() {}

    /** Returns {@code value} if it is from {@code min} to {@code max}. */
    public static int inRange(String setting, int value, int min, int max) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(setting + " must be from " + min + " to " + max + ", but is " + value);
        }
        return value;
    }

    /** Returns {@code value} if it is at least {@code min}. */
    public static long atLeast(String setting, long value, long min) {
        if (value < min) {
            throw new IllegalArgumentException(setting + " must be at least " + min + ", but is " + value);
        }
        return value;
    }

    /** The same for an int. */
    public static int atLeast(String setting, int value, int min) {
        return (int) atLeast(setting, (long) value, min);
    }

    /** Returns {@code value} if it is positive. */
    public static int positive(String setting, int value) {
        return atLeast(setting, value, 1);
    }

    /** Returns an address that has a host and a port. */
    public static InetSocketAddress inet(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            return inet;
        }
        throw new IllegalStateException("the Unix socket address '" + address + "' has no host or port");
    }

    /** Returns a positive duration in nanoseconds, or {@code Long.MAX_VALUE} if it has more. */
    public static long positiveNanos(String setting, Duration value) {
        if (!value.isPositive()) {
            throw new IllegalArgumentException(setting + " must be positive, but is " + value);
        }
        return TimeUnit.NANOSECONDS.convert(value);
    }

    /** Returns a positive duration, or a century if it is longer. */
    public static Duration timeout(String setting, Duration value) {
        return positiveNanos(setting, value) < LONGEST.toNanos() ? value : LONGEST;
    }

    /** As {@link #positiveNanos}, but zero is allowed. */
    public static long nanos(String setting, Duration value) {
        if (value.isNegative()) {
            throw new IllegalArgumentException(setting + " must not be negative, but is " + value);
        }
        return TimeUnit.NANOSECONDS.convert(value);
    }
}
