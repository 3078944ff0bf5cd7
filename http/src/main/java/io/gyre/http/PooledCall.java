package io.gyre.http;

import io.gyre.channel.Channel;
import io.gyre.client.ChannelPool;
import io.gyre.client.Lease;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request of an {@link HttpClient} on its way through a pool, with any retry. Any thread may call it. */
final class PooledCall {
    final CompletableFuture<Response> result = new CallFuture<>();

    private final Routes routes;
    private final Routes.Route route;
    private final Request request;
    private final ClientExchange.Wishes wishes;
    private volatile boolean mayHaveArrived;

    PooledCall(Routes routes, Routes.Route route, Request request, ClientExchange.Wishes wishes) {
        this.routes = routes;
        this.route = route;
        this.request = request;
        this.wishes = wishes;
    }

    /** After a failure: whether the server may have seen the request. */
    boolean mayHaveArrived() {
        return mayHaveArrived;
    }

    void start(ChannelPool<ClientExchange> pool) {
        CompletableFuture<Lease<ClientExchange>> acquiring = pool.acquire();
        Futures.cancelling(result, acquiring);
        acquiring.whenComplete((lease, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else {
                send(lease.channel(), lease::close, pool);
            }
        });
    }

    /** The pool's other connections may be as stale, or the request itself may be what makes the server hang up. */
    private void retryOnNewConnection() {
        CompletableFuture<Channel<ClientExchange>> connecting =
                routes.clientFor(route).connect(route.address());
        Futures.cancelling(result, connecting);
        connecting.whenComplete((channel, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else {
                send(channel, channel::close, null);
            }
        });
    }

    /** Without a pool, it is the last try. */
    private void send(Channel<ClientExchange> channel, Runnable release, @Nullable ChannelPool<ClientExchange> pool) {
        var exchange = new ClientExchange(request, wishes);
        exchange.over.thenRun(release);
        Futures.cancelling(result, exchange.response);
        exchange.response.whenComplete((response, failure) -> {
            if (failure == null) {
                if (!result.complete(response)) {
                    response.content().cancel();
                }
                return;
            }
            mayHaveArrived = mayHaveArrived || exchange.begun;
            if (pool != null && exchange.wentStale && !exchange.begun) {
                // Each such try uses up an idle connection, so there is an end to them.
                start(pool);
            } else if (pool != null
                    && exchange.wentStale
                    && request.isSafe()
                    && !(request.content() instanceof Body.Streamed)) {
                retryOnNewConnection();
            } else {
                result.completeExceptionally(failure);
            }
        });
        HttpConnection.send(channel, exchange);
    }
}
