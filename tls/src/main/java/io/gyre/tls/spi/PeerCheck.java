package io.gyre.tls.spi;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether to believe a peer, for every engine: by its chain, which the JDK validates, and by a server's name.
 * Any thread may call it.
 */
public final class PeerCheck extends X509ExtendedTrustManager {
    /** The JDK's word for a key that signs the handshake, whatever its type. */
    private static final String SIGNING = "UNKNOWN";

    private final List<X509Certificate> anchors;
    private final Set<PublicKey> rejected;
    private final X509ExtendedTrustManager paths;

    /** Believes chains that lead to one of the anchors, and have none of the rejected keys. */
    public PeerCheck(List<X509Certificate> anchors, Set<PublicKey> rejected) {
        this.rejected = rejected;
        this.anchors = anchors.stream()
                .filter(anchor -> !rejected.contains(anchor.getPublicKey()))
                .toList();
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (int index = 0; index < this.anchors.size(); index++) {
                store.setCertificateEntry(Integer.toString(index), this.anchors.get(index));
            }
            var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            paths = (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException("the certificates cannot be trusted: " + e.getMessage(), e);
        }
    }

    /** The certificates that it trusts. */
    public List<X509Certificate> anchors() {
        return anchors;
    }

    /** For an engine that is not the JDK's: checks a server that must be {@code host}, or with null a client. */
    public void check(X509Certificate[] chain, @Nullable String host) throws CertificateException {
        if (host == null) {
            checkClientTrusted(chain, SIGNING);
        } else {
            checkServerTrusted(chain, SIGNING);
            HostNames.check(chain[0], host);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        pathsFor(chain).checkServerTrusted(chain, authType, engine);
        HostNames.check(chain[0], engine.getPeerHost());
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        pathsFor(chain).checkClientTrusted(chain, authType, engine);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        pathsFor(chain).checkServerTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        pathsFor(chain).checkClientTrusted(chain, authType);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        pathsFor(chain).checkServerTrusted(chain, authType, socket);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        pathsFor(chain).checkClientTrusted(chain, authType, socket);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return anchors.toArray(X509Certificate[]::new);
    }

    private X509ExtendedTrustManager pathsFor(X509Certificate[] chain) throws CertificateException {
        for (X509Certificate certificate : chain) {
            if (rejected.contains(certificate.getPublicKey())) {
                throw new CertificateException("the chain has a certificate that the trust rejects for this use");
            }
        }
        if (anchors.isEmpty()) {
            throw new CertificateException("no authority is trusted for this use");
        }
        return paths;
    }
}
