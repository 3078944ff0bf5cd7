package io.gyre.testkit;

import io.gyre.tls.TlsIdentity;
import io.gyre.tls.Trust;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/**
 * A throw-away certificate authority, for tests of TLS. Its certificates are valid from yesterday for thirty days. Any
 * thread may call it.
 */
public final class Authority {
    /** The types of key. */
    public enum KeyType {
        /** Every signature has one length, so a simulation's seed replays exactly. Browsers do not take it. */
        ED25519("Ed25519", 255, "Ed25519"),
        /** P-256. */
        EC("EC", 256, "SHA256withECDSA"),
        /** 2,048 bits. */
        RSA("RSA", 2048, "SHA256withRSA");

        private final String algorithm;
        private final int bits;
        private final String signature;

        KeyType(String algorithm, int bits, String signature) {
            this.algorithm = algorithm;
            this.bits = bits;
            this.signature = signature;
        }
    }

    private static final X500Name NAME = new X500Name("CN=Gyre test authority");

    private final KeyType type;
    private final KeyPair keys;
    private final X509Certificate certificate;

    /** Makes an authority whose keys are all Ed25519. */
    public Authority() {
        this(KeyType.ED25519);
    }

    /** Makes an authority whose keys are all of one type. */
    public Authority(KeyType type) {
        this.type = type;
        keys = newKeys(type);
        certificate = sign(type, keys, NAME, keys.getPublic(), List.of());
    }

    /** The authority's own certificate, for a key store or a {@link Trust} in several. */
    public X509Certificate certificate() {
        return certificate;
    }

    /** Trust in this authority alone. */
    public Trust trust() {
        return Trust.of(List.of(certificate));
    }

    /**
     * A new identity, for a server or a client, with the given DNS names or IP addresses. The first is its common name.
     */
    public TlsIdentity issue(String name, String... moreNames) {
        KeyPair pair = newKeys(type);
        var subject = new X500NameBuilder().addRDN(BCStyle.CN, name).build();
        List<String> names =
                Stream.concat(Stream.of(name), Stream.of(moreNames)).toList();
        return TlsIdentity.of(pair.getPrivate(), List.of(sign(type, keys, subject, pair.getPublic(), names)));
    }

    /** Writes the authority's certificate as PEM, for another program to trust, and returns the file. */
    public Path writeTrust(Path file) throws IOException {
        return write(file, List.of(certificate));
    }

    /** Writes an identity's certificates and key as PEM, and returns the file. */
    public static Path write(TlsIdentity identity, Path file) throws IOException {
        return write(
                file,
                Stream.concat(identity.chain().stream(), Stream.of(new JcaPKCS8Generator(identity.key(), null)))
                        .toList());
    }

    private static Path write(Path file, List<?> blocks) throws IOException {
        try (var pem = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            for (Object block : blocks) {
                pem.writeObject(block);
            }
        }
        return file;
    }

    private static KeyPair newKeys(KeyType type) {
        try {
            var generator = KeyPairGenerator.getInstance(type.algorithm);
            generator.initialize(type.bits);
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM cannot make " + type + " keys", e);
        }
    }

    /** Without names, it is the authority's own. */
    private static X509Certificate sign(
            KeyType type, KeyPair signer, X500Name subject, PublicKey key, List<String> names) {
        Instant from = Instant.now().minus(Duration.ofDays(1));
        var serial = BigInteger.valueOf(ThreadLocalRandom.current().nextLong(1L << 62, Long.MAX_VALUE));
        try {
            var extensions = new JcaX509ExtensionUtils();
            var builder = new JcaX509v3CertificateBuilder(
                            NAME, serial, Date.from(from), Date.from(from.plus(Duration.ofDays(30))), subject, key)
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(names.isEmpty()))
                    .addExtension(
                            Extension.keyUsage,
                            true,
                            new KeyUsage(names.isEmpty() ? KeyUsage.keyCertSign : KeyUsage.digitalSignature))
                    .addExtension(Extension.subjectKeyIdentifier, false, extensions.createSubjectKeyIdentifier(key))
                    // All authorities have one name, so only this tells a peer that trusts several which one signed.
                    .addExtension(
                            Extension.authorityKeyIdentifier,
                            false,
                            extensions.createAuthorityKeyIdentifier(signer.getPublic()));
            if (!names.isEmpty()) {
                GeneralName[] alternatives = names.stream()
                        .map(name -> new GeneralName(
                                IPAddress.isValid(name) ? GeneralName.iPAddress : GeneralName.dNSName, name))
                        .toArray(GeneralName[]::new);
                builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(alternatives));
            }
            return new JcaX509CertificateConverter()
                    .getCertificate(
                            builder.build(new JcaContentSignerBuilder(type.signature).build(signer.getPrivate())));
        } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
            throw new IllegalStateException("cannot make a certificate for " + names, e);
        }
    }
}
