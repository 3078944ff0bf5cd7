package io.gyre.http;

import static io.gyre.http.internal.message.Messages.forWire;
import static io.gyre.http.internal.message.Messages.hasPathTarget;
import static io.gyre.http.internal.message.Messages.isConnect;
import static io.gyre.http.internal.message.Messages.withDefaults;

import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.client.Switching;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * One connection to a server. Requests are pipelined: each is sent without waiting for the responses before it. If one
 * fails or is cancelled, the connection ends and those behind it fail too. Any thread may call it.
 */
public final class HttpConnection implements AutoCloseable {
    /** The response by which a server agreed to an {@link #upgrade}. It is set before the new pipeline is built. */
    public static final Attribute<Response> SWITCH_RESPONSE = Attribute.named("switch response");

    private final Channel<ClientExchange> channel;
    private final Headers defaults;
    private final Duration responseTimeout;
    private final Headers host;

    HttpConnection(Channel<ClientExchange> channel, Headers host, Headers defaults, Duration responseTimeout) {
        this.defaults = defaults;
        this.responseTimeout = responseTimeout;
        this.channel = channel;
        this.host = host;
    }

    /** As {@link HttpClient#send}. The target is sent as it is: a path, or for a proxy a URL. */
    public CompletableFuture<Response> send(Request request) {
        return start(request, ClientExchange.Wishes.WHOLE).response;
    }

    /** As {@link HttpClient#stream}. */
    public CompletableFuture<Response> stream(Request request) {
        return start(request, ClientExchange.Wishes.STREAMED).response;
    }

    /**
     * Sends a request with {@code Upgrade}, or a {@code CONNECT}. If the server agrees, the connection gets the
     * pipeline that is chosen for its response, and the future completes with the new channel. If not, it fails with a
     * {@link UpgradeRefusedException}, and the connection is closed.
     */
    public <O> CompletableFuture<Channel<O>> upgrade(
            Request request, Function<Response, Initializer.Typed<O>> pipeline) {
        CompletableFuture<Channel<O>> result =
                Switching.start(request, pipeline, wishes -> start(request, wishes).response);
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

    private ClientExchange start(Request request, ClientExchange.Wishes wishes) {
        Headers named = host;
        if (!hasPathTarget(request) && !request.target().equals("*")) {
            named = Headers.of("host", isConnect(request) ? request.target() : request.host());
        }
        var exchange = new ClientExchange(withDefaults(forWire(request, named), defaults), wishes, () -> {});
        ClientExchange.guardBody(exchange.request, exchange.response, channel::loop, responseTimeout);
        exchange.sendOn(channel);
        return exchange;
    }
}
