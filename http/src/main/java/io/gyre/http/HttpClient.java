package io.gyre.http;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.channel.Initializer;
import io.gyre.client.ChannelPool;
import io.gyre.client.Lease;
import io.gyre.client.PoolLimits;
import io.gyre.http.rules.Checks;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.tls.ClientTls;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An HTTP/1.1 client with a pool of connections for each server. It follows no redirects and keeps no cookies. Any
 * thread may call it; its futures complete on a loop.
 */
public final class HttpClient implements AutoCloseable {
    private final Client<Exchange> plain;
    private final Client<Exchange> secure;
    private final Pools pools;
    private volatile @Nullable ClientTls tls;

    private HttpClient(Builder builder) {
        int maxHeadBytes = builder.maxHeadBytes;
        int maxBodyBytes = builder.maxBodyBytes;
        Duration timeout = builder.responseTimeout;
        Initializer.Typed<Exchange> http = pipeline -> {
            var codec = new ClientCodec(maxHeadBytes);
            return pipeline.add(codec)
                    .add(new ClientSession(codec, maxBodyBytes, timeout))
                    .handle((_, _) -> {});
        };
        tls = builder.tls;
        plain = builder.bootstrap.pipeline(http);
        secure = builder.bootstrap.pipeline(pipeline ->
                http.initialize(pipeline.add(Objects.requireNonNull(tls).stage())));
        pools = new Pools(builder.poolLimits);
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
     * <p>A server may close an idle connection just as a request is sent. A GET, HEAD or OPTIONS that meets that is
     * sent again on another. Nothing else ever is.
     */
    public CompletableFuture<Response> send(Request request) {
        return exchange(request, false);
    }

    /**
     * As {@link #send}, but completes when the head has come. Read or cancel the response's {@link Response#stream}.
     */
    public CompletableFuture<Response> stream(Request request) {
        return exchange(request, true);
    }

    /** Opens a connection of the caller's own to a URL's server, for pipelining or to switch protocols. */
    public CompletableFuture<HttpConnection> connect(String url) {
        Target.Absolute parts = Origin.urlOf(Request.get(url));
        Origin origin = Origin.of(parts);
        CompletableFuture<HttpConnection> result = new GuardedFuture<>();
        if (pools.isClosed()) {
            result.completeExceptionally(refusal());
            return result;
        }
        CompletableFuture<Channel<Exchange>> connecting = clientFor(origin).connect(origin.address());
        connecting.whenComplete((channel, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (!result.complete(new HttpConnection(channel, parts.hostField()))) {
                channel.close();
            }
        });
        return Futures.cancelling(result, connecting);
    }

    /** As {@link HttpConnection#upgrade}, on a new connection to the request's URL. */
    public <O> CompletableFuture<Channel<O>> upgrade(
            Request request, Function<Response, Initializer.Typed<O>> pipeline) {
        Target.Absolute url = Origin.urlOf(request);
        CompletableFuture<Channel<O>> result = new GuardedFuture<>();
        CompletableFuture<HttpConnection> connecting = connect(request.target());
        connecting
                .thenCompose(connection -> {
                    var upgrading = connection.upgrade(request.forWire(url), pipeline);
                    Futures.cancelling(result, upgrading);
                    return upgrading;
                })
                .whenComplete((channel, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(Futures.causeOf(failure));
                    } else if (!result.complete(channel)) {
                        channel.abort();
                    }
                });
        return Futures.cancelling(result, connecting);
    }

    /**
     * Refuses new calls, and closes the pooled connections, each when its exchange has ended. Those from
     * {@link #connect} and {@link #upgrade} are the caller's to close. It does not wait.
     */
    @Override
    public void close() {
        pools.close();
    }

    private CompletableFuture<Response> exchange(Request request, boolean streamed) {
        Target.Absolute url = Origin.urlOf(request);
        Origin origin = Origin.of(url);
        Pools.Entry entry = pools.enter(origin, clientFor(origin));
        CompletableFuture<Response> result = new GuardedFuture<>();
        if (entry == null) {
            request.content().cancel();
            result.completeExceptionally(refusal());
        } else {
            result.whenComplete((_, _) -> entry.leave());
            attempt(entry.pool(), request.forWire(url), streamed, result);
        }
        return result;
    }

    /** Each retry uses up a connection that had been idle, so there is an end to them. */
    private static void attempt(
            ChannelPool<Exchange> pool, Request request, boolean streamed, CompletableFuture<Response> result) {
        var exchange = new Exchange(request, streamed, null);
        Futures.cancelling(result, exchange.response);
        exchange.response.whenComplete((response, failure) -> {
            if (failure == null && !result.complete(response)) {
                response.content().cancel();
            } else if (failure != null
                    && exchange.wentStale
                    && request.isSafe()
                    && !(request.content() instanceof Body.Streamed)) {
                attempt(pool, request, streamed, result);
            } else if (failure != null) {
                result.completeExceptionally(failure);
            }
        });
        CompletableFuture<Lease<Exchange>> acquiring = pool.acquire();
        Futures.cancelling(result, acquiring);
        acquiring.whenComplete((lease, failure) -> {
            if (failure != null) {
                exchange.fail(failure);
                return;
            }
            Channel<Exchange> channel = lease.channel();
            exchange.over.thenRun(lease::close);
            HttpConnection.send(channel, exchange);
        });
    }

    private static RejectedExecutionException refusal() {
        return new RejectedExecutionException("the client is closed");
    }

    private Client<Exchange> clientFor(Origin origin) {
        if (origin.secure() && tls == null) {
            tls = ClientTls.system();
        }
        return origin.secure() ? secure : plain;
    }

    /** A client's settings. For one thread at a time. */
    public static final class Builder {
        private final Bootstrap bootstrap;
        private @Nullable ClientTls tls;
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
