package io.gyre.tls;

import io.gyre.channel.Attribute;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * The settings that {@link ServerTls} and {@link ClientTls} have in common. For one thread at a time.
 *
 * @param <B> the builder, so that calls can be chained
 */
public abstract sealed class TlsSettings<B> permits ClientTls.Builder, ServerTls.Builder {
    /**
     * The protocols that the stages above TLS speak, for ALPN to offer if {@link #applicationProtocols} named none. It is
     * taken when the handshake begins. A server that shares none of them with its client goes on without ALPN.
     */
    public static final Attribute<List<String>> DEFAULT_PROTOCOLS = Attribute.named("default application protocols");

    private static final List<String> VERSIONS = List.of("TLSv1.3", "TLSv1.2");

    private List<String> versions = VERSIONS;
    private List<String> cipherSuites = List.of();
    private List<String> applicationProtocols = List.of();
    private Duration handshakeTimeout = Duration.ofSeconds(10);
    private TlsEngine engine = TlsEngine.AUTO;

    TlsSettings() {}

    abstract B self();

    /**
     * The protocols for ALPN, the most preferred first. If both sides have some and share none, the handshake fails.
     */
    public final B applicationProtocols(String... protocols) {
        for (String protocol : protocols) {
            if (protocol.isEmpty() || protocol.length() > 255) {
                throw new IllegalArgumentException(
                        "an application protocol must have 1 to 255 bytes, not '" + protocol + "'");
            }
        }
        applicationProtocols = List.of(protocols);
        return self();
    }

    /** Which of {@code TLSv1.3} and {@code TLSv1.2} to speak. By default both. */
    public final B versions(String... names) {
        if (names.length == 0 || !VERSIONS.containsAll(List.of(names))) {
            throw new IllegalArgumentException("versions must be among " + VERSIONS + ", but are " + List.of(names));
        }
        versions = List.of(names);
        return self();
    }

    /** The cipher suites, the most preferred first. By default, those with ECDHE and AES-GCM or ChaCha20. */
    public final B cipherSuites(String... names) {
        if (names.length == 0) {
            throw new IllegalArgumentException("cipherSuites must not be empty");
        }
        cipherSuites = List.of(names);
        return self();
    }

    /**
     * A connection is aborted if its handshake has not ended this long after its stage opened. By default 10 seconds.
     */
    public final B handshakeTimeout(Duration timeout) {
        if (!timeout.isPositive()) {
            throw new IllegalArgumentException("handshakeTimeout must be positive, but is " + timeout);
        }
        handshakeTimeout = timeout;
        return self();
    }

    /** The engine. By default {@link TlsEngine#AUTO}. One that is named and cannot be used makes {@code build} throw. */
    public final B engine(TlsEngine choice) {
        engine = Objects.requireNonNull(choice, "choice");
        return self();
    }

    final Plan plan() {
        return new Plan(versions, cipherSuites, applicationProtocols, handshakeTimeout, engine);
    }
}
