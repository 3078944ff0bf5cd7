package io.gyre.races;

import java.util.function.BooleanSupplier;

/** Waits without parking, which takes far longer than the races do. */
public final class Spin {
    private static final int SPINS_BEFORE_YIELDING = 10_000;

    private Spin() {}

    @SuppressWarnings("ThreadPriorityCheck") // on a busy machine, the thread that is awaited may need this core
    public static void until(BooleanSupplier condition) {
        for (long spins = 0; !condition.getAsBoolean(); spins++) {
            if (spins > SPINS_BEFORE_YIELDING) {
                Thread.yield();
            }
        }
    }

    public static void forNanos(long nanos) {
        long began = System.nanoTime();
        until(() -> System.nanoTime() - began >= nanos);
    }
}
