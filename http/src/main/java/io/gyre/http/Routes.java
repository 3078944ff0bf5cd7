package io.gyre.http;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Client;
import io.gyre.channel.Initializer;
import io.gyre.channel.Offload;
import io.gyre.channel.ProxyServer;
import io.gyre.loop.EventLoop;
import io.gyre.tls.ClientTls;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How a client reaches each server: directly, through a proxy or at a Unix socket, and with or without TLS. Any thread may call it. */
final class Routes {
    /**
     * One way to a server.
     *
     * @param forwarding whether the proxy is sent the requests themselves, as is usual without TLS, and not asked for a tunnel
     */
    record Route(Origin origin, @Nullable ProxyServer proxy, boolean forwarding) {
        InetSocketAddress address() {
            return forwarding && proxy != null ? proxy.address() : origin.address();
        }
    }

    private static final CompletableFuture<?> READY = CompletableFuture.completedFuture(null);

    private final Client<ClientExchange> plain;
    private final Client<ClientExchange> secure;
    private final @Nullable Function<Origin, @Nullable ProxyServer> proxies;
    private final @Nullable SocketAddress socket;
    private volatile @Nullable CompletableFuture<ClientTls> tls;

    Routes(
            Bootstrap bootstrap,
            Initializer.Typed<ClientExchange> http,
            @Nullable ClientTls given,
            @Nullable Function<Origin, @Nullable ProxyServer> proxies,
            @Nullable SocketAddress socket) {
        tls = given == null ? null : CompletableFuture.completedFuture(given);
        this.proxies = socket == null ? proxies : null;
        this.socket = socket;
        plain = bootstrap.pipeline(http);
        secure = bootstrap.pipeline(
                pipeline -> http.initialize(pipeline.add(tls().resultNow().stage())));
    }

    /** The first proxy that a selector names for a server. */
    static @Nullable ProxyServer select(ProxySelector selector, Origin origin) {
        List<Proxy> chosen = selector.select(
                URI.create((origin.secure() ? "https://" : "http://") + origin.host() + ":" + origin.port() + "/"));
        if (chosen.isEmpty() || !(chosen.getFirst().address() instanceof InetSocketAddress address)) {
            return null;
        }
        return chosen.getFirst().type() == Proxy.Type.SOCKS
                ? ProxyServer.socks5(address.getHostString(), address.getPort())
                : ProxyServer.http(address.getHostString(), address.getPort());
    }

    Route to(Origin origin, boolean needsTunnel) {
        ProxyServer proxy = proxies == null ? null : proxies.apply(origin);
        return new Route(
                origin,
                proxy,
                proxy != null && proxy.protocol() == ProxyServer.Protocol.HTTP && !origin.secure() && !needsTunnel);
    }

    /** Completes when {@link #clientFor} may be used for a route. */
    CompletableFuture<?> prepare(Route route) {
        return route.origin.secure() ? tls() : READY;
    }

    Client<ClientExchange> clientFor(Route route) {
        Client<ClientExchange> client = route.origin.secure() ? secure : plain;
        if (socket != null) {
            return client.at(socket);
        }
        return proxies == null ? client : client.through(route.forwarding ? null : route.proxy);
    }

    EventLoop anyLoop() {
        return plain.nextLoop();
    }

    /** Reading the system's trust store takes too long for a loop. */
    private CompletableFuture<ClientTls> tls() {
        CompletableFuture<ClientTls> known = tls;
        if (known != null) {
            return known;
        }
        synchronized (this) {
            known = tls != null
                    ? tls
                    : CompletableFuture.supplyAsync(
                            ClientTls::system, Offload.virtualThreads().executor());
            tls = known;
            return known;
        }
    }
}
