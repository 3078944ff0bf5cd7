package io.gyre.http.internal.client;

import static io.gyre.http.internal.message.Messages.bodyOf;
import static io.gyre.http.internal.message.Messages.isSafe;

import io.gyre.channel.Channel;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.spi.loop.CallFuture;
import io.gyre.spi.stream.Carrier;
import org.jspecify.annotations.Nullable;

/** One request of an {@link HttpClient} on its way through a pool, with any retry. Any thread may call it. */
public final class PooledCall {
    /** How often a request is sent again that a server refuses, unless that is only moving to a new connection. */
    private static final int MAX_REFUSALS = 8;

    public final CallFuture<Response> result = new CallFuture<>();

    private final Routes routes;
    private final Routes.Route route;
    private final Request request;
    private final ClientExchange.Wishes wishes;
    private volatile boolean mayHaveArrived;
    private int refusals;

    PooledCall(Routes routes, Routes.Route route, Request request, ClientExchange.Wishes wishes) {
        this.routes = routes;
        this.route = route;
        this.request = request;
        this.wishes = wishes;
    }

    /** After a failure: whether the server may have seen the request. */
    public boolean mayHaveArrived() {
        return mayHaveArrived;
    }

    boolean isSwitching() {
        return wishes.switcher() != null;
    }

    /** Sends it on a new connection of its own. */
    void startAlone() {
        routes.connectAlone(route, result, channel -> send(channel, channel::close, null));
    }

    /** Without a pool, it is the last try. */
    void send(Channel<ClientExchange> channel, Runnable release, @Nullable ServerPool pool) {
        var exchange = new ClientExchange(request, wishes, release);
        result.waitsFor(exchange.response);
        exchange.response.whenComplete((response, failure) -> {
            if (failure == null) {
                if (wishes.inflation() != null) {
                    wishes.inflation()
                            .deliver(
                                    response,
                                    result,
                                    Carrier.of(channel.connection()).budget());
                } else {
                    Inflation.give(response, result);
                }
                return;
            }
            mayHaveArrived = mayHaveArrived || exchange.begun;
            if (pool != null
                    && exchange.wentStale
                    && !exchange.begun
                    && !(channel instanceof Multiplexed session && !session.isUsedUp() && ++refusals > MAX_REFUSALS)) {
                // In HTTP/1.1 each such try uses up an idle connection, so there is an end to them.
                pool.serve(this);
            } else if (pool != null
                    && exchange.wentStale
                    && exchange.begun
                    && isSafe(request)
                    && !(bodyOf(request) instanceof Body.Streamed)) {
                // The pool's other connections may be as stale, or the request itself may make the server hang up.
                startAlone();
            } else {
                result.completeExceptionally(failure);
            }
        });
        exchange.sendOn(channel);
    }
}
