package io.gyre.fuzz;

/**
 * A measure of time that is the same on every machine. Code from the {@link CountingLoader} calls it, on one thread.
 */
public final class Steps {
    private static final int ELEMENTS_PER_STEP = 8;

    private static long left = Long.MAX_VALUE;

    /** Also ends a decoder that would never return. */
    static final class TooMany extends Error {}

    private Steps() {}

    static void allow(long steps) {
        left = steps;
    }

    static long left() {
        return left;
    }

    /** A pass through a loop. */
    public static void take() {
        if (--left < 0) {
            left = Long.MAX_VALUE;
            throw new TooMany();
        }
    }

    /** Stands in for {@link System#arraycopy}. */
    public static void arraycopy(Object source, int from, Object target, int to, int length) {
        System.arraycopy(source, from, target, to, length);
        left -= length / ELEMENTS_PER_STEP;
        take();
    }
}
