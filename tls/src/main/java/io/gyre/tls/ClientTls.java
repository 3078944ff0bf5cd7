package io.gyre.tls;

import io.gyre.channel.ByteStage;
import io.gyre.channel.Client;
import io.gyre.channel.Connection;
import java.net.IDN;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * A client's side of TLS: it makes a stage for each connection. The server's chain and name are always checked, and the
 * name is sent by SNI. Connections that share one resume their sessions. It is immutable, and any thread may call it.
 */
public final class ClientTls {
    private final Engines engines;

    private ClientTls(Engines engines) {
        this.engines = engines;
    }

    /** TLS with the default settings, for servers that the JDK trusts. */
    public static ClientTls system() {
        return trusting(Trust.system());
    }

    /** TLS with the default settings. */
    public static ClientTls trusting(Trust trust) {
        return builder(trust).build();
    }

    /** Starts on other settings. */
    public static Builder builder(Trust trust) {
        return new Builder(Objects.requireNonNull(trust, "trust"), null);
    }

    /** Starts on settings for a context that has its own trust and keys. */
    public static Builder builder(SSLContext context) {
        return new Builder(null, Objects.requireNonNull(context, "context"));
    }

    /**
     * A new stage, to be the first of a pipeline or of an upgrade. The server must have the name or address that was
     * given to {@code connect}. What is above the stage opens, and {@code connect} completes, when the handshake has
     * ended.
     */
    public ByteStage stage() {
        return new TlsStage(engines.plan, connection -> {
            if (!(connection.get(Client.TARGET) instanceof InetSocketAddress target)) {
                throw new IllegalStateException(connection + " was not made to a host; give stage the server's name");
            }
            return engine(target.getHostString(), connection);
        });
    }

    /** As {@link #stage()}, for a server that must have the given name or address. */
    public ByteStage stage(String serverName) {
        if (serverName.isBlank()) {
            throw new IllegalArgumentException("serverName must not be empty");
        }
        return new TlsStage(engines.plan, connection -> engine(serverName, connection));
    }

    private SSLEngine engine(String serverName, Connection connection) {
        String host = IDN.toASCII(serverName.replaceAll("^\\[|]$|\\.$", "")).toLowerCase(Locale.ROOT);
        SSLParameters parameters = engines.parameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        // By itself the JDK sends no name that lacks a dot. An address is never sent, nor a name unfit for SNI.
        if (!host.matches("[\\d.]+") && host.matches("[a-z\\d]([a-z\\d-]*[a-z\\d])?")) {
            parameters.setServerNames(List.of(new SNIHostName(host)));
        }
        int port = connection.remoteAddress() instanceof InetSocketAddress peer ? peer.getPort() : 0;
        return engines.client(host, port, parameters, connection);
    }

    /** A client's settings. For one thread at a time. */
    public static final class Builder extends TlsSettings<Builder> {
        private final @Nullable Trust trust;
        private final @Nullable SSLContext context;
        private List<TlsIdentity> identities = List.of();

        private Builder(@Nullable Trust trust, @Nullable SSLContext context) {
            this.trust = trust;
            this.context = context;
        }

        /** Mutual TLS: what to show a server that asks for a certificate. */
        public Builder identity(TlsIdentity identity) {
            if (context != null) {
                throw new IllegalStateException("an SSLContext has its own keys");
            }
            identities = List.of(identity);
            return this;
        }

        /** Checks the settings. */
        public ClientTls build() {
            return new ClientTls(
                    context != null ? new Engines(plan(), context) : new Engines(plan(), identities, trust));
        }

        @Override
        Builder self() {
            return this;
        }
    }
}
