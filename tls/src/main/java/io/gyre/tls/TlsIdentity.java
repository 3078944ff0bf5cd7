package io.gyre.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.tls.spi.HostNames;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A private key and its chain of certificates: what a server or a client proves itself with. The key may be RSA, EC or
 * Ed25519. An immutable value. The factories read files, so call them off the loops; whatever is wrong is an
 * {@link IOException} that names the file and the cause.
 */
public final class TlsIdentity {
    private final PrivateKey key;
    private final List<X509Certificate> chain;
    private final Set<String> names;

    private TlsIdentity(PrivateKey key, List<X509Certificate> chain) throws CertificateParsingException {
        this.key = key;
        this.chain = chain;
        names = Set.copyOf(HostNames.of(chain.getFirst()));
    }

    /** From one PEM file that has both the certificates and the key. */
    public static TlsIdentity pem(Path file) throws IOException {
        return pem(file, file);
    }

    /** From files of PEM or DER, which may be the same one. The key may be PKCS#8, PKCS#1 or SEC1. */
    public static TlsIdentity pem(Path certificates, Path key) throws IOException {
        return pem(certificates, key, null);
    }

    /** As {@link #pem(Path, Path)}, with the password for the key if that is encrypted. */
    public static TlsIdentity pem(Path certificates, Path key, char @Nullable [] password) throws IOException {
        return certificates.equals(key)
                ? read(KeyFile.pem(key, true, password))
                : read(KeyFile.pem(certificates, false, null), KeyFile.pem(key, true, password));
    }

    /** As {@link #pem(Path, Path, char[])}, from streams, which it reads to their ends and leaves open. */
    public static TlsIdentity pem(InputStream certificates, InputStream key, char @Nullable [] password)
            throws IOException {
        return read(
                KeyFile.pem("the stream of certificates", certificates.readAllBytes(), false, null),
                KeyFile.pem("the key's stream", key.readAllBytes(), true, password));
    }

    /** As {@link #pem(Path, Path)}, from text, such as an environment variable's. */
    public static TlsIdentity pemText(String certificates, String key) throws IOException {
        return pemText(certificates, key, null);
    }

    /** As {@link #pemText(String, String)}, with the password for the key if that is encrypted. */
    public static TlsIdentity pemText(String certificates, String key, char @Nullable [] password) throws IOException {
        return read(
                KeyFile.pem("the text of certificates", certificates.getBytes(UTF_8), false, null),
                KeyFile.pem("the key's text", key.getBytes(UTF_8), true, password));
    }

    /** From a PKCS#12 or JKS file with one key. */
    public static TlsIdentity pkcs12(Path file, char[] password) throws IOException {
        return read(KeyFile.pkcs12(file, true, password));
    }

    /**
     * From a key and certificates in any order. Of several for the key, it takes the valid one that lasts longest. It logs
     * a warning if one in the chain is not valid now.
     *
     * @throws IllegalArgumentException if none of them is for the key, or no handshake can use the key
     */
    public static TlsIdentity of(PrivateKey key, List<X509Certificate> certificates) {
        return choose(List.of(key), certificates, "");
    }

    /** The private key. */
    public PrivateKey key() {
        return key;
    }

    /** The certificates, the key's own first. */
    public List<X509Certificate> chain() {
        return chain;
    }

    /** Names the certificate, and nothing of the key. */
    @Override
    public String toString() {
        return chain.getFirst().getSubjectX500Principal() + " " + new TreeSet<>(names);
    }

    /** Its DNS names, in lower case. */
    Set<String> names() {
        return names;
    }

    private static TlsIdentity read(KeyFile file) throws IOException {
        return read(file, file);
    }

    private static TlsIdentity read(KeyFile chain, KeyFile key) throws IOException {
        if (chain.certificates.isEmpty()) {
            throw chain.lacks("certificate, which in PEM begins with -----BEGIN CERTIFICATE-----");
        }
        if (key.keys.isEmpty()) {
            throw key.lacks("private key");
        }
        try {
            return choose(key.keys, chain.certificates, chain == key ? "" : " in " + chain.name);
        } catch (IllegalArgumentException e) {
            throw KeyFile.bad(key.name, e.getMessage(), e);
        }
    }

    /** There may be several keys if a renewal has come with a new one. */
    private static TlsIdentity choose(Collection<PrivateKey> keys, List<X509Certificate> certificates, String where) {
        List<TlsIdentity> found = new ArrayList<>();
        for (PrivateKey key : keys) {
            try {
                List<X509Certificate> chain = Chains.of(key, certificates);
                if (!chain.isEmpty()) {
                    found.add(new TlsIdentity(key, chain));
                }
            } catch (GeneralSecurityException e) {
                throw new IllegalArgumentException(
                        "the " + key.getAlgorithm() + " key cannot be used: " + e.getMessage(), e);
            }
        }
        TlsIdentity best = found.stream()
                .min(Comparator.comparing(identity -> identity.chain.getFirst(), Chains.BEST_FIRST))
                .orElseThrow(() -> new IllegalArgumentException("the key does not match the certificate" + where));
        if (!found.stream().allMatch(best::replaces)) {
            throw new IllegalArgumentException("it must have one private key, but has keys for " + found);
        }
        best.chain.stream()
                .filter(certificate -> !Chains.isCurrent(certificate))
                .forEach(certificate -> Engines.LOGGER.log(
                        Level.WARNING,
                        "The certificate " + certificate.getSubjectX500Principal()
                                + " has expired or is not yet valid: it is for "
                                + certificate.getNotBefore().toInstant() + " to "
                                + certificate.getNotAfter().toInstant()));
        return best;
    }

    private boolean replaces(TlsIdentity other) {
        return other == this
                || !Chains.isCurrent(other.chain.getFirst())
                || (toString().equals(other.toString()) && key.getAlgorithm().equals(other.key.getAlgorithm()));
    }
}
