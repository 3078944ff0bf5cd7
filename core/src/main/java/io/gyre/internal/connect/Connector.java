package io.gyre.internal.connect;

import static io.gyre.internal.pipeline.StageAccess.STAGES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.Client;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.LoginException;
import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.ForwardingHandler;
import io.gyre.internal.pipeline.Limits;
import io.gyre.internal.pipeline.StageLayer;
import io.gyre.internal.socket.SocketIo;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@code connect}: it looks up the name, races its addresses, and waits for the pipeline to open.
 * After {@code #start}, it belongs to its loop. Its future fails only when no socket is left open.
 */
public final class Connector<O> extends LoopResource implements Dial.Events {
    /** Settings copied from {@code Bootstrap}. */
    public record Plan<O>(
            Initializer.Typed<O> pipeline,
            SocketOptions options,
            Limits limits,
            long timeoutNanos,
            long attemptDelayNanos,
            Lookups lookups,
            @Nullable Route route,
            @Nullable Function<Channel<O>, ? extends CompletionStage<?>> login) {
        public Plan<O> by(@Nullable Route other) {
            return new Plan<>(pipeline, options, limits, timeoutNanos, attemptDelayNanos, lookups, other, login);
        }

        public Plan<O> with(Function<Channel<O>, ? extends CompletionStage<?>> talk) {
            return new Plan<>(pipeline, options, limits, timeoutNanos, attemptDelayNanos, lookups, route, talk);
        }
    }

    private final EventLoop loop;
    private final Reactor reactor;
    private final Plan<O> plan;
    private final SocketAddress target;
    private final GuardedFuture<Channel<O>> result = new GuardedFuture<>();
    private final CompletableFuture<List<SocketAddress>> lookup;
    private final Route.@Nullable Handshake handshake;
    private @Nullable HappyEyeballs dial;
    private @Nullable ChannelCore core;
    private @Nullable Throwable givenUp;

    public Connector(EventLoop loop, Plan<O> plan, SocketAddress target) {
        this.loop = loop;
        reactor = Reactor.of(loop);
        this.plan = plan;
        this.target = target;
        Route route = plan.route;
        // A Unix socket is always local.
        boolean direct = route == null || !(target instanceof InetSocketAddress);
        handshake = route == null || direct || route.handshake() == null
                ? null
                : route.handshake().apply((InetSocketAddress) target);
        lookup = plan.lookups.resolve(route == null || direct ? target : route.address());
    }

    public CompletableFuture<Channel<O>> start() {
        result.whenComplete((_, _) -> lookup.cancel(false));
        if (reactor.refusesClients() || !reactor.submit(this::begin)) {
            result.completeExceptionally(shutDown());
        }
        return result;
    }

    private void begin() {
        if (reactor.refusesClients()) {
            result.completeExceptionally(shutDown());
            return;
        }
        reactor.enter(this);
        Timer timer = loop.schedule(this::onDeadline, plan.timeoutNanos, NANOSECONDS);
        result.whenComplete((_, failure) -> {
            timer.cancel();
            if (failure != null) {
                reactor.submit(() -> giveUp(failure));
            }
        });
        lookup.whenComplete((addresses, failure) -> reactor.submit(() -> {
            if (failure != null) {
                giveUp(failure);
            } else if (givenUp == null) {
                dial = new HappyEyeballs(loop, plan.options, plan.attemptDelayNanos, this);
                dial.start(addresses);
            }
        }));
    }

    @Override
    public void onConnectFailed(IOException cause) {
        dial = null;
        if (givenUp != null) {
            fail(givenUp);
        } else {
            giveUp(cannotConnect(String.valueOf(cause.getMessage())).initCause(cause));
        }
    }

    @Override
    public void onConnected(Socket socket) {
        dial = null;
        if (givenUp != null) {
            socket.reset();
            fail(givenUp);
            return;
        }
        var connected = new ChannelCore(new SocketIo(socket), plan.limits, null, loop);
        core = connected;
        connected.set(Client.TARGET, target);
        connected.arrive(pipeline -> handshake == null ? build(pipeline) : pipeline.handle(tunnel(handshake)));
        if (!connected.isOpen()) {
            connected.closed().thenAccept(this::onClosedUnopened);
        }
        leave();
    }

    /** Talks to the proxy, and then gives way to the real pipeline. */
    private ChannelHandler<Buffer, Payload> tunnel(Route.Handshake talk) {
        return new ChannelHandler<>() {
            @Override
            public void onOpen(Channel<Payload> channel) {
                channel.write(talk.begin());
            }

            @Override
            public void onRead(Channel<Payload> channel, Buffer in) {
                var reply = new Buffer();
                try {
                    boolean open = talk.advance(in, reply);
                    channel.write(reply);
                    if (open) {
                        channel.upgrade(Connector.this::build);
                    }
                } catch (ProtocolException | RuntimeException e) {
                    giveUp(cannotConnect(String.valueOf(e.getMessage())).initCause(e));
                }
            }

            @Override
            public void onClose(Channel<Payload> channel, CloseReason reason) {
                giveUp(cannotConnect("the proxy ended the connection: " + reason));
            }
        };
    }

    private Ready<O> build(ChannelPipeline<Buffer, Payload> pipeline) throws Exception {
        Ready<O> ready = plan.pipeline.initialize(pipeline);
        intercept(STAGES.topOf(ready));
        return ready;
    }

    /** Stands in for the handler until it is opened, which a stage's handshake can put off. */
    private <I> void intercept(StageLayer<?, ?, I, O> top) {
        ChannelHandler<I, O> handler = top.next();
        top.setNext(new ForwardingHandler<>() {
            @Override
            protected ChannelHandler<I, O> target() {
                return handler;
            }

            @Override
            public void onOpen(Channel<O> channel) {
                top.setNext(handler);
                try {
                    handler.onOpen(channel);
                } catch (Throwable thrown) {
                    // The caller never gets this channel, so it must close whatever onError would say.
                    top.core().fail(thrown);
                    top.core().closed().thenAccept(Connector.this::onClosedUnopened);
                    return;
                }
                if (plan.login == null || givenUp != null) {
                    succeed(channel);
                } else {
                    logIn(plan.login, channel);
                }
            }

            @Override
            public void onClose(Channel<O> channel, CloseReason reason) throws Exception {
                try {
                    handler.onClose(channel, reason);
                } finally {
                    onClosedUnopened(reason);
                }
            }
        });
    }

    private void logIn(Function<Channel<O>, ? extends CompletionStage<?>> login, Channel<O> channel) {
        // As tasks, so that a refusal which comes just before the peer closes is the one that is told.
        channel.connection().closed().thenAccept(reason -> later(() -> onClosedUnopened(reason)));
        CompletableFuture.completedFuture(channel)
                .thenCompose(open -> login.apply(open).thenApply(_ -> true))
                .whenComplete((_, thrown) -> later(() -> {
                    Throwable failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
                    if (failure == null) {
                        succeed(channel);
                    } else {
                        giveUp(
                                failure instanceof ChannelClosedException || failure instanceof TimeoutException
                                        ? failure
                                        : new LoginException("cannot log in to " + name() + ": " + failure, failure));
                    }
                }));
    }

    private void later(Runnable action) {
        if (!reactor.submit(action)) {
            result.completeExceptionally(shutDown());
        }
    }

    private void succeed(Channel<O> channel) {
        if (givenUp != null) {
            result.completeExceptionally(givenUp);
        }
        result.complete(channel);
    }

    private void onDeadline() {
        if (core == null) {
            giveUp(timedOut());
        } else {
            core.afterDeadline(() -> {
                if (!result.isDone()) {
                    giveUp(timedOut());
                }
            });
        }
    }

    private void onClosedUnopened(CloseReason reason) {
        result.completeExceptionally(givenUp != null ? givenUp : new ChannelClosedException(reason));
    }

    private void giveUp(Throwable why) {
        if (givenUp != null) {
            return;
        }
        givenUp = why;
        if (core != null) {
            core.abort(CloseReason.of(why instanceof SocketTimeoutException ? Kind.TIMED_OUT : Kind.ABORTED, why));
            core.closed().thenAccept(this::onClosedUnopened);
        } else if (dial != null) {
            dial.cancel();
        } else {
            // Before the future fails, since its callbacks may connect again.
            lookup.cancel(false);
            fail(why);
        }
    }

    private void fail(Throwable why) {
        leave();
        result.completeExceptionally(why);
    }

    private void leave() {
        reactor.leave(this);
    }

    @Override
    protected void drain() {
        giveUp(shutDown());
    }

    @Override
    protected void evict(@Nullable Throwable cause) {
        giveUp(shutDown().initCause(cause));
    }

    private ConnectException shutDown() {
        return cannotConnect(loop + " has shut down");
    }

    private ConnectException cannotConnect(String why) {
        return new ConnectException("cannot connect to " + name() + ": " + why);
    }

    private SocketTimeoutException timedOut() {
        return new SocketTimeoutException("cannot connect to " + name() + " within connectTimeout ("
                + Duration.ofNanos(plan.timeoutNanos) + ")" + (lookup.isDone() ? "" : ": the name was not resolved"));
    }

    private String name() {
        return Lookups.describe(target)
                + (plan.route == null ? "" : " through " + Lookups.describe(plan.route.address()));
    }
}
