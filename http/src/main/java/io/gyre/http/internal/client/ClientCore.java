package io.gyre.http.internal.client;

import static io.gyre.http.internal.message.Messages.forWire;

import io.gyre.channel.Channel;
import io.gyre.client.PoolLimits;
import io.gyre.http.Headers;
import io.gyre.http.Request;
import io.gyre.http.internal.message.Target;
import io.gyre.spi.loop.CallFuture;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A client's calls, below its filters. Any thread may call it. */
public final class ClientCore {
    private final Routes routes;
    private final Pools pools;
    private final Duration responseTimeout;

    /** Most calls go where the last one went. Threads may race for it, since it is immutable. */
    private @Nullable Server last;

    private record Server(String scheme, String authority, Origin origin, Headers hostField) {}

    public ClientCore(Routes routes, PoolLimits limits, Duration responseTimeout) {
        this.routes = routes;
        this.responseTimeout = responseTimeout;
        pools = new Pools(routes, limits);
    }

    /** Sends a request as it is, to the given URL in place of its target. */
    public PooledCall call(Target.Absolute url, Request request, ClientExchange.Wishes wishes) {
        Server server = serverOf(url);
        boolean switching = wishes.switcher() != null;
        Routes.Route route = routes.to(server.origin, switching);
        Request sent =
                route.forwarding() ? forProxy(request, url, route) : forWire(request, url.rest(), server.hostField);
        var call = new PooledCall(routes, route, sent, wishes);
        ClientExchange.guardBody(sent, call.result, routes::anyLoop, responseTimeout);
        if (pools.isClosed()) {
            call.result.completeExceptionally(Pools.refusal());
        } else {
            routes.whenPrepared(route, call.result, () -> {
                if (switching && !pools.maySwitch(route, sent)) {
                    call.startAlone();
                } else {
                    pools.serve(route, call);
                }
            });
        }
        return call;
    }

    /** Opens a connection that no pool has. */
    public <T> CompletableFuture<T> connect(Origin origin, Function<Channel<ClientExchange>, T> wrapper) {
        Routes.Route route = routes.to(origin, true);
        var result = new CallFuture<T>();
        if (pools.isClosed()) {
            result.completeExceptionally(Pools.refusal());
        } else {
            routes.whenPrepared(
                    route,
                    result,
                    () -> routes.connectAlone(route, result, channel -> {
                        if (!result.complete(wrapper.apply(channel))) {
                            channel.close();
                        }
                    }));
        }
        return result;
    }

    public void close() {
        pools.close();
    }

    private Server serverOf(Target.Absolute url) {
        Server server = last;
        if (server == null || !server.authority.equals(url.authority()) || !server.scheme.equals(url.scheme())) {
            server = new Server(url.scheme(), url.authority(), Origin.of(url), url.hostField());
            last = server;
        }
        return server;
    }

    private static Request forProxy(Request request, Target.Absolute url, Routes.Route route) {
        String authorization = Objects.requireNonNull(route.proxy()).authorization();
        Request sent = forWire(request.target("http://" + url.authority() + url.rest()), url.hostField());
        return authorization == null ? sent : sent.header("proxy-authorization", authorization);
    }
}
