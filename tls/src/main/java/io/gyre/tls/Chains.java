package io.gyre.tls;

import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECKey;
import java.security.interfaces.RSAKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.bouncycastle.asn1.nist.NISTNamedCurves;
import org.jspecify.annotations.Nullable;

/** Finds a key's chain among certificates in any order, which may include renewals. */
final class Chains {
    /** One that is valid now comes first, and then the one that lasts longest. */
    static final Comparator<X509Certificate> BEST_FIRST = Comparator.comparing(
                    (X509Certificate certificate) -> !isCurrent(certificate))
            .thenComparing(X509Certificate::getNotAfter, Comparator.reverseOrder());

    private static final Set<String> ALGORITHMS = Set.of("RSA", "RSASSA-PSS", "EC", "EdDSA", "Ed25519", "Ed448");
    private static final int MIN_RSA_BITS = 1024;

    private Chains() {}

    static boolean isCurrent(X509Certificate certificate) {
        try {
            certificate.checkValidity();
            return true;
        } catch (CertificateException e) {
            return false;
        }
    }

    /** Empty if none is the key's. Each certificate is followed by its issuer's, as far as there is one. */
    static List<X509Certificate> of(PrivateKey key, List<X509Certificate> certificates)
            throws GeneralSecurityException {
        checkUsable(key);
        List<X509Certificate> all =
                certificates.stream().distinct().sorted(BEST_FIRST).toList();
        for (X509Certificate leaf : all) {
            if (arePair(key, leaf.getPublicKey())) {
                return inOrder(leaf, all);
            }
        }
        return List.of();
    }

    private static void checkUsable(PrivateKey key) throws InvalidKeyException {
        if (!ALGORITHMS.contains(key.getAlgorithm())) {
            throw new InvalidKeyException("TLS signs with RSA, EC or Ed25519");
        }
        if (key instanceof RSAKey rsa && rsa.getModulus().bitLength() < MIN_RSA_BITS) {
            throw new InvalidKeyException("it has only " + rsa.getModulus().bitLength() + " bits");
        }
        if (key instanceof ECKey ec && !isNistCurve(ec.getParams().getOrder())) {
            throw new InvalidKeyException("its curve is not P-256, P-384 or P-521");
        }
    }

    private static boolean isNistCurve(BigInteger order) {
        return Stream.of("P-256", "P-384", "P-521")
                .anyMatch(name -> NISTNamedCurves.getByNameLazy(name)
                        .getCurve()
                        .getOrder()
                        .equals(order));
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

    /** Any others come last, such as a cross-signed authority's. Those that have been renewed are left out. */
    private static List<X509Certificate> inOrder(X509Certificate leaf, List<X509Certificate> all) {
        List<X509Certificate> chain = new ArrayList<>();
        for (X509Certificate next = leaf; next != null; ) {
            chain.add(next);
            var issuer = next.getIssuerX500Principal();
            next = issuer.equals(next.getSubjectX500Principal()) && isSignedBy(next, next)
                    ? null
                    : issuerOf(
                            next,
                            all.stream()
                                    .filter(other -> !chain.contains(other)
                                            && other.getSubjectX500Principal().equals(issuer)));
        }
        Stream<X509Certificate> others =
                all.stream().filter(other -> chain.stream().noneMatch(link -> supersedes(link, other, link == leaf)));
        return Stream.concat(chain.stream(), others).distinct().toList();
    }

    private static @Nullable X509Certificate issuerOf(X509Certificate certificate, Stream<X509Certificate> named) {
        return named.filter(other -> isSignedBy(certificate, other)).findFirst().orElse(null);
    }

    private static boolean isSignedBy(X509Certificate certificate, X509Certificate signer) {
        try {
            certificate.verify(signer.getPublicKey());
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    private static boolean supersedes(X509Certificate link, X509Certificate other, boolean isLeaf) {
        return link.getSubjectX500Principal().equals(other.getSubjectX500Principal()) && (isLeaf || !isCurrent(other));
    }
}
