package io.gyre.http;

import io.gyre.client.ChannelPool;
import io.gyre.client.PoolLimits;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A client's pools, one for each server. Any thread may call it. */
final class Pools {
    /** With more servers than this, the pools that are not in use are dropped. */
    private static final int KEPT_POOLS = 256;

    /** A pool, which is kept for as long as anybody has entered and not left. */
    record Entry(ChannelPool<ClientExchange> pool, AtomicInteger users) {
        void leave() {
            users.decrementAndGet();
        }
    }

    private final PoolLimits limits;

    // Guarded by the map.
    private final Map<Routes.Route, Entry> entries = new HashMap<>();
    private int sweepAt = KEPT_POOLS;
    private volatile boolean closed;

    Pools(PoolLimits limits) {
        this.limits = limits;
    }

    /** Returns null once it is closed. */
    @Nullable
    Entry enter(Routes.Route route, Routes routes) {
        synchronized (entries) {
            if (closed) {
                return null;
            }
            if (entries.size() >= sweepAt) {
                sweep();
            }
            Entry entry = entries.computeIfAbsent(
                    route,
                    _ -> new Entry(
                            ChannelPool.of(routes.clientFor(route), route.address(), limits), new AtomicInteger()));
            entry.users.incrementAndGet();
            return entry;
        }
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        List<Entry> all;
        synchronized (entries) {
            closed = true;
            all = List.copyOf(entries.values());
            entries.clear();
        }
        all.forEach(entry -> entry.pool.close());
    }

    private void sweep() {
        var unused = entries.values().stream()
                .filter(entry -> entry.users.get() == 0)
                .collect(Collectors.toSet());
        entries.values().removeAll(unused);
        unused.forEach(entry -> entry.pool.close());
        sweepAt = 2 * entries.size() + KEPT_POOLS;
    }
}
