package io.gyre.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.Client;
import io.gyre.internal.connect.Lookups;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.CallFuture;
import io.gyre.spi.loop.GuardedFuture;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A bounded set of connections to one address, each lent to one user at a time. They are made on demand. Callers are
 * served in order, with the channel that was used last, so that a surplus goes idle and is closed. A channel that has
 * closed is never lent. It ends with its loop. Every method may be called from any thread.
 */
@SuppressWarnings("UndefinedEquals") // the futures are Gyre's own, and are told apart by identity
public final class ChannelPool<O> implements AutoCloseable {
    private final Client<O> client;
    private final SocketAddress address;
    private final PoolLimits limits;
    private final long acquireNanos;
    private final long idleNanos;
    private final EventLoop loop;
    private final ShutdownHook hook;
    private final GuardedFuture<@Nullable Void> ended = new GuardedFuture<>();

    // Guarded by the lock. Futures are completed outside it. Both maps hold a time, the oldest first.
    // While both have entries, as many idle channels as there are waiters are spoken for, and a task will lend them.
    private final Object lock = new Object();
    private final SequencedMap<Channel<O>, Long> idle = new LinkedHashMap<>();
    private final SequencedMap<CompletableFuture<Lease<O>>, Long> waiters = new LinkedHashMap<>();
    private final Set<CompletableFuture<Channel<O>>> attempts = new LinkedHashSet<>();
    private int open;

    /** Goes up before there is an attempt to record. */
    private int connecting;

    private boolean closed;
    private @Nullable Timer sweeper;

    private ChannelPool(Client<O> client, SocketAddress address, PoolLimits limits) {
        this.client = client;
        this.address = Lookups.check(address);
        this.limits = Objects.requireNonNull(limits, "limits");
        acquireNanos = NANOSECONDS.convert(limits.acquireTimeout());
        idleNanos = NANOSECONDS.convert(limits.idleTimeout());
        loop = client.nextLoop();
        hook = new ShutdownHook(loop, this::close);
    }

    /** A pool of connections to a name, with the default limits. */
    public static <O> ChannelPool<O> of(Client<O> client, String host, int port) {
        return of(client, host, port, PoolLimits.DEFAULT);
    }

    /** A pool of connections to a name, which is looked up anew for each. */
    public static <O> ChannelPool<O> of(Client<O> client, String host, int port, PoolLimits limits) {
        return of(client, InetSocketAddress.createUnresolved(host, port), limits);
    }

    /** A pool of connections to an address. */
    public static <O> ChannelPool<O> of(Client<O> client, SocketAddress address, PoolLimits limits) {
        var pool = new ChannelPool<O>(client, address, limits);
        pool.hook.add();
        return pool;
    }

    /**
     * Asks for a channel. The future fails with a {@link TimeoutException} after {@code acquireTimeout}, with a
     * {@link RejectedExecutionException} if {@code maxWaiters} wait or the pool is closed, or with the failure of a
     * connect. Cancelling it loses no channel. Callbacks on it may run on a loop.
     */
    public CompletableFuture<Lease<O>> acquire() {
        var waiter = new CallFuture<Lease<O>>();
        synchronized (lock) {
            while (idle.size() > waiters.size()) {
                Channel<O> channel = idle.pollLastEntry().getKey();
                if (channel.isOpen()) {
                    waiter.complete(new Lease<>(this, channel));
                    return waiter;
                }
            }
            // Those for whom a connection can be made do not wait for another user.
            if (closed || unserved() - (limits.maxChannels() - open) >= limits.maxWaiters()) {
                waiter.completeExceptionally(
                        closed
                                ? isClosed()
                                : new RejectedExecutionException(
                                        "maxWaiters (" + limits.maxWaiters() + ") callers wait for " + this));
                return waiter;
            }
            waiters.put(waiter, loop.nanoTime());
            sweepWithin(acquireNanos);
        }
        waiter.whenComplete((_, failure) -> {
            if (failure != null) {
                synchronized (lock) {
                    waiters.remove(waiter);
                }
            }
        });
        connectIfNeeded();
        return waiter;
    }

    /**
     * Lends a channel to an exchange, which may be called on a loop. The channel comes back if that succeeds. It is
     * discarded if that fails, or if the returned future is cancelled or times out meanwhile.
     */
    public <T extends @Nullable Object> CompletableFuture<T> use(
            Function<Channel<O>, ? extends CompletionStage<T>> exchange) {
        Objects.requireNonNull(exchange, "exchange");
        // Not thenCompose: once its result is cancelled it calls nothing, and the lease would be lost.
        var result = new GuardedFuture<T>();
        CompletableFuture<Lease<O>> acquired = acquire();
        result.whenComplete((_, _) -> acquired.cancel(false));
        acquired.whenComplete((lease, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (result.isDone()) {
                lease.close();
            } else {
                lease.runFor(result, exchange);
            }
        });
        return result;
    }

    /** How many channels are open, lent or not. */
    public int size() {
        synchronized (lock) {
            return open;
        }
    }

    /** Completes when this has been closed and its last channel has ended. */
    public CompletableFuture<@Nullable Void> closed() {
        return ended.copy();
    }

    /**
     * Fails those that wait, gives up connects, and closes the idle channels, and the others as they come back. It does
     * not wait.
     */
    @Override
    public void close() {
        List<CompletableFuture<Lease<O>>> refused;
        List<Channel<O>> unused;
        List<CompletableFuture<Channel<O>>> unwanted;
        synchronized (lock) {
            closed = true;
            unwanted = List.copyOf(attempts);
            refused = List.copyOf(waiters.keySet());
            unused = List.copyOf(idle.keySet());
            waiters.clear();
            idle.clear();
            if (sweeper != null) {
                sweeper.cancel();
            }
        }
        hook.remove();
        unused.forEach(Channel::close);
        unwanted.forEach(attempt -> attempt.cancel(false));
        refused.forEach(waiter -> waiter.completeExceptionally(isClosed()));
        endIfEmpty();
    }

    @Override
    public String toString() {
        return "the pool of connections to " + Lookups.describe(address);
    }

    /**
     * Takes a channel back. Its loop passes it on, so that the caller never runs another user's callbacks, and a line
     * of waiters that each give it straight back makes no recursion.
     */
    void offer(Channel<O> channel) {
        boolean kept;
        boolean awaited;
        synchronized (lock) {
            kept = keep(channel);
            awaited = !waiters.isEmpty();
        }
        if (!kept) {
            channel.close();
        } else if (awaited && !Reactor.of(channel.loop()).submit(this::lend)) {
            lend();
        }
    }

    /** With the lock: makes a channel idle, unless it is of no more use. */
    private boolean keep(Channel<O> channel) {
        if (closed || !channel.isOpen()) {
            return false;
        }
        idle.put(channel, loop.nanoTime());
        sweepWithin(idleNanos);
        return true;
    }

    /** Gives one idle channel to the longest waiter. */
    private void lend() {
        Channel<O> channel = null;
        CompletableFuture<Lease<O>> waiter = null;
        synchronized (lock) {
            while (waiter == null && !waiters.isEmpty() && !idle.isEmpty()) {
                channel = idle.pollLastEntry().getKey();
                waiter = channel.isOpen() ? waiters.pollFirstEntry().getKey() : null;
            }
        }
        if (channel != null && waiter != null && !waiter.complete(new Lease<>(this, channel))) {
            offer(channel);
        }
        connectIfNeeded();
    }

    /** With the lock: how many waiters there are beyond the idle channels. */
    private int unserved() {
        return waiters.size() - idle.size();
    }

    private void connectIfNeeded() {
        while (reserveConnect()) {
            CompletableFuture<Channel<O>> attempt = client.connect(address);
            boolean wanted;
            synchronized (lock) {
                attempts.add(attempt);
                wanted = !closed;
            }
            attempt.whenComplete((channel, failure) -> {
                synchronized (lock) {
                    attempts.remove(attempt);
                }
                if (failure == null) {
                    onConnected(channel);
                } else {
                    onConnectFailed(failure);
                }
            });
            if (!wanted) {
                attempt.cancel(false);
            }
        }
    }

    private boolean reserveConnect() {
        synchronized (lock) {
            boolean needed = connecting < unserved() && open + connecting < limits.maxChannels();
            connecting += needed ? 1 : 0;
            return needed;
        }
    }

    private void endIfEmpty() {
        synchronized (lock) {
            if (!closed || open + connecting > 0) {
                return;
            }
        }
        ended.complete(null);
    }

    private void onConnected(Channel<O> channel) {
        if (!channel.isOpen()) {
            // Connecting again for the same waiter would hammer a server that turns everyone away.
            channel.connection().closed().thenAccept(reason -> onConnectFailed(new ChannelClosedException(reason)));
            return;
        }
        boolean kept;
        synchronized (lock) {
            // In one step, or the waiter would seem to need another connection.
            connecting--;
            open++;
            kept = keep(channel);
        }
        channel.connection().closed().thenRun(() -> {
            synchronized (lock) {
                open--;
                idle.remove(channel);
            }
            connectIfNeeded();
            endIfEmpty();
        });
        if (kept) {
            lend();
        } else {
            channel.close();
        }
    }

    private void onConnectFailed(Throwable failure) {
        CompletableFuture<Lease<O>> waiter;
        synchronized (lock) {
            connecting--;
            waiter = unserved() > connecting ? waiters.pollFirstEntry().getKey() : null;
        }
        if (waiter != null) {
            waiter.completeExceptionally(failure);
        }
        Reactor.of(loop).submit(this::connectIfNeeded);
        endIfEmpty();
    }

    /** With the lock. One timer serves all deadlines. */
    private void sweepWithin(long nanos) {
        if (sweeper == null) {
            try {
                sweeper = loop.schedule(this::sweep, nanos, NANOSECONDS);
            } catch (RejectedExecutionException ended) {
                // The hook is about to close the pool.
            }
        } else if (!sweeper.isPending() || sweeper.remaining().toNanos() > nanos) {
            sweeper.reset(nanos, NANOSECONDS);
        }
    }

    private void sweep() {
        List<CompletableFuture<Lease<O>>> overdue;
        List<Channel<O>> unused;
        String state;
        synchronized (lock) {
            state = open + " open and " + connecting + " connecting, of maxChannels (" + limits.maxChannels() + ")";
            overdue = takeOlderThan(acquireNanos, waiters);
            unused = takeOlderThan(idleNanos, idle);
        }
        unused.forEach(Channel::close);
        overdue.forEach(waiter -> waiter.completeExceptionally(new TimeoutException("no channel came from " + this
                + " within acquireTimeout (" + limits.acquireTimeout() + "); it has " + state)));
    }

    private <K> List<K> takeOlderThan(long nanos, SequencedMap<K, Long> since) {
        List<K> taken = new ArrayList<>();
        long now = loop.nanoTime();
        while (!since.isEmpty() && now - since.firstEntry().getValue() >= nanos) {
            taken.add(since.pollFirstEntry().getKey());
        }
        if (!since.isEmpty()) {
            sweepWithin(nanos - (now - since.firstEntry().getValue()));
        }
        return taken;
    }

    private RejectedExecutionException isClosed() {
        return new RejectedExecutionException(this + " is closed");
    }
}
