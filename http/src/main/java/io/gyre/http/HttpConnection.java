package io.gyre.http;

import io.gyre.channel.Channel;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.spi.loop.GuardedFuture;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One connection to a server. Requests are pipelined: each is sent without waiting for the responses before it. If one
 * fails or is cancelled, the connection ends and those behind it fail too. Any thread may call it.
 */
public final class HttpConnection implements AutoCloseable {
    private final Channel<Exchange> channel;
    private final Headers host;

    HttpConnection(Channel<Exchange> channel, Headers host) {
        this.channel = channel;
        this.host = host;
    }

    /** As {@link HttpClient#send}. The target is sent as it is: a path, or for a proxy a URL. */
    public CompletableFuture<Response> send(Request request) {
        return start(request, false, null).response;
    }

    /** As {@link HttpClient#stream}. */
    public CompletableFuture<Response> stream(Request request) {
        return start(request, true, null).response;
    }

    /**
     * Sends a request with {@code Upgrade}, or a {@code CONNECT}. If the server agrees, the connection gets the
     * pipeline that is chosen for its response, and the future completes with the new channel. If not, it fails with a
     * {@link UpgradeRefusedException}, and the connection is closed.
     */
    public <O> CompletableFuture<Channel<O>> upgrade(
            Request request, Function<Response, Initializer.Typed<O>> pipeline) {
        CompletableFuture<Channel<O>> result = new GuardedFuture<>();
        Exchange exchange = start(request, false, (response, old) -> {
            Channel<O> upgraded = old.upgrade(pipeline.apply(response));
            // As with connect, the caller gets the channel after its handler's onOpen, which is due before any task.
            Futures.onLoop(upgraded, () -> result.complete(upgraded));
            upgraded.connection().closed().thenRun(() -> result.complete(upgraded));
        });
        exchange.response.whenComplete((response, failure) -> {
            if (failure != null || !response.switches(request)) {
                result.completeExceptionally(failure != null ? failure : new UpgradeRefusedException(response));
            }
        });
        result.whenComplete((_, failure) -> {
            if (failure != null) {
                channel.abort();
            }
        });
        return result;
    }

    /** The connection under it. */
    public Connection connection() {
        return channel.connection();
    }

    /** Closes it, also after an upgrade, which fails the requests that are unanswered. It does not wait. */
    @Override
    public void close() {
        channel.close();
    }

    private Exchange start(Request request, boolean streamed, @Nullable BiConsumer<Response, Channel<?>> switcher) {
        Headers named = host;
        if (!request.hasPathTarget() && !request.target().equals("*")) {
            named = Headers.of("host", request.isConnect() ? request.target() : request.host());
        }
        return send(channel, new Exchange(request.forWire(named), streamed, switcher));
    }

    static Exchange send(Channel<Exchange> channel, Exchange exchange) {
        // On the loop, a write that is accepted has reached the session, so only a refusal needs a future to tell why.
        if (channel.loop().inEventLoop() && channel.write(exchange)) {
            return exchange;
        }
        channel.send(exchange).whenComplete((_, failure) -> {
            if (failure != null && !exchange.taken) {
                exchange.wentStale = channel instanceof ClientSession session && session.isUsed();
                exchange.fail(failure);
            }
        });
        return exchange;
    }
}
