package io.gyre.tls.spi;

import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an engine is to do.
 *
 * @param client whether it is a client's
 * @param versions those that it may speak
 * @param cipherSuites those that it may use, or none for the defaults
 * @param credentials what it may prove itself with. It takes the first that suits the peer
 * @param peers whom it believes, or null if that is not for Gyre to check
 * @param clientAuth whether a server asks for a certificate
 */
public record EngineSettings(
        boolean client,
        List<String> versions,
        List<String> cipherSuites,
        List<Credential> credentials,
        @Nullable PeerCheck peers,
        ClientAuth clientAuth) {

    /** A key, and its chain with its own certificate first. */
    public record Credential(PrivateKey key, List<X509Certificate> chain) {}

    /** Whether a client may or must have a certificate. */
    public enum ClientAuth {
        NONE,
        REQUESTED,
        REQUIRED
    }
}
