package io.gyre.http;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.channel.Offload;
import io.gyre.http.internal.http2.StreamService;
import io.gyre.http.internal.server.DirectExchange;
import io.gyre.http.internal.server.PipeliningLimit;
import io.gyre.http.internal.server.ServerSettings;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.memory.TypicalSize;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * HTTP/1.1 and HTTP/2 for a server's pipeline. It is immutable, and any thread may use it.
 *
 * <p>{@code new ServerBootstrap(group).pipeline(HttpServer.of(request -> Response.ofText("hi")))}
 */
public final class HttpServer implements Initializer {
    private final ServerSettings settings;
    private final @Nullable HttpVersion only;

    private HttpServer(Builder builder) {
        only = builder.only;
        StreamService service = builder.handler instanceof StreamService it ? it : null;
        if (service != null && !builder.filters.isEmpty()) {
            throw new IllegalStateException(
                    "filters would not see the gRPC calls; give those interceptors, and wrap the other handler by with(filter)");
        }
        HttpHandler own = service != null ? service.others() : builder.handler;
        Executor executor = builder.executor;
        HttpHandler wrapped = executor == null ? own : request -> Answer.offloaded(executor, () -> own.handle(request));
        for (HttpFilter filter : builder.filters.reversed()) {
            wrapped = wrapped.with(filter);
        }
        settings = new ServerSettings(
                wrapped,
                service,
                builder.streamed,
                builder.maxTargetBytes,
                builder.maxHeadBytes,
                builder.maxBodyBytes,
                builder.maxPipelined,
                builder.maxStreams,
                builder.minBodyRate,
                builder.headTimeout,
                builder.idleTimeout,
                new TypicalSize(),
                new PipeliningLimit());
    }

    /** A server with the default settings, whose handler runs on the loop and gets whole bodies. */
    public static HttpServer of(HttpHandler handler) {
        return builder(handler).build();
    }

    /** Starts on other settings. */
    public static Builder builder(HttpHandler handler) {
        return new Builder(Objects.requireNonNull(handler, "handler"));
    }

    /** Puts HTTP on top of a pipeline, as in {@code p -> http.initialize(p.add(tls.stage()))}. */
    @Override
    public Ready<?> initialize(ChannelPipeline<Buffer, Payload> pipeline) {
        return Versions.serve(pipeline, settings, only);
    }

    @Override
    public void beforeAdmission(Connection connection) {
        Versions.offer(connection, only);
    }

    /**
     * Has the filters and the handler answer a made-up request, with no bytes on any wire: for tests. It runs on the connection's loop.
     * The future has the final response, and cancelling it is like the client leaving.
     */
    public CompletableFuture<Response> answer(Request request, Connection connection) {
        return DirectExchange.start(settings, request, connection);
    }

    /** A server's settings. For one thread at a time. */
    public static final class Builder {
        private final HttpHandler handler;
        private @Nullable Executor executor;
        private Predicate<Request> streamed = _ -> false;
        private int maxTargetBytes = 16 * 1024;
        private int maxHeadBytes = 64 * 1024;
        private int maxBodyBytes = 1024 * 1024;
        private int maxPipelined = 16;
        private int maxStreams = 100;
        private @Nullable HttpVersion only;
        private int minBodyRate = 256;
        private final List<HttpFilter> filters = new ArrayList<>();
        private Duration headTimeout = Duration.ofSeconds(10);
        private Duration idleTimeout = Duration.ofSeconds(75);

        private Builder(HttpHandler handler) {
            this.handler = handler;
        }

        /** Runs the handler on virtual threads, where it may block. */
        public Builder offload() {
            return offload(Offload.virtualThreads().executor());
        }

        /** Runs the handler on an executor. A request that it refuses gets a 503. */
        public Builder offload(Executor on) {
            executor = Objects.requireNonNull(on, "executor");
            return this;
        }

        /**
         * Which requests the handler gets as soon as their head has come, to read {@link Request#stream} of any length.
         * The test runs on the loop, for requests that have a body. By default none.
         */
        public Builder streaming(Predicate<Request> which) {
            streamed = Objects.requireNonNull(which, "which");
            return this;
        }

        /** Adds a filter round the handler. The first is the outermost. They run on the loop, also if the handler is offloaded. */
        public Builder filter(HttpFilter filter) {
            filters.add(Objects.requireNonNull(filter, "filter"));
            return this;
        }

        /** A body that is not streamed gets a 408 if it falls behind this rate by {@code idleTimeout}. By default 256 bytes a second; 0 is no limit. */
        public Builder minBodyRate(int bytesPerSecond) {
            minBodyRate = Checks.atLeast("minBodyRate", bytesPerSecond, 0);
            return this;
        }

        /** A longer body that is not streamed gets a 413. By default 1 MiB. */
        public Builder maxBodyBytes(int bytes) {
            maxBodyBytes = Checks.atLeast("maxBodyBytes", bytes, 0);
            return this;
        }

        /** A longer request line and headers, or trailers, get a 431. By default 64 KiB. */
        public Builder maxHeadBytes(int bytes) {
            maxHeadBytes = Checks.atLeast("maxHeadBytes", bytes, 1);
            return this;
        }

        /** A longer target gets a 414. By default 16 KiB. */
        public Builder maxTargetBytes(int bytes) {
            maxTargetBytes = Checks.atLeast("maxTargetBytes", bytes, 1);
            return this;
        }

        /** With this many of a connection's requests unanswered, reading pauses. By default 16. */
        public Builder maxPipelined(int requests) {
            maxPipelined = Checks.atLeast("maxPipelined", requests, 1);
            return this;
        }

        /** How many requests a client may have open on one HTTP/2 connection. By default 100. */
        public Builder maxStreams(int streams) {
            maxStreams = Checks.atLeast("maxStreams", streams, 1);
            return this;
        }

        /** Speaks one version alone. By default both are served on the same port. */
        public Builder only(HttpVersion version) {
            only = Objects.requireNonNull(version, "version");
            return this;
        }

        /** How long a head may take from its first byte, and the first head from the start. By default 10 seconds. */
        public Builder headTimeout(Duration timeout) {
            headTimeout = Checks.timeout("headTimeout", timeout);
            return this;
        }

        /**
         * How long a client may be silent, between requests or inside a body. By default 75 seconds, which is above the
         * minute that load balancers commonly keep an idle connection.
         */
        public Builder idleTimeout(Duration timeout) {
            idleTimeout = Checks.timeout("idleTimeout", timeout);
            return this;
        }

        /** Makes the server. */
        public HttpServer build() {
            return new HttpServer(this);
        }
    }
}
