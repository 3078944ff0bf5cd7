package io.gyre.http.internal.client;

import io.gyre.client.PoolLimits;
import io.gyre.http.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A client's pools, one for each server. Any thread may call it. */
final class Pools {
    /** With more servers than this, the pools that are not in use are dropped. */
    private static final int KEPT_POOLS = 256;

    /** A pool, which is kept for as long as anybody has entered and not left. */
    private record Entry(ServerPool pool, AtomicInteger users) {}

    private final Routes routes;

    private final PoolLimits limits;

    // Guarded by the map.
    private final Map<Routes.Route, Entry> entries = new HashMap<>();
    private int sweepAt = KEPT_POOLS;
    private volatile boolean closed;

    Pools(Routes routes, PoolLimits limits) {
        this.routes = routes;
        this.limits = limits;
    }

    static RejectedExecutionException refusal() {
        return new RejectedExecutionException("the client is closed");
    }

    /** Whether a request to switch should be a stream of a shared connection: as in browsers, a WebSocket is if it can be. */
    boolean maySwitch(Routes.Route route, Request request) {
        synchronized (entries) {
            Entry entry = entries.get(route);
            return routes.speaksOnlyHttp2()
                    || (entry != null
                            && entry.pool.maySwitch()
                            && request.headers().contains("upgrade", "websocket"));
        }
    }

    /** Starts a call on the pool of its route. */
    void serve(Routes.Route route, PooledCall call) {
        Entry entry = enter(route);
        if (entry == null) {
            call.result.completeExceptionally(refusal());
        } else {
            call.result.whenComplete((_, _) -> entry.users.decrementAndGet());
            entry.pool.serve(call);
        }
    }

    /** Returns null once it is closed. */
    private @Nullable Entry enter(Routes.Route route) {
        synchronized (entries) {
            if (closed) {
                return null;
            }
            if (entries.size() >= sweepAt) {
                sweep();
            }
            Entry entry = entries.computeIfAbsent(
                    route, _ -> new Entry(new ServerPool(routes, route, limits), new AtomicInteger()));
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
