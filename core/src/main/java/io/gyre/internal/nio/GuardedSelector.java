package io.gyre.internal.nio;

import io.gyre.internal.log.FlightEvents;
import io.gyre.internal.log.Log;
import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A selector that is replaced when it fails, or keeps returning early with nothing, as some JDKs and kernels make it
 * do. Other threads than the loop's may only call {@link #wakeUp} and read {@link #rebuilds}.
 */
final class GuardedSelector {
    private static final long NANOS_PER_MILLI = 1_000_000;
    private static final int MAX_FAILURES_IN_A_ROW = 3;

    final AtomicLong rebuilds = new AtomicLong();

    private final NioProvider.Selectors selectors;
    private final int threshold;
    private final List<SelectionKey> ready = new ArrayList<>();
    private final Consumer<SelectionKey> collect = this::collect;
    private final AtomicBoolean woken = new AtomicBoolean();
    private volatile Selector selector;
    private boolean wokenBefore;
    private int emptyPolls;
    private int failures;

    GuardedSelector(NioProvider.Selectors selectors, int threshold) throws IOException {
        this.selectors = selectors;
        this.threshold = threshold;
        selector = selectors.open();
    }

    void register(NioEndpoint endpoint, int interest) throws IOException {
        endpoint.key = endpoint.channel.register(selector, interest, endpoint);
    }

    /** Some selectors, such as that of macOS, report a key once for each operation, and it shows only the latest. */
    private void collect(SelectionKey key) {
        if (((NioEndpoint) key.attachment()).noteReady(key.readyOps())) {
            ready.add(key);
        }
    }

    private void forgetReady() {
        ready.forEach(key -> ((NioEndpoint) key.attachment()).takeReady());
        ready.clear();
    }

    /** The keys that the last {@link #select} found. */
    List<SelectionKey> ready() {
        return ready;
    }

    void select(long timeoutNanos) throws IOException {
        ready.clear();
        try {
            if (timeoutNanos == 0) {
                selector.selectNow(collect);
            } else {
                await(timeoutNanos);
            }
            failures = 0;
        } catch (IOException e) {
            if (++failures > MAX_FAILURES_IN_A_ROW) {
                throw e;
            }
            rebuild("it failed", e);
        }
        if (!ready.isEmpty()) {
            emptyPolls = 0;
        } else if (threshold > 0 && emptyPolls >= threshold) {
            rebuild("it returned early with nothing " + emptyPolls + " times in a row", null);
        }
    }

    private void await(long timeoutNanos) throws IOException {
        long began = System.nanoTime();
        selector.select(collect, timeoutNanos == Transport.FOREVER ? 0 : Math.ceilDiv(timeoutNanos, NANOS_PER_MILLI));
        // The flag is set before the selector is woken, so the wake-up itself may end the poll after this one.
        boolean wokenNow = woken.getAndSet(false);
        boolean excused = wokenBefore || Thread.currentThread().isInterrupted();
        wokenBefore = wokenNow;
        if (wokenNow || System.nanoTime() - began >= timeoutNanos) {
            emptyPolls = 0;
        } else if (!excused) {
            emptyPolls++;
        }
    }

    void wakeUp() {
        woken.set(true);
        // If this is a selector that has just been replaced, the loop is awake and will look at its tasks.
        selector.wakeup();
    }

    /** Readiness is a state, not an event, so the new selector reports whatever the old one should have. */
    private void rebuild(String why, @Nullable IOException cause) throws IOException {
        emptyPolls = 0;
        forgetReady();
        Selector old = selector;
        try {
            selector = selectors.open();
        } catch (IOException e) {
            Log.warn("Could not replace a selector, although " + why, e);
            return;
        }
        try (old) {
            for (SelectionKey key : old.keys()) {
                if (key.isValid()) {
                    register((NioEndpoint) key.attachment(), key.interestOps());
                }
            }
        }
        rebuilds.incrementAndGet();
        FlightEvents.selectorRebuilt(why);
        Log.warn("Replaced the selector of " + Thread.currentThread().getName() + " because " + why, cause);
    }

    void close() {
        try {
            selector.close();
        } catch (IOException e) {
            Log.warn("Could not close a selector", e);
        }
    }
}
