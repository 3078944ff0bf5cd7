package io.gyre.tls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.gyre.tls.spi.PeerCheck;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.openssl.CertificateTrustBlock;

/**
 * The authorities whose certificates are believed. An immutable value. The factories read files, so call them off the
 * loops; whatever is wrong is an {@link IOException} that names the file and the cause.
 */
public final class Trust {
    private final List<X509Certificate> certificates;
    private final List<Map.Entry<X509Certificate, CertificateTrustBlock>> uses;

    private Trust(List<X509Certificate> certificates, List<Map.Entry<X509Certificate, CertificateTrustBlock>> uses) {
        this.certificates = certificates.stream().distinct().toList();
        this.uses = uses;
    }

    /** Those that the JDK trusts. */
    public static Trust system() {
        try {
            var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init((KeyStore) null);
            return new Trust(
                    List.of(((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()), List.of());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("the JDK's trust store cannot be read", e);
        }
    }

    /**
     * Only the certificates in a file of PEM, DER or PKCS#7: an authority's, or a peer's own if that is self-signed. A
     * {@code TRUSTED CERTIFICATE} block counts for the uses that it allows, and is distrusted for others.
     */
    public static Trust pem(Path file) throws IOException {
        return read(KeyFile.pem(file, false, null));
    }

    /** As {@link #pem(Path)}, from a stream, which it reads to its end and leaves open. */
    public static Trust pem(InputStream certificates) throws IOException {
        return read(KeyFile.pem("the stream of certificates", certificates.readAllBytes(), false, null));
    }

    /** As {@link #pem(Path)}, from text, such as an environment variable's. */
    public static Trust pemText(String certificates) throws IOException {
        return read(KeyFile.pem("the text of certificates", certificates.getBytes(UTF_8), false, null));
    }

    /** Only the certificates in a PKCS#12 or JKS file. */
    public static Trust pkcs12(Path file, char[] password) throws IOException {
        return read(KeyFile.pkcs12(file, false, password));
    }

    /** Only the given certificates. */
    public static Trust of(List<X509Certificate> certificates) {
        if (certificates.isEmpty()) {
            throw new IllegalArgumentException("there must be a certificate to trust");
        }
        return new Trust(List.copyOf(certificates), List.of());
    }

    /** These authorities and the other's, as in {@code Trust.system().and(Trust.pem(file))}. What either distrusts stays so. */
    public Trust and(Trust other) {
        return new Trust(
                Stream.concat(certificates.stream(), other.certificates.stream())
                        .toList(),
                Stream.concat(uses.stream(), other.uses.stream()).toList());
    }

    /** For a client's {@code SSLContext} whose keys come from elsewhere. */
    public TrustManager[] managersForServers() {
        return new TrustManager[] {inServers()};
    }

    /** For a server's {@code SSLContext} whose keys come from elsewhere. */
    public TrustManager[] managersForClients() {
        return new TrustManager[] {inClients()};
    }

    PeerCheck inServers() {
        return forPurpose(KeyPurposeId.id_kp_serverAuth);
    }

    PeerCheck inClients() {
        return forPurpose(KeyPurposeId.id_kp_clientAuth);
    }

    private PeerCheck forPurpose(KeyPurposeId purpose) {
        var wanted = Set.of(purpose.toOID(), KeyPurposeId.anyExtendedKeyUsage.toOID());
        return new PeerCheck(
                certificates,
                uses.stream()
                        .filter(entry -> forbids(entry.getValue(), wanted))
                        .map(entry -> entry.getKey().getPublicKey())
                        .collect(toUnmodifiableSet()));
    }

    /** As in OpenSSL, a list of trusted uses rejects all others. */
    private static boolean forbids(CertificateTrustBlock block, Set<?> wanted) {
        return !Collections.disjoint(block.getProhibitions(), wanted)
                || (!block.getUses().isEmpty() && Collections.disjoint(block.getUses(), wanted));
    }

    private static Trust read(KeyFile file) throws IOException {
        if (file.certificates.isEmpty()) {
            throw file.lacks("certificate");
        }
        return new Trust(file.certificates, List.copyOf(file.uses.entrySet()));
    }
}
