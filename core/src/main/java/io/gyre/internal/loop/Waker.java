package io.gyre.internal.loop;

import io.gyre.spi.transport.Transport;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Wakes a loop, but only when it sleeps.
 *
 * <p>The loop announces that it will sleep and then looks at its queue; a producer adds to the queue and then looks for
 * the announcement. All four accesses are volatile, so at least one of the two sees the other.
 */
final class Waker {
    private final Transport transport;
    private final AtomicBoolean asleep = new AtomicBoolean();

    /** How many threads may be inside the transport's wake-up. */
    private final AtomicInteger waking = new AtomicInteger();

    Waker(Transport transport) {
        this.transport = transport;
    }

    /** For the loop, before its last look at the queue. */
    void announceSleep() {
        asleep.set(true);
    }

    /** For the loop, after it slept or chose not to. A producer that misses this only wakes it once too often. */
    void announceAwake() {
        asleep.setOpaque(false);
    }

    /** For any other thread, after it has added to the queue. */
    void wake() {
        if (asleep.get()) {
            waking.incrementAndGet();
            try {
                if (asleep.compareAndSet(true, false)) {
                    transport.wakeUp();
                }
            } finally {
                waking.decrementAndGet();
            }
        }
    }

    /** For a loop that will never sleep again: returns once no thread can touch the transport's descriptors. */
    void retire() {
        asleep.set(false);
        while (waking.get() != 0) {
            Thread.onSpinWait();
        }
    }
}
