package io.gyre.tls;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.ServerBootstrap;
import io.gyre.tls.spi.EngineSettings.ClientAuth;
import io.gyre.tls.spi.PeerCheck;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A server's side of TLS: it makes a stage for each connection. Any thread may call it. */
public final class ServerTls {
    private final Engines engines;
    private volatile TlsStage.Accepting side;

    // Guarded by this. Both are missing while it has a context.
    private List<TlsIdentity> identities;
    private @Nullable Trust clients;

    private ServerTls(Builder builder) {
        engines = new Engines(builder.plan(), false, builder.clientAuth);
        identities = builder.identities;
        clients = builder.clients;
        side = builder.context != null ? sideOf(builder.context) : sideOf(identities, clients);
    }

    /** TLS with the default settings. See {@link #builder(TlsIdentity...)}. */
    public static ServerTls of(TlsIdentity... identities) {
        return builder(identities).build();
    }

    /**
     * Starts on other settings. A client gets the identity whose certificate has the name that it asks for by SNI,
     * exactly or else by wildcard, and otherwise the first. One name may have identities with different types of key.
     */
    public static Builder builder(TlsIdentity... identities) {
        return new Builder(checked(identities), null);
    }

    /** Starts on settings for a context that has its own keys and trust. */
    public static Builder builder(SSLContext context) {
        return new Builder(List.of(), Objects.requireNonNull(context, "context"));
    }

    /**
     * A new stage, to be the first of a pipeline or of an upgrade. What is above it opens when the handshake has ended.
     */
    public ByteStage stage() {
        return new TlsStage(engines.plan(), side);
    }

    /**
     * An initializer that does the handshake, and then builds the pipeline chosen for its protocol, name or client.
     * With null, the connection is closed. To choose before the handshake, see {@link Sni}.
     */
    public Initializer route(Function<TlsSession, @Nullable Initializer> choice) {
        Objects.requireNonNull(choice, "choice");
        return whenOpen(channel -> {
            Initializer chosen = choice.apply(TlsSession.of(channel.connection()));
            if (chosen == null) {
                channel.close(CloseReason.of(Kind.CLOSED, "the route chose no pipeline for it"));
            } else {
                channel.upgradeTo(chosen);
            }
        });
    }

    /**
     * For {@link ServerBootstrap#admission}: does the handshake on a boss loop, and hands the connection to a worker.
     * The server's pipeline then goes on top of TLS, and adds no stage for it.
     */
    public Initializer admission() {
        return whenOpen(Channel::admit);
    }

    /** Gives new connections other identities. Those that are open go on, and earlier sessions are not resumed. */
    public synchronized void replace(TlsIdentity... renewed) {
        if (engines.clientAuth() != ClientAuth.NONE && clients == null) {
            throw new IllegalStateException("the trust in clients came with an SSLContext, so replace that");
        }
        side = sideOf(checked(renewed), clients);
        identities = List.of(renewed);
    }

    /** As {@link #replace(TlsIdentity...)}, for the authorities of clients' certificates. */
    public synchronized void replace(Trust trust) {
        if (clients == null) {
            throw new IllegalStateException("this server was not built with a Trust in clients");
        }
        side = sideOf(identities, Objects.requireNonNull(trust, "trust"));
        clients = trust;
    }

    /** As {@link #replace(TlsIdentity...)}, with a context that has its own keys and trust. */
    public synchronized void replace(SSLContext context) {
        if (clients != null) {
            throw new IllegalStateException("a context would replace the Trust in clients too; give identities");
        }
        side = sideOf(context);
        identities = List.of();
    }

    private TlsStage.Accepting sideOf(List<TlsIdentity> own, @Nullable Trust trust) {
        PeerCheck peers = trust == null ? null : trust.inClients();
        return new TlsStage.Accepting(Sites.of(own, choices -> engines.open(choices, peers)));
    }

    private TlsStage.Accepting sideOf(SSLContext context) {
        return new TlsStage.Accepting(new Sites(Map.of(), engines.open(context, false)));
    }

    private Initializer whenOpen(Consumer<Channel<Payload>> action) {
        var handler = new ChannelHandler<Buffer, Payload>() {
            @Override
            public void onOpen(Channel<Payload> channel) {
                action.accept(channel);
            }

            @Override
            public void onRead(Channel<Payload> channel, Buffer unread) {}
        };
        return pipeline -> pipeline.add(stage()).handle(handler);
    }

    private static List<TlsIdentity> checked(TlsIdentity[] identities) {
        if (identities.length == 0) {
            throw new IllegalArgumentException("a server needs an identity");
        }
        return List.of(identities);
    }

    /** A server's settings. For one thread at a time. */
    public static final class Builder extends TlsSettings<Builder> {
        private final List<TlsIdentity> identities;
        private final @Nullable SSLContext context;
        private @Nullable Trust clients;
        private ClientAuth clientAuth = ClientAuth.NONE;

        private Builder(List<TlsIdentity> identities, @Nullable SSLContext context) {
            this.identities = identities;
            this.context = context;
        }

        /** Mutual TLS: a client must have a certificate from one of these authorities. */
        public Builder requireClientCertificate(Trust trust) {
            return askForCertificate(Objects.requireNonNull(trust, "trust"), true);
        }

        /** A client may have a certificate, which must then be from one of these authorities. */
        public Builder requestClientCertificate(Trust trust) {
            return askForCertificate(Objects.requireNonNull(trust, "trust"), false);
        }

        /** Mutual TLS, for a builder from an {@code SSLContext}, whose trust decides. */
        public Builder requireClientCertificate() {
            return askForCertificate(null, true);
        }

        /** A client may have a certificate, for a builder from an {@code SSLContext}, whose trust decides. */
        public Builder requestClientCertificate() {
            return askForCertificate(null, false);
        }

        /** Checks the settings. */
        public ServerTls build() {
            return new ServerTls(this);
        }

        private Builder askForCertificate(@Nullable Trust trust, boolean needed) {
            if ((trust == null) != (context != null)) {
                throw new IllegalStateException(
                        "the authorities for clients come from either a Trust or an SSLContext");
            }
            clients = trust;
            clientAuth = needed ? ClientAuth.REQUIRED : ClientAuth.REQUESTED;
            return this;
        }

        @Override
        Builder self() {
            return this;
        }
    }
}
