package io.gyre.internal.loop;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Holds a loop back while the heap is full. Cleaning up after the error needs memory too, and must not fail half-way. */
public final class HeapRecovery {
    private static final int PROBE_BYTES = 256 * 1024;
    private static final int MAX_PROBES = 100;
    private static final long PAUSE_NANOS = 50_000_000;

    /** Keeps the compiler from leaving the allocation out. */
    @SuppressWarnings("unused")
    private static volatile byte @Nullable [] probe;

    private HeapRecovery() {}

    /** Loads this class, which could not be done when it is needed. */
    public static void prepare() {
        LockSupport.parkNanos(0);
        awaitAfter(new OutOfMemoryError());
    }

    /** If that error was for want of memory, waits for some seconds or until there is some. */
    public static void awaitAfter(Throwable thrown) {
        for (int i = 0; thrown instanceof OutOfMemoryError && i < MAX_PROBES; i++) {
            try {
                probe = new byte[PROBE_BYTES];
                probe = null;
                return;
            } catch (OutOfMemoryError stillFull) {
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }
}
