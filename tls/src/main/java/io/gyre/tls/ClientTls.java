package io.gyre.tls;

import io.gyre.channel.ByteStage;
import io.gyre.channel.Client;
import io.gyre.channel.Connection;
import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.EngineSettings.ClientAuth;
import java.net.IDN;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A client's side of TLS: it makes a stage for each connection. The server's chain and name are always checked, and the
 * name is sent by SNI. Connections that share one resume their sessions. Any thread may call it.
 */
public final class ClientTls {
    /** The brackets of an IPv6 address, and the last dot of an absolute name. */
    private static final Pattern DECORATION = Pattern.compile("^\\[|]$|\\.$");

    private final Engines engines;
    private volatile EngineFactory factory;

    // Guarded by this. The trust is missing if it has a context.
    private List<TlsIdentity> identities;
    private @Nullable Trust trust;

    private ClientTls(Builder builder) {
        engines = new Engines(builder.plan(), true, ClientAuth.NONE);
        identities = builder.identities;
        trust = builder.trust;
        factory =
                builder.context != null ? engines.open(builder.context, builder.checksNames) : open(identities, trust);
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
        return stage(connection -> {
            if (!(connection.get(Client.TARGET) instanceof InetSocketAddress target)) {
                throw new IllegalStateException(connection + " was not made to a host; give stage the server's name");
            }
            return normalised(target.getHostString());
        });
    }

    /** As {@link #stage()}, for a server that must have the given name or address. */
    public ByteStage stage(String serverName) {
        if (serverName.isBlank()) {
            throw new IllegalArgumentException("serverName must not be empty");
        }
        return stage(_ -> normalised(serverName));
    }

    /** Has new connections believe other authorities. Those that are open go on, and earlier sessions are not resumed. */
    public synchronized void replace(Trust renewed) {
        factory = open(identities, Objects.requireNonNull(renewed, "renewed"));
        trust = renewed;
    }

    /** As {@link #replace(Trust)}, for what to show a server that asks for a certificate. */
    public synchronized void replace(TlsIdentity renewed) {
        factory = open(List.of(renewed), trust);
        identities = List.of(renewed);
    }

    private EngineFactory open(List<TlsIdentity> own, @Nullable Trust believed) {
        if (trust == null || believed == null) {
            throw new IllegalStateException("an SSLContext has its own keys and trust");
        }
        return engines.open(own, believed.inServers());
    }

    private ByteStage stage(Function<Connection, String> host) {
        return new TlsStage(engines.plan(), new TlsStage.Connecting(factory, host));
    }

    private static String normalised(String serverName) {
        return IDN.toASCII(DECORATION.matcher(serverName).replaceAll("")).toLowerCase(Locale.ROOT);
    }

    /** A client's settings. For one thread at a time. */
    public static final class Builder extends TlsSettings<Builder> {
        private final @Nullable Trust trust;
        private final @Nullable SSLContext context;
        private List<TlsIdentity> identities = List.of();
        private boolean checksNames = true;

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

        /**
         * For a builder from an {@code SSLContext}: its {@code X509ExtendedTrustManager} alone decides whether a
         * certificate is the server's, as it must for identities that are not host names, such as SPIFFE's.
         */
        public Builder leaveNamesToContext() {
            if (context == null) {
                throw new IllegalStateException("this builder has no SSLContext");
            }
            checksNames = false;
            return this;
        }

        /** Checks the settings. */
        public ClientTls build() {
            return new ClientTls(this);
        }

        @Override
        Builder self() {
            return this;
        }
    }
}
