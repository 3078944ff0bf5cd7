package io.gyre.internal.loop;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Holds a loop back while the heap is full. Cleaning up after the error needs memory too, and must not fail half-way. */
public final class HeapRecovery {
    private static final int PROBE_BYTES = 256 * 1024;
    private static final int MIN_RESERVE_BYTES = 768 * 1024;
    private static final int MAX_RESERVE_BYTES = 24 * 1024 * 1024;
    private static final int MAX_PROBES = 100;
    private static final long PAUSE_NANOS = 50_000_000;

    /** Keeps the compiler from leaving the allocation out. */
    @SuppressWarnings("unused")
    private static volatile byte @Nullable [] probe;

    /** Enough for a loop to close its channels with. With G1, it must be more than half a region to make any room. */
    private static volatile byte @Nullable [] reserve;

    private static volatile long gaveUpAtNanos = System.nanoTime() - MAX_PROBES * PAUSE_NANOS;

    private HeapRecovery() {}

    /** Loads this class, and sets memory aside. Neither could be done when it is needed. */
    public static void prepare() {
        LockSupport.parkNanos(0);
        awaitAfter(new OutOfMemoryError());
        if (reserve == null) {
            reserve =
                    new byte[Math.clamp(Runtime.getRuntime().maxMemory() / 2048, MIN_RESERVE_BYTES, MAX_RESERVE_BYTES)];
        }
    }

    /**
     * For a loop that cannot go on: waits for the memory to close its channels with, however long that takes. They may be what
     * fills the heap, so in the end it spends the reserve.
     */
    public static void awaitBeforeEnding(Throwable thrown) {
        awaitAfter(thrown);
        while (thrown instanceof OutOfMemoryError && !hasRoom()) {
            reserve = null;
            // Code that is still filling the heap should take it now, and not in the midst of the closing.
            LockSupport.parkNanos(10 * PAUSE_NANOS);
        }
    }

    /** If that error was for want of memory, waits for some seconds or until there is some. */
    public static void awaitAfter(Throwable thrown) {
        // The same error passes several callers on its way up, and only the first need wait.
        if (!(thrown instanceof OutOfMemoryError) || System.nanoTime() - gaveUpAtNanos < MAX_PROBES * PAUSE_NANOS) {
            return;
        }
        for (int i = 0; i < MAX_PROBES; i++) {
            if (hasRoom()) {
                return;
            }
            LockSupport.parkNanos(PAUSE_NANOS);
        }
        gaveUpAtNanos = System.nanoTime();
    }

    private static boolean hasRoom() {
        try {
            probe = new byte[PROBE_BYTES];
            probe = null;
            return true;
        } catch (OutOfMemoryError stillFull) {
            return false;
        }
    }
}
