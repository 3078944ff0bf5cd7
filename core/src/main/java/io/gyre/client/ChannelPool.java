package io.gyre.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.Client;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.reactor.GuardedFuture;
import io.gyre.reactor.Lookups;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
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
public final class ChannelPool<O> implements AutoCloseable {
    private final Client<O> client;
    private final SocketAddress address;
    private final PoolLimits limits;
    private final long acquireNanos;
    private final long idleNanos;
    private final EventLoop loop;
    private final ShutdownHook hook;

    // Guarded by the lock. Futures are completed outside it. Both maps hold a time, the oldest first.
    private final Object lock = new Object();
    private final SequencedMap<Channel<O>, Long> idle = new LinkedHashMap<>();
    private final SequencedMap<CompletableFuture<Lease<O>>, Long> waiters = new LinkedHashMap<>();
    private int open;
    private int connecting;
    private boolean closed;
    private @Nullable Timer sweeper;

    /** Channels that have come back and wait to be passed on; see {@link #offer}. */
    private final ArrayDeque<Channel<O>> returned = new ArrayDeque<>();

    private boolean passingOn;

    private ChannelPool(Client<O> client, SocketAddress address, PoolLimits limits) {
        this.client = client;
        this.address = Objects.requireNonNull(address, "address");
        this.limits = limits;
        acquireNanos = NANOSECONDS.convert(limits.acquireTimeout());
        idleNanos = NANOSECONDS.convert(limits.idleTimeout());
        loop = client.nextLoop();
        hook = new ShutdownHook(loop, this::close);
    }

    /** A pool of connections to a name, with the default limits. */
    public static <O> ChannelPool<O> of(Client<O> client, String host, int port) {
        return of(client, InetSocketAddress.createUnresolved(host, port), PoolLimits.DEFAULT);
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
     * connect. Cancelling it loses no channel.
     */
    public CompletableFuture<Lease<O>> acquire() {
        var waiter = new GuardedFuture<Lease<O>>();
        synchronized (lock) {
            while (!idle.isEmpty()) {
                Channel<O> channel = idle.pollLastEntry().getKey();
                if (channel.isOpen()) {
                    waiter.complete(new Lease<>(this, channel));
                    return waiter;
                }
            }
            // Those for whom a connection can be made do not wait for another user.
            if (closed || waiters.size() - (limits.maxChannels() - open) >= limits.maxWaiters()) {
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

    /** Lends a channel to an exchange. It comes back if that succeeds, and is discarded if it fails. */
    public <T extends @Nullable Object> CompletableFuture<T> use(
            Function<Channel<O>, ? extends CompletionStage<T>> exchange) {
        return acquire()
                .thenCompose(lease -> CompletableFuture.completedFuture(lease.channel())
                        .thenCompose(exchange)
                        .whenComplete((_, failure) -> {
                            if (failure == null) {
                                lease.close();
                            } else {
                                lease.discard();
                            }
                        }));
    }

    /** How many channels are open, lent or not. */
    public int size() {
        synchronized (lock) {
            return open;
        }
    }

    /** Fails those that wait and closes the idle channels, and the others as they come back. It does not wait. */
    @Override
    public void close() {
        List<CompletableFuture<Lease<O>>> refused;
        List<Channel<O>> unused;
        synchronized (lock) {
            closed = true;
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
        refused.forEach(waiter -> waiter.completeExceptionally(isClosed()));
    }

    @Override
    public String toString() {
        return "the pool of connections to " + Lookups.describe(address);
    }

    /**
     * Gives a channel to the longest waiter, or keeps it. A waiter's callback may give it straight back, so one caller at
     * a time does this in a loop: by recursion, a long line of waiters would overflow the stack.
     */
    void offer(Channel<O> channel) {
        synchronized (lock) {
            returned.add(channel);
            if (passingOn) {
                return;
            }
            passingOn = true;
        }
        for (Runnable step = nextStep(); step != null; step = nextStep()) {
            step.run();
        }
    }

    private @Nullable Runnable nextStep() {
        synchronized (lock) {
            for (Channel<O> next = returned.poll(); next != null; next = returned.poll()) {
                Channel<O> channel = next;
                if (closed || !channel.isOpen()) {
                    return channel::close;
                }
                if (!waiters.isEmpty()) {
                    var waiter = waiters.pollFirstEntry().getKey();
                    return () -> {
                        if (!waiter.complete(new Lease<>(this, channel))) {
                            offer(channel);
                        }
                    };
                }
                idle.put(channel, loop.nanoTime());
                sweepWithin(idleNanos);
            }
            passingOn = false;
            return null;
        }
    }

    private void connectIfNeeded() {
        synchronized (lock) {
            if (connecting >= waiters.size() || open + connecting >= limits.maxChannels()) {
                return;
            }
            connecting++;
        }
        client.connect(address).whenComplete((channel, failure) -> {
            if (failure == null) {
                onConnected(channel);
            } else {
                onConnectFailed(failure);
            }
        });
    }

    private void onConnected(Channel<O> channel) {
        if (!channel.isOpen()) {
            // Connecting again for the same waiter would hammer a server that turns everyone away.
            channel.connection().closed().thenAccept(reason -> onConnectFailed(new ChannelClosedException(reason)));
            return;
        }
        synchronized (lock) {
            connecting--;
            open++;
        }
        channel.connection().closed().thenRun(() -> {
            synchronized (lock) {
                open--;
                idle.remove(channel);
            }
            connectIfNeeded();
        });
        offer(channel);
    }

    private void onConnectFailed(Throwable failure) {
        CompletableFuture<Lease<O>> waiter;
        synchronized (lock) {
            connecting--;
            waiter = waiters.size() > connecting ? waiters.pollFirstEntry().getKey() : null;
        }
        if (waiter != null) {
            waiter.completeExceptionally(failure);
        }
        loop.reactor().submit(this::connectIfNeeded);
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
        synchronized (lock) {
            overdue = takeOlderThan(acquireNanos, waiters);
            unused = takeOlderThan(idleNanos, idle);
        }
        unused.forEach(Channel::close);
        overdue.forEach(waiter -> waiter.completeExceptionally(new TimeoutException(
                "no channel came from " + this + " within acquireTimeout (" + limits.acquireTimeout() + ")")));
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
