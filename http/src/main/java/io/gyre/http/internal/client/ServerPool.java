package io.gyre.http.internal.client;

import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.Connection;
import io.gyre.client.ChannelPool;
import io.gyre.client.Lease;
import io.gyre.client.PoolLimits;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The connections to one server. One of HTTP/1.1 is lent to a call at a time. One that turns out to be {@link Multiplexed}
 * stays leased for its whole life, and is shared. While the server may speak HTTP/2, connects are made one at a time, since
 * one is likely to serve all who wait. Any thread may call it.
 */
final class ServerPool {
    /** How many callers a connection that has yet to be made is expected to take. */
    private static final int EXPECTED_STREAMS = 100;

    private final class Shared {
        final Multiplexed session;
        final Runnable release = () -> onReleased(this);
        int calls;

        Shared(Multiplexed session) {
            this.session = session;
        }
    }

    private final ChannelPool<ClientExchange> pool;
    private final PoolLimits limits;
    private final EventLoop loop;
    private final boolean mayMultiplex;

    /** Whether the last connection was multiplexed; at first, whether one may be. */
    private volatile boolean sharing;

    // Guarded by the list. Calls are started outside the lock.
    private final List<Shared> shared = new ArrayList<>();
    private final SequencedMap<PooledCall, Timer> waiters = new LinkedHashMap<>();
    private boolean connecting;
    private boolean closed;

    ServerPool(Routes routes, Routes.Route route, PoolLimits limits) {
        this.limits = limits;
        pool = ChannelPool.of(routes.clientFor(route, false), route.address(), limits);
        loop = routes.anyLoop();
        mayMultiplex = routes.mayMultiplex(route);
        sharing = routes.prefersHttp2(route);
    }

    /** Finds a call a connection, or fails it. */
    void serve(PooledCall call) {
        if (!sharing) {
            lend(call);
            return;
        }
        Shared free;
        try {
            synchronized (shared) {
                free = waiters.isEmpty() ? reserve() : null;
                if (free == null) {
                    enqueue(call);
                }
            }
        } catch (RejectedExecutionException refusal) {
            call.result.completeExceptionally(refusal);
            return;
        }
        if (free != null) {
            call.send(free.session.channel(), free.release, this);
            return;
        }
        call.result.whenComplete((_, _) -> {
            synchronized (shared) {
                dequeue(call);
            }
        });
        serveWaiters();
    }

    boolean maySwitch() {
        synchronized (shared) {
            return sharing && shared.stream().anyMatch(one -> one.session.maySwitch() && one.session.capacity() > 0);
        }
    }

    void close() {
        List<PooledCall> refused;
        synchronized (shared) {
            closed = true;
            refused = takeWaiters();
            shared.forEach(one -> one.session.retire());
        }
        pool.close();
        refused.forEach(call -> call.result.completeExceptionally(Pools.refusal()));
    }

    private void lend(PooledCall call) {
        if (call.isSwitching()) {
            call.startAlone();
            return;
        }
        CompletableFuture<Lease<ClientExchange>> acquiring = pool.acquire();
        call.result.waitsFor(acquiring);
        acquiring.whenComplete((lease, failure) -> {
            if (failure != null) {
                call.result.completeExceptionally(failure);
            } else if (mayMultiplex && adopt(lease)) {
                serve(call);
            } else {
                call.send(lease.channel(), lease::close, this);
            }
        });
    }

    /** Returns false, having done nothing, if the connection is not multiplexed. */
    private boolean adopt(Lease<ClientExchange> lease) {
        Connection connection = lease.channel().connection();
        Multiplexed session = connection.get(Multiplexed.ATTRIBUTE);
        if (session == null) {
            return false;
        }
        var one = new Shared(session);
        synchronized (shared) {
            sharing = true;
            shared.add(one);
            if (closed) {
                session.retire();
            }
        }
        session.share(limits.idleTimeout(), this::serveWaiters);
        connection.closed().thenAccept(reason -> {
            synchronized (shared) {
                shared.remove(one);
            }
            lease.close();
            if (session.isSettled()) {
                serveWaiters();
            } else {
                onConnectFailed(new ChannelClosedException(reason));
            }
        });
        return true;
    }

    /** With the lock. */
    private @Nullable Shared reserve() {
        for (Shared one : shared) {
            if (!closed && one.calls < one.session.capacity()) {
                one.calls++;
                return one;
            }
        }
        return null;
    }

    /** With the lock. */
    private void enqueue(PooledCall call) {
        if (closed) {
            throw Pools.refusal();
        }
        if (waiters.size()
                >= limits.maxWaiters()
                        + (long) (limits.maxChannels() - shared.size() + (isUnsettled() ? 1 : 0)) * EXPECTED_STREAMS) {
            throw new RejectedExecutionException("maxWaiters (" + limits.maxWaiters() + ") callers wait for " + pool);
        }
        Runnable expire = () -> call.result.completeExceptionally(new TimeoutException(
                "no stream came from " + pool + " within acquireTimeout (" + limits.acquireTimeout() + ")"));
        waiters.put(call, loop.schedule(expire, limits.acquireTimeout()));
    }

    /** With the lock. */
    private void dequeue(PooledCall call) {
        Timer deadline = waiters.remove(call);
        if (deadline != null) {
            deadline.cancel();
        }
    }

    /** With the lock. */
    private List<PooledCall> takeWaiters() {
        List<PooledCall> all = List.copyOf(waiters.keySet());
        all.forEach(this::dequeue);
        return all;
    }

    /** With the lock: whether a server has yet to say how many streams it takes. */
    private boolean isUnsettled() {
        return shared.stream().anyMatch(one -> !one.session.isSettled());
    }

    private void onReleased(Shared one) {
        synchronized (shared) {
            one.calls--;
            if (waiters.isEmpty()) {
                return;
            }
        }
        serveWaiters();
    }

    private void serveWaiters() {
        while (true) {
            PooledCall call;
            Shared free;
            synchronized (shared) {
                if (waiters.isEmpty()) {
                    return;
                }
                free = reserve();
                if (free == null) {
                    if (connecting || isUnsettled() || shared.size() >= limits.maxChannels()) {
                        return;
                    }
                    connecting = true;
                    break;
                }
                call = waiters.firstEntry().getKey();
                dequeue(call);
            }
            call.send(free.session.channel(), free.release, this);
        }
        pool.acquire().whenComplete(this::onConnected);
    }

    private void onConnected(@Nullable Lease<ClientExchange> lease, @Nullable Throwable failure) {
        boolean multiplexed = lease != null && adopt(lease);
        List<PooledCall> unshared = List.of();
        synchronized (shared) {
            connecting = false;
            if (lease != null && !multiplexed) {
                sharing = false;
                unshared = takeWaiters();
                // The server has changed, and new calls will not find these.
                shared.forEach(one -> one.session.retire());
            }
        }
        if (lease == null) {
            onConnectFailed(Objects.requireNonNull(failure));
        } else if (multiplexed) {
            serveWaiters();
        } else {
            lease.close();
            unshared.forEach(this::lend);
        }
    }

    /** Those who wait fail with it, unless another connection will have room for them. */
    private void onConnectFailed(Throwable failure) {
        List<PooledCall> failed;
        synchronized (shared) {
            failed = shared.stream().anyMatch(one -> one.session.capacity() > 0) ? List.of() : takeWaiters();
        }
        failed.forEach(call -> call.result.completeExceptionally(failure));
    }
}
