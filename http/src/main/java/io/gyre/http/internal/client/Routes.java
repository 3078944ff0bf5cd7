package io.gyre.http.internal.client;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Client;
import io.gyre.channel.Offload;
import io.gyre.channel.ProxyServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.internal.message.Futures;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.CallFuture;
import io.gyre.tls.ClientTls;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How a client reaches each server: directly, through a proxy or at a Unix socket, and with or without TLS. Any thread may call it. */
public final class Routes {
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

    /** Puts HTTP on a connection: the given version, or with null whichever the server prefers. */
    public interface Protocols {
        ChannelPipeline.Ready<ClientExchange> install(
                ChannelPipeline<Buffer, Payload> pipeline, boolean secure, @Nullable HttpVersion only);
    }

    private final @Nullable HttpVersion only;
    private final Client<ClientExchange> plain;
    private final Client<ClientExchange> secure;

    /** For a connection that is not pooled. Its owner may want to pipeline or upgrade, so it speaks HTTP/2 only if told to. */
    private final Client<ClientExchange> secureAlone;

    private final @Nullable Function<Origin, @Nullable ProxyServer> proxies;
    private final @Nullable SocketAddress socket;
    private volatile @Nullable CompletableFuture<ClientTls> tls;

    public Routes(
            Bootstrap bootstrap,
            Protocols http,
            @Nullable HttpVersion only,
            @Nullable ClientTls given,
            @Nullable Function<Origin, @Nullable ProxyServer> proxies,
            @Nullable SocketAddress socket) {
        tls = given == null ? null : CompletableFuture.completedFuture(given);
        this.proxies = socket == null ? proxies : null;
        this.socket = socket;
        this.only = only;
        plain = bootstrap.pipeline(pipeline -> http.install(pipeline, false, only));
        secure = bootstrap.pipeline(
                pipeline -> http.install(pipeline.add(tls().resultNow().stage()), true, only));
        HttpVersion alone = Objects.requireNonNullElse(only, HttpVersion.HTTP_1_1);
        secureAlone = bootstrap.pipeline(
                pipeline -> http.install(pipeline.add(tls().resultNow().stage()), true, alone));
    }

    /** The first proxy that a selector names for a server. */
    public static @Nullable ProxyServer select(ProxySelector selector, Origin origin) {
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
                proxy != null
                        && proxy.protocol() == ProxyServer.Protocol.HTTP
                        && !origin.secure()
                        && !needsTunnel
                        && !speaksOnlyHttp2());
    }

    boolean speaksOnlyHttp2() {
        return only == HttpVersion.HTTP_2;
    }

    /** Whether a connection on a route may turn out to be {@link Multiplexed}. */
    boolean mayMultiplex(Route route) {
        return route.origin.secure() || speaksOnlyHttp2();
    }

    boolean prefersHttp2(Route route) {
        return mayMultiplex(route) && only != HttpVersion.HTTP_1_1;
    }

    /** Runs an action when {@link #clientFor} may be used for a route. If it never can, the future fails. */
    void whenPrepared(Route route, CompletableFuture<?> result, Runnable action) {
        if (!route.origin.secure() || tls().state() == Future.State.SUCCESS) {
            action.run();
            return;
        }
        tls().thenRun(action).exceptionally(failure -> {
            result.completeExceptionally(Futures.causeOf(failure));
            return null;
        });
    }

    /** Opens a connection outside the pools, for the sake of a future: each fails with the other. */
    void connectAlone(Route route, CallFuture<?> result, Consumer<Channel<ClientExchange>> action) {
        CompletableFuture<Channel<ClientExchange>> connecting =
                clientFor(route, true).connect(route.address());
        result.waitsFor(connecting);
        connecting.whenComplete((channel, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else {
                Multiplexed session = channel.connection().get(Multiplexed.ATTRIBUTE);
                action.accept(session == null ? channel : session.channel());
            }
        });
    }

    Client<ClientExchange> clientFor(Route route, boolean alone) {
        Client<ClientExchange> client = !route.origin.secure() ? plain : alone ? secureAlone : secure;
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
