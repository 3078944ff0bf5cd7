package io.gyre.tls;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A private key and its chain of certificates: what a server or a client proves itself with. The key may be RSA, EC or
 * Ed25519. An immutable value. The factories read files, so call them off the loops; whatever is wrong is an
 * {@link IOException} that names the file and the cause.
 */
public final class TlsIdentity {
    private static final int DNS_NAME = 2;

    private final PrivateKey key;
    private final List<X509Certificate> chain;
    private final Set<String> names;

    private TlsIdentity(PrivateKey key, List<X509Certificate> chain) throws CertificateParsingException {
        this.key = key;
        this.chain = chain;
        names = Objects.requireNonNullElse(chain.getFirst().getSubjectAlternativeNames(), List.<List<?>>of()).stream()
                .filter(name -> name.getFirst().equals(DNS_NAME))
                .map(name -> name.get(1).toString().toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
    }

    /** From one PEM file that has both the certificates and the key. */
    public static TlsIdentity pem(Path file) throws IOException {
        return pem(file, file);
    }

    /** From PEM files, which may be the same one. The key may be PKCS#8, PKCS#1 or SEC1. */
    public static TlsIdentity pem(Path certificates, Path key) throws IOException {
        return pem(certificates, key, null);
    }

    /** As {@link #pem(Path, Path)}, with the password for the key if that is encrypted. */
    public static TlsIdentity pem(Path certificates, Path key, char @Nullable [] password) throws IOException {
        return read(certificates, KeyFile.pem(certificates, false, null), key, KeyFile.pem(key, true, password));
    }

    /** As {@link #pem(Path, Path, char[])}, from streams, which it reads to their ends and leaves open. */
    public static TlsIdentity pem(InputStream certificates, InputStream key, char @Nullable [] password)
            throws IOException {
        String chainName = "the stream of certificates";
        String keyName = "the key's stream";
        return read(
                chainName,
                KeyFile.pem(chainName, certificates.readAllBytes(), false, null),
                keyName,
                KeyFile.pem(keyName, key.readAllBytes(), true, password));
    }

    /** From a PKCS#12 file with one key. */
    public static TlsIdentity pkcs12(Path file, char[] password) throws IOException {
        KeyFile contents = KeyFile.pkcs12(file, password);
        return read(file, contents, file, contents);
    }

    /**
     * From a key and certificates in any order.
     *
     * @throws IllegalArgumentException if none of them is for the key
     */
    public static TlsIdentity of(PrivateKey key, List<X509Certificate> certificates) {
        try {
            List<X509Certificate> rest = new ArrayList<>(new LinkedHashSet<>(certificates));
            for (X509Certificate leaf : rest) {
                if (arePair(key, leaf.getPublicKey())) {
                    return new TlsIdentity(key, inOrder(leaf, rest));
                }
            }
        } catch (GeneralSecurityException e) {
            throw new IllegalArgumentException(
                    "the " + key.getAlgorithm() + " key cannot be used: " + e.getMessage(), e);
        }
        throw new IllegalArgumentException("the key does not match the certificate");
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

    private static TlsIdentity read(Object chainFile, KeyFile chain, Object keyFile, KeyFile key) throws IOException {
        if (chain.certificates().isEmpty()) {
            throw KeyFile.bad(
                    chainFile, "it has no certificate; in PEM, one begins with -----BEGIN CERTIFICATE-----", null);
        }
        if (key.keys().size() != 1) {
            throw KeyFile.bad(
                    keyFile,
                    "it must have one private key, but has " + key.keys().size(),
                    null);
        }
        try {
            return of(key.keys().getFirst(), chain.certificates());
        } catch (IllegalArgumentException e) {
            throw KeyFile.bad(keyFile, e.getMessage() + (chainFile.equals(keyFile) ? "" : " in " + chainFile), e);
        }
    }

    private static boolean arePair(PrivateKey key, PublicKey candidate) throws GeneralSecurityException {
        if (!key.getAlgorithm().equals(candidate.getAlgorithm())) {
            return false;
        }
        if (key instanceof RSAKey own && candidate instanceof RSAKey theirs) {
            return own.getModulus().equals(theirs.getModulus());
        }
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "EC" -> "SHA256withECDSA";
                    case "RSA" -> "SHA256withRSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        byte[] signed = signature.sign();
        try {
            Signature check = Signature.getInstance(signature.getAlgorithm());
            check.initVerify(candidate);
            return check.verify(signed);
        } catch (SignatureException | InvalidKeyException otherCurve) {
            return false;
        }
    }

    /** Each certificate is followed by its issuer's, as far as there is one. Any others come last. */
    private static List<X509Certificate> inOrder(X509Certificate leaf, List<X509Certificate> all) {
        List<X509Certificate> chain = new ArrayList<>();
        for (X509Certificate next = leaf; next != null; ) {
            chain.add(next);
            var issuer = next.getIssuerX500Principal();
            next = all.stream()
                    .filter(other -> !chain.contains(other)
                            && other.getSubjectX500Principal().equals(issuer))
                    .findFirst()
                    .orElse(null);
        }
        return Stream.concat(chain.stream(), all.stream()).distinct().toList();
    }
}
