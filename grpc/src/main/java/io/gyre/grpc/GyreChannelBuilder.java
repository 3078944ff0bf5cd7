package io.gyre.grpc;

import io.grpc.ChannelCredentials;
import io.grpc.ForwardingChannelBuilder2;
import io.grpc.ManagedChannelBuilder;
import io.gyre.channel.Bootstrap;
import io.gyre.grpc.internal.call.Transports;
import io.gyre.grpc.internal.channel.ChannelTarget;
import io.gyre.grpc.internal.channel.Compatibility;
import io.gyre.grpc.internal.channel.TransportFactory;
import io.gyre.grpc.internal.channel.TransportSettings;
import io.gyre.http.internal.client.ClientSettings;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.tls.ClientTls;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Builds a gRPC channel whose connections run on Gyre, for one thread at a time. Name resolution, balancing, retries and
 * call credentials are grpc-java's own.
 *
 * <p>{@code GyreChannelBuilder.forTarget("localhost:50051").usePlaintext().build()}
 */
public final class GyreChannelBuilder extends ForwardingChannelBuilder2<GyreChannelBuilder> {
    /** How long a server may take for its settings, or for a header block. */
    private static final Duration HEAD_TIMEOUT = Duration.ofSeconds(20);

    /** A server ends a connection that pings more often, unless it has been told not to. */
    private static final Duration LEAST_KEEP_ALIVE = Duration.ofSeconds(10);

    private final ManagedChannelBuilder<?> delegate;
    private final boolean hasCredentials;
    private boolean secure = true;
    private @Nullable ClientTls tls;
    private @Nullable EventLoopGroup group;
    private Consumer<Bootstrap> settings = _ -> {};
    private int maxMessageBytes = Transports.MAX_MESSAGE_BYTES;
    private int maxMetadataBytes = Transports.MAX_METADATA_BYTES;
    private Duration keepAliveTime = Transports.NEVER;
    private Duration keepAliveTimeout = Duration.ofSeconds(20);
    private boolean keepAliveWithoutCalls;

    GyreChannelBuilder(ChannelTarget target, @Nullable ChannelCredentials credentials) {
        hasCredentials = credentials != null;
        if (credentials != null) {
            tls = Credentials.of(credentials);
            secure = tls != null;
        }
        Compatibility.check();
        delegate = TransportFactory.channelBuilder(
                target,
                credentials,
                credentials == null ? null : Credentials.forCalls(credentials),
                this::transportSettings,
                () -> secure);
    }

    /** A channel to a host and a port, over TLS unless {@link #usePlaintext} is called. */
    public static GyreChannelBuilder forAddress(String host, int port) {
        return forTarget(ChannelTarget.authorityOf(host, port));
    }

    /** As {@link #forTarget(String, ChannelCredentials)}, to a host and a port. */
    public static GyreChannelBuilder forAddress(String host, int port, ChannelCredentials credentials) {
        return forTarget(ChannelTarget.authorityOf(host, port), credentials);
    }

    /** A channel to an IP address or a Unix socket, with no name resolution. */
    public static GyreChannelBuilder forAddress(SocketAddress address) {
        String authority = address instanceof InetSocketAddress inet
                ? ChannelTarget.authorityOf(inet.getHostString(), inet.getPort())
                : "localhost";
        return new GyreChannelBuilder(new ChannelTarget(authority, address, null, null), null);
    }

    /** A channel to an authority, or to a URI for one of grpc-java's name resolvers. */
    public static GyreChannelBuilder forTarget(String target) {
        return new GyreChannelBuilder(ChannelTarget.of(target), null);
    }

    /**
     * As {@link #forTarget(String)}, with TLS, insecure, composite or choice credentials.
     *
     * @throws IllegalArgumentException if they are of another kind, or cannot be read
     */
    public static GyreChannelBuilder forTarget(String target, ChannelCredentials credentials) {
        return new GyreChannelBuilder(ChannelTarget.of(target), Objects.requireNonNull(credentials, "credentials"));
    }

    @Override
    protected ManagedChannelBuilder<?> delegate() {
        return delegate;
    }

    private TransportSettings transportSettings() {
        var http = new ClientSettings(
                maxMetadataBytes, 0, HEAD_TIMEOUT, keepAliveTime, keepAliveTimeout, keepAliveWithoutCalls, 1);
        return new TransportSettings(
                group,
                settings,
                secure ? Objects.requireNonNullElseGet(tls, ClientTls::system) : null,
                http,
                maxMessageBytes);
    }

    /** The loops that it uses, which stay the caller's to close. By default it shares a group of daemons with other channels and servers. */
    public GyreChannelBuilder group(EventLoopGroup loops) {
        group = Objects.requireNonNull(loops, "loops");
        return this;
    }

    /** Sets Gyre's own options, such as {@code connectTimeout}. */
    public GyreChannelBuilder bootstrap(Consumer<Bootstrap> options) {
        settings = settings.andThen(options);
        return this;
    }

    /** TLS with Gyre's own settings. */
    public GyreChannelBuilder tls(ClientTls clientTls) {
        useTransportSecurity();
        tls = Objects.requireNonNull(clientTls, "clientTls");
        return this;
    }

    @Override
    public GyreChannelBuilder usePlaintext() {
        return secure(false);
    }

    @Override
    public GyreChannelBuilder useTransportSecurity() {
        return secure(true);
    }

    private GyreChannelBuilder secure(boolean on) {
        if (hasCredentials) {
            throw new IllegalStateException("this builder was made with credentials, which decide its security");
        }
        secure = on;
        return this;
    }

    @Override
    public GyreChannelBuilder maxInboundMessageSize(int bytes) {
        maxMessageBytes = Checks.atLeast("maxInboundMessageSize", bytes, 0);
        return this;
    }

    @Override
    public GyreChannelBuilder maxInboundMetadataSize(int bytes) {
        maxMetadataBytes = Checks.atLeast("maxInboundMetadataSize", bytes, 1);
        return this;
    }

    @Override
    public GyreChannelBuilder keepAliveTime(long time, TimeUnit unit) {
        keepAliveTime = Collections.max(List.of(LEAST_KEEP_ALIVE, Transports.duration("keepAliveTime", time, unit)));
        return this;
    }

    @Override
    public GyreChannelBuilder keepAliveTimeout(long timeout, TimeUnit unit) {
        keepAliveTimeout = Transports.duration("keepAliveTimeout", timeout, unit);
        return this;
    }

    @Override
    public GyreChannelBuilder keepAliveWithoutCalls(boolean on) {
        keepAliveWithoutCalls = on;
        return this;
    }
}
