package io.gyre.tls;

import io.gyre.channel.Attribute;
import io.gyre.channel.Connection;
import io.gyre.tls.spi.Engine;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * What a connection's TLS handshake agreed on. It is set before the handler's {@code onOpen}. Any thread may call it.
 */
public final class TlsSession {
    /** A connection's session. */
    public static final Attribute<TlsSession> ATTRIBUTE = Attribute.named("TLS session");

    private final SSLSession session;
    private final @Nullable String applicationProtocol;
    private final String serverName;
    private final TlsEngine engine;

    TlsSession(Engine source, String serverName) {
        this.serverName = serverName;
        session = source.session();
        applicationProtocol = source.applicationProtocol();
        engine = source instanceof JdkEngine ? TlsEngine.JDK : TlsEngine.BORINGSSL;
    }

    /**
     * A connection's session.
     *
     * @throws IllegalStateException if it has not completed a handshake
     */
    public static TlsSession of(Connection connection) {
        TlsSession session = connection.get(ATTRIBUTE);
        if (session == null) {
            throw new IllegalStateException(connection + " has not completed a TLS handshake");
        }
        return session;
    }

    /** {@code TLSv1.3} or {@code TLSv1.2}. */
    public String version() {
        return session.getProtocol();
    }

    /** The cipher suite's standard name. */
    public String cipherSuite() {
        return session.getCipherSuite();
    }

    /** The protocol chosen by ALPN, or null if either side offered none. */
    public @Nullable String applicationProtocol() {
        return applicationProtocol;
    }

    /** The name that the client asked for by SNI, in lower case, or null. The client chose it, so it may be any. */
    public @Nullable String serverName() {
        return serverName.isEmpty() ? null : serverName;
    }

    /** The engine that the connection runs on. */
    public TlsEngine engine() {
        return engine;
    }

    /**
     * The certificates that the peer sent, if any. The first is its own, and verified. The rest prove nothing: it may
     * add any.
     */
    public List<X509Certificate> peerCertificates() {
        try {
            return Stream.of(session.getPeerCertificates())
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (SSLPeerUnverifiedException none) {
            return List.of();
        }
    }

    /** The JDK's view of it, for anything else. */
    public SSLSession sslSession() {
        return session;
    }

    @Override
    public String toString() {
        return version() + " with " + cipherSuite();
    }
}
