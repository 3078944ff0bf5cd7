package io.gyre.tls;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * The authorities whose certificates are believed. An immutable value. The factories read files, so call them off the
 * loops; whatever is wrong is an {@link IOException} that names the file and the cause.
 */
public final class Trust {
    private final List<TrustManager> managers;

    private Trust(@Nullable KeyStore anchors) throws GeneralSecurityException {
        var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(anchors);
        managers = List.of(factory.getTrustManagers());
    }

    /** Those that the JDK trusts. */
    public static Trust system() {
        try {
            return new Trust(null);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("the JDK's trust store cannot be read", e);
        }
    }

    /** Only the certificates in a PEM file: an authority's, or a peer's own if that is self-signed. */
    public static Trust pem(Path file) throws IOException {
        return read(file, KeyFile.pem(file, false, null), "it has no certificate");
    }

    /** As {@link #pem(Path)}, from a stream, which it reads to its end and leaves open. */
    public static Trust pem(InputStream certificates) throws IOException {
        String name = "the stream of certificates";
        return read(name, KeyFile.pem(name, certificates.readAllBytes(), false, null), "it has no certificate");
    }

    /** Only the certificates in a PKCS#12 file that are marked as trusted, as by keytool, or are in a key's chain. */
    public static Trust pkcs12(Path file, char[] password) throws IOException {
        return read(
                file,
                KeyFile.pkcs12(file, password),
                "it has no certificate that is marked as trusted; make it with keytool, or use PEM");
    }

    /** Only the given certificates. */
    public static Trust of(List<X509Certificate> certificates) {
        if (certificates.isEmpty()) {
            throw new IllegalArgumentException("there must be a certificate to trust");
        }
        try {
            KeyStore anchors = KeyStore.getInstance("PKCS12");
            anchors.load(null, null);
            for (X509Certificate certificate : certificates) {
                anchors.setCertificateEntry(Integer.toString(anchors.size()), certificate);
            }
            return new Trust(anchors);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException("the certificates cannot be trusted: " + e.getMessage(), e);
        }
    }

    /** For an {@code SSLContext} whose keys come from elsewhere. */
    public TrustManager[] managers() {
        return managers.toArray(TrustManager[]::new);
    }

    private static Trust read(Object file, KeyFile contents, String ifEmpty) throws IOException {
        if (contents.certificates().isEmpty()) {
            throw KeyFile.bad(file, ifEmpty, null);
        }
        return of(contents.certificates());
    }
}
