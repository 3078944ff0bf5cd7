package io.gyre.reactor;

import io.gyre.transport.Transport;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Wakes a loop, but only when it sleeps.
 *
 * <p>The loop announces that it will sleep and then looks at its queue; a producer adds to the queue and then looks for
 * the announcement. All four accesses are volatile, so at least one of the two sees the other.
 */
final class Waker {
    private static final int ASLEEP = 1;
    private static final int ONE_WAKER = 2;

    private final Transport transport;

    /** The {@code ASLEEP} bit, and above it the number of threads that are inside the transport's wake-up. */
    private final AtomicInteger state = new AtomicInteger();

    Waker(Transport transport) {
        this.transport = transport;
    }

    /** For the loop, before its last look at the queue. */
    void announceSleep() {
        state.getAndAdd(ASLEEP);
    }

    /** For the loop, after it slept or chose not to. */
    void announceAwake() {
        for (int seen = state.get(); (seen & ASLEEP) != 0; seen = state.get()) {
            state.compareAndSet(seen, seen - ASLEEP);
        }
    }

    /** For any other thread, after it has added to the queue. */
    void wake() {
        for (int seen = state.get(); (seen & ASLEEP) != 0; seen = state.get()) {
            if (state.compareAndSet(seen, seen - ASLEEP + ONE_WAKER)) {
                try {
                    transport.wakeUp();
                } finally {
                    state.getAndAdd(-ONE_WAKER);
                }
                return;
            }
        }
    }

    /** For a loop that will never sleep again: returns once no thread can touch the transport's descriptors. */
    void retire() {
        announceAwake();
        while (state.get() != 0) {
            Thread.onSpinWait();
        }
    }
}
