package io.gyre.grpc.internal.channel;

import com.google.common.util.concurrent.ListenableFuture;
import io.grpc.Attributes;
import io.grpc.CallOptions;
import io.grpc.ClientStreamTracer;
import io.grpc.HttpConnectProxiedSocketAddress;
import io.grpc.InternalChannelz;
import io.grpc.InternalLogId;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.internal.ClientStream;
import io.grpc.internal.ClientStreamListener;
import io.grpc.internal.ClientTransportFactory;
import io.grpc.internal.ConnectionClientTransport;
import io.grpc.internal.DisconnectError;
import io.grpc.internal.FailingClientStream;
import io.grpc.internal.GrpcAttributes;
import io.grpc.internal.GrpcUtil;
import io.grpc.internal.SimpleDisconnectError;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.Client;
import io.gyre.channel.CloseReason;
import io.gyre.channel.ProxyServer;
import io.gyre.grpc.internal.call.MetadataFields;
import io.gyre.grpc.internal.call.MetadataReader;
import io.gyre.grpc.internal.call.Transports;
import io.gyre.http.Headers;
import io.gyre.http.internal.client.ClientExchange;
import io.gyre.http.internal.http2.Http2ClientSession;
import io.gyre.loop.EventLoop;
import io.gyre.tls.ClientTls;
import io.gyre.tls.TlsSession;
import io.gyre.tls.TlsSettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** One connection of a channel. Any thread may call it, and it tells its listener things on its loop. */
final class Transport implements ConnectionClientTransport {
    final TransportSettings settings;
    final String authority;

    /** The fields that each call begins with, after its host. */
    final Headers head;

    // The loop's.
    final MetadataReader heads = new MetadataReader();
    final MetadataReader trailers = new MetadataReader();

    private final InternalLogId logId;
    private final SocketAddress address;
    private final ClientTransportFactory.ClientTransportOptions options;
    private final Client<ClientExchange> client;
    private final EventLoop loop;

    private volatile @Nullable Http2ClientSession session;
    private volatile Attributes attributes = Attributes.EMPTY;

    // The loop's, once it has started.
    @SuppressWarnings("NullAway.Init")
    private Listener listener;

    private @Nullable CompletableFuture<?> connecting;
    private @Nullable Status shutdownStatus;
    private @Nullable Status abortStatus;
    private boolean ready;
    private int calls;

    Transport(
            Bootstrap bootstrap,
            TransportSettings settings,
            SocketAddress address,
            ClientTransportFactory.ClientTransportOptions options) {
        this.settings = settings;
        this.address = address;
        this.options = options;
        authority = options.getAuthority();
        head = MetadataFields.CONTENT_TYPE
                .with("te", "trailers")
                .with("user-agent", GrpcUtil.getGrpcUserAgent("gyre", options.getUserAgent()));
        logId = InternalLogId.allocate(Transport.class, address.toString());
        Client<ClientExchange> anywhere = bootstrap.pipeline(pipeline -> {
            ClientTls tls = settings.tls();
            if (tls != null) {
                pipeline.connection().set(TlsSettings.DEFAULT_PROTOCOLS, List.of("h2"));
            }
            return Http2ClientSession.connect(
                    tls == null
                            ? pipeline
                            : pipeline.add(tls.stage(Objects.requireNonNullElse(
                                    GrpcUtil.authorityToUri(options.getAuthority())
                                            .getHost(),
                                    options.getAuthority().replaceFirst(":\\d+$", "")))),
                    settings.http());
        });
        loop = anywhere.nextLoop();
        HttpConnectProxiedSocketAddress proxied = options.getHttpConnectProxiedSocketAddress();
        client = proxied == null ? anywhere.on(loop) : anywhere.on(loop).through(proxyOf(proxied));
    }

    private static ProxyServer proxyOf(HttpConnectProxiedSocketAddress proxied) {
        var at = (InetSocketAddress) proxied.getProxyAddress();
        ProxyServer proxy = ProxyServer.http(at.getHostString(), at.getPort());
        return proxied.getUsername() == null || proxied.getPassword() == null
                ? proxy
                : proxy.credentials(proxied.getUsername(), proxied.getPassword());
    }

    @Override
    public Runnable start(Listener events) {
        listener = events;
        return () -> {
            try {
                loop.execute(this::connect);
            } catch (RejectedExecutionException ended) {
                onClosed(Status.UNAVAILABLE
                        .withDescription("the channel's loops have ended")
                        .withCause(ended));
            }
        };
    }

    private void connect() {
        CompletableFuture<Channel<ClientExchange>> attempt = client.connect(address);
        connecting = attempt;
        attempt.whenComplete((channel, failure) -> {
            if (failure != null) {
                onClosed(Status.UNAVAILABLE
                        .withDescription("cannot connect to " + address)
                        .withCause(failure));
            } else {
                onConnected((Http2ClientSession) channel);
            }
        });
        if (shutdownStatus != null) {
            attempt.cancel(false);
        }
    }

    private void onConnected(Http2ClientSession opened) {
        session = opened;
        opened.connection()
                .closed()
                .thenAccept(reason -> onClosed(
                        Status.UNAVAILABLE.withDescription(reason.message()).withCause(reason.cause())));
        TlsSession tls = opened.connection().get(TlsSession.ATTRIBUTE);
        if (tls != null && !"h2".equals(tls.applicationProtocol())) {
            opened.close(
                    CloseReason.of(CloseReason.Kind.HANDSHAKE_FAILED, "the server did not agree to HTTP/2 by ALPN"));
        } else {
            opened.share(Transports.NEVER, () -> onChange(opened));
        }
    }

    private void onChange(Http2ClientSession changed) {
        String leaving = changed.whyLeaving();
        if (leaving != null) {
            announceShutdown(Status.UNAVAILABLE.withDescription(leaving), SimpleDisconnectError.UNKNOWN);
        } else if (changed.isSettled() && !ready && shutdownStatus == null) {
            ready = true;
            Attributes found = Transports.attributesOf(changed.connection()).build();
            attributes = listener.filterTransport(found.toBuilder()
                    .set(GrpcAttributes.ATTR_SECURITY_LEVEL, Transports.securityOf(found))
                    .set(GrpcAttributes.ATTR_CLIENT_EAG_ATTRS, options.getEagAttributes())
                    .build());
            listener.transportReady();
        }
    }

    private void onClosed(Status status) {
        announceShutdown(status, SimpleDisconnectError.SOCKET_ERROR);
        listener.transportTerminated();
    }

    private void announceShutdown(Status status, DisconnectError why) {
        if (shutdownStatus == null) {
            shutdownStatus = status;
            listener.transportShutdown(status, why);
        }
    }

    @Override
    public void shutdown(Status status) {
        stop(status, false);
    }

    @Override
    public void shutdownNow(Status status) {
        stop(status, true);
    }

    private void stop(Status status, boolean now) {
        Runnable stop = () -> {
            announceShutdown(status, SimpleDisconnectError.SUBCHANNEL_SHUTDOWN);
            Http2ClientSession open = session;
            if (open != null && now) {
                abortStatus = status;
                open.abort();
            } else if (open != null) {
                open.retire();
            } else if (connecting != null) {
                connecting.cancel(false);
            }
        };
        try {
            loop.execute(stop);
        } catch (RejectedExecutionException ended) {
            // Its connection has ended with the loop.
        }
    }

    /** For the loop: what {@link #shutdownNow} was given, if it has been called. */
    @Nullable
    Status abortStatus() {
        return abortStatus;
    }

    /** For the loop: a call has begun, or with -1 ended. */
    void count(int change) {
        calls += change;
        if (calls == (change > 0 ? 1 : 0)) {
            listener.transportInUse(calls > 0);
        }
    }

    @Override
    public ClientStream newStream(
            MethodDescriptor<?, ?> method, Metadata headers, CallOptions callOptions, ClientStreamTracer[] tracers) {
        Http2ClientSession open = session;
        if (open == null) {
            return new FailingClientStream(
                    Status.UNAVAILABLE.withDescription("the connection is not ready"),
                    ClientStreamListener.RpcProgress.MISCARRIED,
                    tracers);
        }
        for (ClientStreamTracer tracer : tracers) {
            tracer.streamCreated(attributes, headers);
        }
        var stream = new ClientCallStream(this, open, method, headers, tracers);
        if (callOptions.getOnReadyThreshold() != null) {
            stream.setOnReadyThreshold(callOptions.getOnReadyThreshold());
        }
        return stream;
    }

    @Override
    public void ping(PingCallback callback, Executor executor) {
        var answered = new CompletableFuture<Long>();
        answered.whenCompleteAsync(
                (nanos, failure) -> {
                    if (failure == null) {
                        callback.onSuccess(nanos);
                    } else {
                        callback.onFailure(Status.UNAVAILABLE.withCause(failure));
                    }
                },
                executor);
        Http2ClientSession open = session;
        if (open == null) {
            answered.completeExceptionally(new IOException("the connection is not ready"));
            return;
        }
        long began = loop.nanoTime();
        open.post(() -> open.ping(() -> answered.complete(loop.nanoTime() - began)));
        open.connection()
                .closed()
                .thenAccept(reason -> answered.completeExceptionally(new ChannelClosedException(reason)));
    }

    @Override
    public Attributes getAttributes() {
        return attributes;
    }

    @Override
    public InternalLogId getLogId() {
        return logId;
    }

    @Override
    public ListenableFuture<InternalChannelz.SocketStats> getStats() {
        return com.google.common.util.concurrent.Futures.immediateFailedFuture(
                new UnsupportedOperationException("Gyre keeps no statistics for channelz"));
    }
}
