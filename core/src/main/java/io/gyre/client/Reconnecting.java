package io.gyre.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.Client;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.LoginException;
import io.gyre.internal.connect.Lookups;
import io.gyre.internal.log.Log;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.GuardedFuture;
import java.lang.System.Logger.Level;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * One connection to an address, made again whenever it ends, until this is closed or its loop shuts down. Each
 * connection gets a new pipeline, and the client's {@link Client#login}.
 *
 * <p>Nothing is kept for a later connection, and so nothing is ever sent twice: between connections, writes are
 * refused. Every method may be called from any thread.
 */
@SuppressWarnings("UndefinedEquals") // the futures are Gyre's own, and are told apart by identity
public final class Reconnecting<O> implements AutoCloseable {
    private static final CloseReason STOPPED = CloseReason.of(Kind.CLOSED, "the client no longer reconnects");
    private static final CloseReason ENDING = CloseReason.of(Kind.CLOSED, "the last connection is closing");

    private final EventLoop loop;
    private final Client<O> client;
    private final SocketAddress address;
    private final Backoff backoff;
    private final ShutdownHook hook;
    private final GuardedFuture<@Nullable Void> closed = new GuardedFuture<>();

    private volatile @Nullable Channel<O> channel;
    private volatile CloseReason whyDown = CloseReason.of(Kind.CONNECTION_LOST, "the first connection is being made");
    private volatile boolean closing;

    /** Guarded by itself. */
    private final Set<CompletableFuture<Channel<O>>> waiters = new LinkedHashSet<>();

    // Only the loop touches these.
    private @Nullable Future<?> attempt;
    private @Nullable Timer timer;
    private int failures;

    private Reconnecting(Client<O> client, SocketAddress address, Backoff backoff) {
        loop = client.nextLoop();
        this.client = client.on(loop);
        this.address = Lookups.check(address);
        this.backoff = Objects.requireNonNull(backoff, "backoff");
        hook = new ShutdownHook(loop, () -> {
            // The channel is left to its own onDrain, which lets calls in flight finish.
            closing = true;
            stop();
        });
    }

    /** Starts to connect to a name, which is looked up anew each time, with the default backoff. */
    public static <O> Reconnecting<O> to(Client<O> client, String host, int port) {
        return to(client, host, port, Backoff.DEFAULT);
    }

    /** Starts to connect to a name, which is looked up anew each time. */
    public static <O> Reconnecting<O> to(Client<O> client, String host, int port, Backoff backoff) {
        return to(client, InetSocketAddress.createUnresolved(host, port), backoff);
    }

    /** Starts to connect. A connection that outlasts the backoff's present ceiling takes it back to its first. */
    public static <O> Reconnecting<O> to(Client<O> client, SocketAddress address, Backoff backoff) {
        var started = new Reconnecting<O>(client, address, backoff);
        started.hook.add();
        Reactor.of(started.loop).submit(started::connect);
        return started;
    }

    /** As {@link Channel#write}, on the present connection. Returns false if there is none. */
    public boolean write(O message) {
        Channel<O> present = channel;
        return present != null && present.write(message);
    }

    /**
     * As {@link Channel#send}. Between connections it fails with a {@link ConnectException}, which says why and means
     * that nothing was sent. Once this is closed, it fails with a {@link ChannelClosedException}.
     */
    public CompletableFuture<@Nullable Void> send(O message) {
        Channel<O> present = channel;
        if (present != null && present.isOpen()) {
            return present.send(message);
        }
        return CompletableFuture.failedFuture(
                closing ? new ChannelClosedException(STOPPED) : notConnected(present == null ? whyDown : ENDING));
    }

    /** Whether there is an open connection at this moment. */
    public boolean isConnected() {
        Channel<O> present = channel;
        return present != null && present.isOpen();
    }

    /** The present connection, or else the next. It fails if this is closed first, or with a {@link LoginException} when a login is refused. Connecting goes on after that. */
    public CompletableFuture<Channel<O>> connected() {
        var waiter = new GuardedFuture<Channel<O>>();
        synchronized (waiters) {
            waiters.add(waiter);
        }
        waiter.whenComplete((_, _) -> {
            synchronized (waiters) {
                waiters.remove(waiter);
            }
        });
        answer(waiter);
        return waiter;
    }

    /** As {@link #connected()}. If none comes in time, it fails with a {@link ConnectException} that says why the last try failed. */
    public CompletableFuture<Channel<O>> connected(Duration timeout) {
        CompletableFuture<Channel<O>> waiter = connected();
        if (!waiter.isDone()) {
            Timer deadline = loop.schedule(() -> waiter.completeExceptionally(notConnected(whyDown)), timeout);
            waiter.whenComplete((_, _) -> deadline.cancel());
        }
        return waiter;
    }

    /** Completes when this has been closed and its last connection has ended. */
    public CompletableFuture<@Nullable Void> closed() {
        return closed.copy();
    }

    /** Stops reconnecting, and closes the present connection after what was written. It does not wait. */
    @Override
    public void close() {
        closing = true;
        Channel<O> present = channel;
        if (present != null) {
            present.close();
        }
        // In this order, since a loop that has let go of the hook can end before it is given another task.
        Reactor.of(loop).submit(this::stop);
        hook.remove();
    }

    private Throwable notConnected(CloseReason why) {
        return new ConnectException("not connected to " + Lookups.describe(address) + ": " + why.message())
                .initCause(why.cause());
    }

    private void connect() {
        if (closing) {
            return;
        }
        CompletableFuture<Channel<O>> connecting = client.connect(address);
        attempt = connecting;
        connecting.whenComplete((opened, failure) -> {
            attempt = null;
            if (failure != null) {
                retry(CloseReason.of(Kind.CONNECTION_LOST, failure));
                if (failure instanceof LoginException) {
                    waiting().forEach(waiter -> waiter.completeExceptionally(failure));
                }
            } else {
                use(opened);
            }
        });
    }

    private void use(Channel<O> opened) {
        long openedAtNanos = loop.nanoTime();
        channel = opened;
        if (closing) {
            opened.close();
        }
        answerAll();
        opened.connection().closed().thenAccept(reason -> {
            Runnable next = () -> {
                failures = loop.nanoTime() - openedAtNanos > backoff.ceilingNanos(failures) ? 0 : failures;
                retry(reason);
            };
            // Any thread that uses a future as it completes may be the one to run its callbacks.
            if (loop.inEventLoop() || !Reactor.of(loop).submit(next)) {
                next.run();
            }
        });
    }

    private void retry(CloseReason reason) {
        whyDown = reason;
        channel = null;
        if (closing) {
            stop();
            return;
        }
        // The first failure of a run is news, and the rest would only repeat it.
        Log.log(
                failures == 0 ? Level.INFO : Level.DEBUG,
                "Reconnecting to " + Lookups.describe(address) + " after " + reason,
                null);
        timer = loop.schedule(this::connect, backoff.delayNanos(failures), NANOSECONDS);
        failures = Math.min(failures + 1, Long.SIZE);
    }

    private void stop() {
        if (timer != null) {
            timer.cancel();
        }
        if (attempt != null) {
            attempt.cancel(false);
        }
        answerAll();
        if (channel == null) {
            closed.complete(null);
        }
    }

    private void answerAll() {
        waiting().forEach(this::answer);
    }

    private List<CompletableFuture<Channel<O>>> waiting() {
        synchronized (waiters) {
            return List.copyOf(waiters);
        }
    }

    private void answer(CompletableFuture<Channel<O>> waiter) {
        Channel<O> present = channel;
        if (closing) {
            waiter.completeExceptionally(new ChannelClosedException(STOPPED));
        } else if (present != null && present.isOpen()) {
            waiter.complete(present);
        }
    }
}
