package io.gyre.grpc;

import io.grpc.BinaryLog;
import io.grpc.BindableService;
import io.grpc.CompressorRegistry;
import io.grpc.DecompressorRegistry;
import io.grpc.HandlerRegistry;
import io.grpc.MetricSink;
import io.grpc.ServerBuilder;
import io.grpc.ServerCallExecutorSupplier;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptor;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServerStreamTracer;
import io.grpc.ServerTransportFilter;
import io.gyre.channel.Offload;
import io.gyre.channel.ServerBootstrap;
import io.gyre.grpc.internal.call.Transports;
import io.gyre.grpc.internal.server.GrpcServer;
import io.gyre.grpc.internal.server.Lifetimes;
import io.gyre.grpc.internal.server.Services;
import io.gyre.http.HttpHandler;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import java.io.File;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Builds a gRPC server that runs on Gyre, for one thread at a time.
 *
 * <p>{@code GyreServerBuilder.forPort(50051).addService(service).build().start()}
 */
public final class GyreServerBuilder extends ServerBuilder<GyreServerBuilder> {
    private static final Duration LEAST_KEEP_ALIVE = Duration.ofMillis(1);

    /** Null if its services are for an {@link HttpServer}. */
    private final @Nullable SocketAddress address;

    private final boolean hasCredentials;
    private final Map<String, ServerServiceDefinition> services = new LinkedHashMap<>();
    private final List<ServerInterceptor> interceptors = new ArrayList<>();
    private final List<ServerStreamTracer.Factory> tracers = new ArrayList<>();
    private final List<ServerTransportFilter> filters = new ArrayList<>();
    private @Nullable HandlerRegistry fallback;
    private @Nullable BinaryLog binaryLog;
    private @Nullable Executor executor = Offload.virtualThreads().executor();
    private @Nullable ServerCallExecutorSupplier callExecutors;
    private CompressorRegistry compressors = CompressorRegistry.getDefaultInstance();
    private DecompressorRegistry decompressors = DecompressorRegistry.getDefaultInstance();
    private int maxMessageBytes = Transports.MAX_MESSAGE_BYTES;

    private @Nullable ServerTls tls;
    private @Nullable EventLoopGroup group;
    private Consumer<ServerBootstrap> settings = _ -> {};
    private int maxMetadataBytes = Transports.MAX_METADATA_BYTES;
    private int maxCalls = 1000;
    private Duration handshakeTimeout = Duration.ofSeconds(10);
    private Duration keepAliveTime = Duration.ofHours(2);
    private Duration keepAliveTimeout = Duration.ofSeconds(20);
    private Duration maxIdle = Duration.ofHours(1);
    private Duration maxAge = Transports.NEVER;
    private Duration maxAgeGrace = Transports.NEVER;
    private Duration permitKeepAliveTime = Duration.ofMinutes(5);
    private boolean permitWithoutCalls;

    private GyreServerBuilder(@Nullable SocketAddress address, @Nullable ServerCredentials credentials) {
        this.address = address;
        hasCredentials = credentials != null;
        tls = credentials == null ? null : Credentials.of(credentials);
    }

    /** A server on a port of all this host's addresses, in cleartext unless it is given TLS. */
    public static GyreServerBuilder forPort(int port) {
        return forAddress(new InetSocketAddress(port));
    }

    /**
     * As {@link #forPort(int)}, with TLS, insecure or choice credentials.
     *
     * @throws IllegalArgumentException if they are of another kind, or cannot be read
     */
    public static GyreServerBuilder forPort(int port, ServerCredentials credentials) {
        return forAddress(new InetSocketAddress(port), credentials);
    }

    /** A server on an IP address or a Unix socket. */
    public static GyreServerBuilder forAddress(SocketAddress address) {
        return new GyreServerBuilder(Objects.requireNonNull(address, "address"), null);
    }

    /** As {@link #forPort(int, ServerCredentials)}, on an IP address or a Unix socket. */
    public static GyreServerBuilder forAddress(SocketAddress address, ServerCredentials credentials) {
        return new GyreServerBuilder(
                Objects.requireNonNull(address, "address"), Objects.requireNonNull(credentials, "credentials"));
    }

    /** Services for an {@link HttpServer}; end with {@link #beside}. The settings of connections are that server's, and throw here. */
    public static GyreServerBuilder forHttpServer() {
        return new GyreServerBuilder(null, null);
    }

    /** A handler that serves the gRPC calls, and passes other requests on. It must be the {@link HttpServer}'s own. */
    public HttpHandler beside(HttpHandler others) {
        if (address != null) {
            throw new IllegalStateException("this builder has a port of its own; begin with forHttpServer()");
        }
        return new GrpcServer(offered(), Lifetimes.UNLIMITED, Objects.requireNonNull(others, "others"), null, null)
                .handler();
    }

    @Override
    public io.grpc.Server build() {
        SocketAddress local = ownPort("build");
        var lifetimes = new Lifetimes(
                keepAliveTime, keepAliveTimeout, maxAge, maxAgeGrace, permitKeepAliveTime, permitWithoutCalls);
        ServerTls secure = tls;
        Consumer<ServerBootstrap> more = settings;
        int calls = maxCalls;
        int metadataBytes = maxMetadataBytes;
        Duration handshake = handshakeTimeout;
        Duration idle = maxIdle;
        HttpHandler refusal = request -> Response.ofText(
                request.method().equals("POST") ? 415 : 405,
                "this server takes only gRPC: a POST of application/grpc\n");
        return new GrpcServer(offered(), lifetimes, refusal, group, (loops, handler) -> {
            var bootstrap = new ServerBootstrap(loops).admissionTimeout(handshake);
            more.accept(bootstrap);
            bootstrap.pipeline(HttpServer.builder(handler)
                    .only(HttpVersion.HTTP_2)
                    .streaming(_ -> true)
                    .maxStreams(calls)
                    .maxHeadBytes(metadataBytes)
                    .headTimeout(handshake)
                    .idleTimeout(idle)
                    .build());
            return (secure == null ? bootstrap : bootstrap.admission(secure.admission()))
                    .bind(local)
                    .join();
        });
    }

    private Services offered() {
        return new Services(
                List.copyOf(services.values()),
                Services.byPath(services.values()),
                fallback,
                List.copyOf(interceptors),
                List.copyOf(tracers),
                List.copyOf(filters),
                binaryLog,
                executor,
                callExecutors,
                compressors,
                decompressors,
                maxMessageBytes);
    }

    private SocketAddress ownPort(String method) {
        if (address == null) {
            throw new UnsupportedOperationException(
                    method + " is for a server with a port of its own; these services are for an HttpServer");
        }
        return address;
    }

    private Duration time(String method, long amount, TimeUnit unit) {
        ownPort(method);
        return Transports.duration(method, amount, unit);
    }

    /** The loops that serve it, which stay the caller's to close. By default it shares a group of daemons with other servers and channels. */
    public GyreServerBuilder group(EventLoopGroup loops) {
        ownPort("group");
        group = Objects.requireNonNull(loops, "loops");
        return this;
    }

    /** Sets Gyre's own options, such as {@code maxRunningHandlers}. */
    public GyreServerBuilder bootstrap(Consumer<ServerBootstrap> options) {
        ownPort("bootstrap");
        settings = settings.andThen(options);
        return this;
    }

    /** TLS with Gyre's own settings. */
    public GyreServerBuilder tls(ServerTls serverTls) {
        ownPort("tls");
        if (hasCredentials) {
            throw new IllegalStateException("this builder was made with credentials, which decide its security");
        }
        tls = Objects.requireNonNull(serverTls, "serverTls");
        return this;
    }

    /** How many calls a connection may have open. By default 1,000. */
    public GyreServerBuilder maxConcurrentCallsPerConnection(int calls) {
        ownPort("maxConcurrentCallsPerConnection");
        maxCalls = Checks.atLeast("maxConcurrentCallsPerConnection", calls, 1);
        return this;
    }

    @Override
    public GyreServerBuilder useTransportSecurity(File certificates, File key) {
        return tls(Credentials.reading(() -> ServerTls.of(TlsIdentity.pem(certificates.toPath(), key.toPath()))));
    }

    @Override
    public GyreServerBuilder useTransportSecurity(InputStream certificates, InputStream key) {
        return tls(Credentials.reading(() -> ServerTls.of(TlsIdentity.pem(certificates, key, null))));
    }

    @Override
    public GyreServerBuilder directExecutor() {
        executor = null;
        return this;
    }

    /** With null, as by default, callbacks run on virtual threads. */
    @Override
    public GyreServerBuilder executor(@Nullable Executor on) {
        executor = on != null ? on : Offload.virtualThreads().executor();
        return this;
    }

    @Override
    public GyreServerBuilder callExecutor(ServerCallExecutorSupplier executors) {
        callExecutors = Objects.requireNonNull(executors, "executors");
        return this;
    }

    @Override
    public GyreServerBuilder addService(ServerServiceDefinition service) {
        services.put(service.getServiceDescriptor().getName(), service);
        return this;
    }

    @Override
    public GyreServerBuilder addService(BindableService service) {
        return addService(service.bindService());
    }

    @Override
    public GyreServerBuilder intercept(ServerInterceptor interceptor) {
        interceptors.add(Objects.requireNonNull(interceptor, "interceptor"));
        return this;
    }

    @Override
    public GyreServerBuilder addTransportFilter(ServerTransportFilter filter) {
        filters.add(Objects.requireNonNull(filter, "filter"));
        return this;
    }

    @Override
    public GyreServerBuilder addStreamTracerFactory(ServerStreamTracer.Factory factory) {
        tracers.add(Objects.requireNonNull(factory, "factory"));
        return this;
    }

    @Override
    public GyreServerBuilder fallbackHandlerRegistry(@Nullable HandlerRegistry registry) {
        fallback = registry;
        return this;
    }

    @Override
    public GyreServerBuilder decompressorRegistry(@Nullable DecompressorRegistry registry) {
        decompressors = Objects.requireNonNullElseGet(registry, DecompressorRegistry::getDefaultInstance);
        return this;
    }

    @Override
    public GyreServerBuilder compressorRegistry(@Nullable CompressorRegistry registry) {
        compressors = Objects.requireNonNullElseGet(registry, CompressorRegistry::getDefaultInstance);
        return this;
    }

    @Override
    public GyreServerBuilder setBinaryLog(@Nullable BinaryLog log) {
        binaryLog = log;
        return this;
    }

    /** Gyre records none of the metrics that sinks are for. */
    @Override
    public GyreServerBuilder addMetricSink(MetricSink sink) {
        throw new UnsupportedOperationException("Gyre has no metric sinks; use a stream tracer");
    }

    @Override
    public GyreServerBuilder maxInboundMessageSize(int bytes) {
        maxMessageBytes = Checks.atLeast("maxInboundMessageSize", bytes, 0);
        return this;
    }

    @Override
    public GyreServerBuilder maxInboundMetadataSize(int bytes) {
        ownPort("maxInboundMetadataSize");
        maxMetadataBytes = Checks.atLeast("maxInboundMetadataSize", bytes, 1);
        return this;
    }

    @Override
    public GyreServerBuilder handshakeTimeout(long timeout, TimeUnit unit) {
        handshakeTimeout = time("handshakeTimeout", timeout, unit);
        return this;
    }

    @Override
    public GyreServerBuilder keepAliveTime(long time, TimeUnit unit) {
        keepAliveTime = Collections.max(List.of(LEAST_KEEP_ALIVE, time("keepAliveTime", time, unit)));
        return this;
    }

    @Override
    public GyreServerBuilder keepAliveTimeout(long timeout, TimeUnit unit) {
        keepAliveTimeout = time("keepAliveTimeout", timeout, unit);
        return this;
    }

    @Override
    public GyreServerBuilder maxConnectionIdle(long time, TimeUnit unit) {
        maxIdle = time("maxConnectionIdle", time, unit);
        return this;
    }

    @Override
    public GyreServerBuilder maxConnectionAge(long age, TimeUnit unit) {
        maxAge = time("maxConnectionAge", age, unit);
        return this;
    }

    @Override
    public GyreServerBuilder maxConnectionAgeGrace(long grace, TimeUnit unit) {
        maxAgeGrace = time("maxConnectionAgeGrace", grace == 0 ? 1 : grace, grace == 0 ? TimeUnit.NANOSECONDS : unit);
        return this;
    }

    @Override
    public GyreServerBuilder permitKeepAliveTime(long time, TimeUnit unit) {
        ownPort("permitKeepAliveTime");
        permitKeepAliveTime = time == 0 ? Duration.ZERO : time("permitKeepAliveTime", time, unit);
        return this;
    }

    @Override
    public GyreServerBuilder permitKeepAliveWithoutCalls(boolean permit) {
        ownPort("permitKeepAliveWithoutCalls");
        permitWithoutCalls = permit;
        return this;
    }
}
