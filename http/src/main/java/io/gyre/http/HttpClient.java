package io.gyre.http;

import static io.gyre.http.internal.message.Messages.withDefaults;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Initializer;
import io.gyre.channel.ProxyServer;
import io.gyre.client.PoolLimits;
import io.gyre.compression.Compression;
import io.gyre.http.internal.client.ClientCore;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.client.ClientSettings;
import io.gyre.http.internal.client.Inflation;
import io.gyre.http.internal.client.Origin;
import io.gyre.http.internal.client.Redirects;
import io.gyre.http.internal.client.Routes;
import io.gyre.http.internal.client.Switching;
import io.gyre.http.internal.message.Target;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.tls.ClientTls;
import java.net.ProtocolException;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A client for HTTP/1.1 and HTTP/2, with a pool of connections for each server. It keeps no cookies. Any
 * thread may call it; its futures complete on a loop.
 */
public final class HttpClient implements AutoCloseable {
    final ClientCore core;
    private final Headers userAgent;
    private final @Nullable Inflation inflation;
    private final Duration responseTimeout;
    private final Function<Request, CompletableFuture<Response>> sending;
    private final Function<Request, CompletableFuture<Response>> streaming;

    private HttpClient(Builder builder) {
        var settings = new ClientSettings(
                builder.maxHeadBytes,
                builder.maxBodyBytes,
                builder.responseTimeout,
                builder.pingInterval,
                builder.pingInterval,
                false,
                builder.firstStream);
        var routes = new Routes(
                builder.bootstrap,
                (pipeline, secure, only) -> Versions.connect(pipeline, secure, only, settings),
                builder.only,
                builder.tls,
                builder.proxies,
                builder.socket);
        core = new ClientCore(routes, builder.poolLimits, builder.responseTimeout);
        userAgent = builder.userAgent;
        responseTimeout = builder.responseTimeout;
        List<ClientFilter> filters = new ArrayList<>(builder.filters);
        inflation = builder.formats.isEmpty() ? null : new Inflation(builder.formats, builder.maxBodyBytes);
        if (builder.redirects > 0) {
            filters.addFirst(new Redirects(builder.redirects));
        }
        sending = inside(filters, ClientExchange.Wishes.WHOLE);
        streaming = inside(filters, ClientExchange.Wishes.STREAMED);
    }

    private Function<Request, CompletableFuture<Response>> inside(
            List<ClientFilter> filters, ClientExchange.Wishes wishes) {
        ClientExchange.Wishes inflated = wishes.inflatedBy(inflation);
        Function<Request, CompletableFuture<Response>> call =
                request -> inflation != null && Inflation.appliesTo(request)
                        ? call(inflation.ask(request), inflated)
                        : call(request, wishes);
        for (ClientFilter filter : filters.reversed()) {
            var next = call;
            call = request -> filter.filter(request, next);
        }
        return call;
    }

    /** A client with the default settings. */
    public static HttpClient of(EventLoopGroup group) {
        return builder(new Bootstrap(group)).build();
    }

    /** Starts on other settings. The bootstrap has those for connecting, such as the resolver. */
    public static Builder builder(Bootstrap bootstrap) {
        return new Builder(Objects.requireNonNull(bootstrap, "bootstrap"));
    }

    /**
     * Sends a request to its URL, and completes with the whole response, whatever its status. Cancelling the future, or
     * its {@code orTimeout}, gives the request up.
     *
     * <p>A server may close an idle connection just as a request is sent. A GET, HEAD or OPTIONS that meets that in HTTP/1.1 is sent
     * once more, on a new one. Anything else is sent again only if the server has said that it did nothing with it.
     */
    public CompletableFuture<Response> send(Request request) {
        return sending.apply(request);
    }

    /**
     * As {@link #send}, but completes when the head has come. Read or cancel the response's {@link Response#stream}.
     */
    public CompletableFuture<Response> stream(Request request) {
        return streaming.apply(request);
    }

    /** Opens a connection of the caller's own to a URL's server, for pipelining or to switch protocols. */
    public CompletableFuture<HttpConnection> connect(String url) {
        Target.Absolute parts = Origin.urlOf(Request.get(url));
        return core.connect(
                Origin.of(parts),
                channel -> new HttpConnection(channel, parts.hostField(), userAgent, responseTimeout));
    }

    /** As {@link HttpConnection#upgrade}, on a new connection to the request's URL. */
    public <O> CompletableFuture<Channel<O>> upgrade(
            Request request, Function<Response, Initializer.Typed<O>> pipeline) {
        return Switching.start(request, pipeline, wishes -> call(request, wishes));
    }

    /**
     * Refuses new calls, and closes the pooled connections, each when its exchange has ended. Those from
     * {@link #connect} and {@link #upgrade} are the caller's to close. It does not wait.
     */
    @Override
    public void close() {
        core.close();
    }

    private CompletableFuture<Response> call(Request request, ClientExchange.Wishes wishes) {
        return core.call(Origin.urlOf(request), withDefaults(request, userAgent), wishes).result;
    }

    /** A client's settings. For one thread at a time. */
    public static final class Builder {
        private final Bootstrap bootstrap;
        private @Nullable ClientTls tls;
        private @Nullable Function<Origin, @Nullable ProxyServer> proxies;
        private @Nullable SocketAddress socket;
        private final List<ClientFilter> filters = new ArrayList<>();
        private Headers userAgent = Headers.of("user-agent", "Gyre");
        private List<Compression> formats = List.of(Compression.GZIP);
        private int redirects;
        private @Nullable HttpVersion only;
        private Duration pingInterval = Duration.ofSeconds(10);

        /** Tests begin near the last number. */
        int firstStream = 1;

        private PoolLimits poolLimits = PoolLimits.DEFAULT;
        private Duration responseTimeout = Duration.ofSeconds(30);
        private int maxHeadBytes = 64 * 1024;
        private int maxBodyBytes = 16 * 1024 * 1024;

        private Builder(Bootstrap bootstrap) {
            this.bootstrap = bootstrap;
        }

        /**
         * TLS for {@code https} and {@code wss}. By default {@link ClientTls#system}, made at the first such request.
         */
        public Builder tls(ClientTls settings) {
            tls = Objects.requireNonNull(settings, "tls");
            return this;
        }

        /** Has requests go through a proxy, in place of the bootstrap's. An HTTP proxy is sent plain requests as they are, and asked for a tunnel for TLS. */
        public Builder proxy(ProxyServer proxy) {
            Objects.requireNonNull(proxy, "proxy");
            proxies = _ -> proxy;
            return this;
        }

        /** Has each request go through the first proxy that a selector names, such as {@link ProxySelector#getDefault}. That may be asked on a loop. */
        public Builder proxies(ProxySelector selector) {
            return proxies(selector, UnaryOperator.identity());
        }

        /** As {@link #proxies(ProxySelector)}, with a function that gives a proxy its credentials. */
        public Builder proxies(ProxySelector selector, UnaryOperator<ProxyServer> complete) {
            Objects.requireNonNull(selector, "selector");
            Objects.requireNonNull(complete, "complete");
            proxies = origin -> {
                ProxyServer proxy = Routes.select(selector, origin);
                return proxy == null ? null : complete.apply(proxy);
            };
            return this;
        }

        /** Has all requests go to a Unix socket. Their URLs still give {@code Host}, and the name that TLS checks. */
        public Builder unixSocket(Path path) {
            socket = UnixDomainSocketAddress.of(path);
            return this;
        }

        /** The {@code User-Agent} of requests that have none; with an empty text, none. By default {@code Gyre}. */
        public Builder userAgent(String name) {
            userAgent = name.isEmpty() ? Headers.NONE : Headers.of("user-agent", name);
            return this;
        }

        /**
         * The formats in which {@code send} and {@code stream} ask for responses, and which they inflate. By default gzip; with
         * none, they do not ask. A request with its own {@code Accept-Encoding} or a {@code Range} gets its response as it comes.
         */
        public Builder accept(Compression... accepted) {
            List.of(accepted).forEach(format -> format.decoder().close());
            formats = List.of(accepted);
            return this;
        }

        /** Follows up to so many redirects in a row, and fails with a {@link ProtocolException} at the next. By default none are followed. */
        public Builder followRedirects(int most) {
            redirects = Checks.atLeast("followRedirects", most, 0);
            return this;
        }

        /** Adds a filter round {@code send} and {@code stream}. The first is the outermost, and all see each redirect. */
        public Builder filter(ClientFilter filter) {
            filters.add(Objects.requireNonNull(filter, "filter"));
            return this;
        }

        /**
         * Speaks one version alone. With HTTP/2, that is prior knowledge in cleartext. By default it speaks HTTP/2 over TLS if
         * the server does, and otherwise HTTP/1.1.
         */
        public Builder only(HttpVersion version) {
            only = Objects.requireNonNull(version, "version");
            return this;
        }

        /**
         * An HTTP/2 connection with open requests is pinged after this much silence, and aborted after as much again. By
         * default 10 seconds.
         */
        public Builder pingInterval(Duration interval) {
            pingInterval = Checks.timeout("pingInterval", interval);
            return this;
        }

        /** The limits of each server's pool. */
        public Builder pool(PoolLimits limits) {
            poolLimits = Objects.requireNonNull(limits, "limits");
            return this;
        }

        /**
         * How long a server may take from a request's last byte to the response's head, and be silent in a body. By
         * default 30 seconds.
         */
        public Builder responseTimeout(Duration timeout) {
            responseTimeout = Checks.timeout("responseTimeout", timeout);
            return this;
        }

        /** The limit on a response's status line and headers, or trailers. By default 64 KiB. */
        public Builder maxHeadBytes(int bytes) {
            maxHeadBytes = Checks.atLeast("maxHeadBytes", bytes, 1);
            return this;
        }

        /** The limit on a body that {@link #send} collects. By default 16 MiB. */
        public Builder maxBodyBytes(int bytes) {
            maxBodyBytes = Checks.atLeast("maxBodyBytes", bytes, 0);
            return this;
        }

        /** Makes the client. */
        public HttpClient build() {
            return new HttpClient(this);
        }
    }
}
