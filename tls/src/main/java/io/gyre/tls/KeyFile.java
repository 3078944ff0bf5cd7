package io.gyre.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.pkcs.ContentInfo;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.CertificateTrustBlock;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.InputDecryptorProvider;
import org.bouncycastle.pkcs.PKCS12PfxPdu;
import org.bouncycastle.pkcs.PKCS12SafeBag;
import org.bouncycastle.pkcs.PKCS12SafeBagFactory;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCS12MacCalculatorBuilderProvider;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;

/** The certificates and private keys in a file. Whatever is wrong is an {@link IOException} that names the file. */
final class KeyFile {
    private static final int JKS_MAGIC = 0xfeedfeed;

    final List<X509Certificate> certificates = new ArrayList<>();
    final SequencedSet<PrivateKey> keys = new LinkedHashSet<>();

    /** What OpenSSL's {@code TRUSTED CERTIFICATE} blocks say their certificates may be used for. */
    final Map<X509Certificate, CertificateTrustBlock> uses = new HashMap<>();

    /** Where the bytes came from. */
    final String name;

    private final SequencedSet<String> otherBlocks = new LinkedHashSet<>();

    /** Keys are left out unless they are wanted, so that a combined file needs no password to be trusted. */
    private final boolean withKeys;

    private char @Nullable [] password;

    private KeyFile(Object name, boolean withKeys, char @Nullable [] password) {
        this.name = name.toString();
        this.withKeys = withKeys;
        this.password = password;
    }

    static KeyFile pem(Path file, boolean withKeys, char @Nullable [] password) throws IOException {
        return pem(file, read(file), withKeys, password);
    }

    static KeyFile pem(Object name, byte[] bytes, boolean withKeys, char @Nullable [] password) throws IOException {
        var found = new KeyFile(name, withKeys, password);
        try {
            for (PemObject block : Pem.blocks(bytes)) {
                found.addBlock(block);
            }
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            throw found.unreadable("PEM or DER", e);
        }
        if (!found.otherBlocks.isEmpty()) {
            Engines.LOGGER.log(Level.INFO, "TLS makes no use of " + found.otherBlocks + " in " + name);
        }
        return found;
    }

    static KeyFile pkcs12(Path file, boolean withKeys, char[] password) throws IOException {
        byte[] bytes = read(file);
        var found = new KeyFile(file, withKeys, password);
        try {
            if (bytes.length > Integer.BYTES && ByteBuffer.wrap(bytes).getInt() == JKS_MAGIC) {
                found.addJks(bytes);
            } else if (new String(bytes, ISO_8859_1).contains(Pem.BEGIN)) {
                throw new IOException("it is PEM, which the method pem reads");
            } else {
                found.addBags(new PKCS12PfxPdu(bytes), password);
            }
        } catch (IOException | GeneralSecurityException | PKCSException | RuntimeException e) {
            throw found.unreadable("PKCS#12", e);
        }
        return found;
    }

    /** The error for a file without what is wanted of it. */
    IOException lacks(String what) {
        return bad(name, "it has no " + what + (otherBlocks.isEmpty() ? "" : ", but " + otherBlocks), null);
    }

    static IOException bad(Object file, @Nullable String why, @Nullable Throwable cause) {
        return new IOException("cannot use " + file + ": " + why, cause);
    }

    private IOException unreadable(String format, Exception e) {
        Throwable locked = e instanceof UnrecoverableKeyException ? e : e.getCause();
        return locked instanceof UnrecoverableKeyException
                ? bad(
                        name,
                        password == null ? "the key is encrypted, and no password was given" : "the password is wrong",
                        e)
                : bad(name, "it is not valid " + format + ": " + e.getMessage(), e);
    }

    private void addBlock(PemObject block) throws IOException, GeneralSecurityException {
        switch (block.getType()) {
            case "CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE" -> add(Pem.parse(block));
            case "PKCS7", "CMS", "PKCS #7 SIGNED DATA" ->
                CertificateFactory.getInstance("X.509")
                        .generateCertificates(new ByteArrayInputStream(block.getContent()))
                        .forEach(certificate -> certificates.add((X509Certificate) certificate));
            case "PRIVATE KEY", "ENCRYPTED PRIVATE KEY", "RSA PRIVATE KEY", "EC PRIVATE KEY", "DSA PRIVATE KEY" -> {
                if (withKeys) {
                    add(Pem.parse(block));
                }
            }
            // The key that follows has them too.
            case "EC PARAMETERS" -> {}
            default -> otherBlocks.add(block.getType().replaceAll("[^ -~]", "?"));
        }
    }

    /** The JDK's reader would drop certificates that lack its own mark of trust, and refuse some passwords. */
    private void addBags(PKCS12PfxPdu file, char[] given) throws IOException, GeneralSecurityException, PKCSException {
        var macs = new JcePKCS12MacCalculatorBuilderProvider().setProvider(new BouncyCastleProvider());
        if (file.hasMac() && !file.isMacValid(macs, given)) {
            // Most programs encode the empty password with its terminator.
            password = new char[1];
            if (given.length > 0 || !file.isMacValid(macs, password)) {
                throw new UnrecoverableKeyException();
            }
        }
        for (ContentInfo part : file.getContentInfos()) {
            var bags = part.getContentType().equals(PKCSObjectIdentifiers.encryptedData)
                    ? new PKCS12SafeBagFactory(part, decryptors())
                    : new PKCS12SafeBagFactory(part);
            for (PKCS12SafeBag bag : bags.getSafeBags()) {
                if (withKeys || bag.getType().equals(PKCSObjectIdentifiers.certBag)) {
                    add(bag.getBagValue());
                }
            }
        }
    }

    private void addJks(byte[] bytes) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(new ByteArrayInputStream(bytes), password);
        for (String alias : Collections.list(store.aliases())) {
            Certificate[] chain = store.getCertificateChain(alias);
            for (Certificate certificate : chain != null ? chain : new Certificate[] {store.getCertificate(alias)}) {
                certificates.add((X509Certificate) certificate);
            }
            if (withKeys && store.getKey(alias, password) instanceof PrivateKey key) {
                keys.add(key);
            }
        }
    }

    private void add(Object entry) throws IOException, GeneralSecurityException {
        switch (entry) {
            case X509CertificateHolder certificate ->
                certificates.add(new JcaX509CertificateConverter().getCertificate(certificate));
            case X509TrustedCertificateBlock block -> {
                add(block.getCertificateHolder());
                if (block.getTrustBlock() != null) {
                    uses.put(certificates.getLast(), block.getTrustBlock());
                }
            }
            case PEMKeyPair pair -> add(pair.getPrivateKeyInfo());
            case PrivateKeyInfo key
            when key.getPrivateKeyAlgorithm().getAlgorithm().equals(X9ObjectIdentifiers.id_ecPublicKey)
                    && key.getPrivateKeyAlgorithm().getParameters() instanceof ASN1Sequence ->
                throw new IOException("its key has a curve's parameters, and TLS needs the curve's name");
            case PrivateKeyInfo key ->
                keys.add(new JcaPEMKeyConverter()
                        // A registered Bouncy Castle would make an "ECDSA" key, which TLS never asks for.
                        .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
                        .getPrivateKey(key));
            case PEMEncryptedKeyPair _, PKCS8EncryptedPrivateKeyInfo _ -> add(decrypt(entry));
            default -> otherBlocks.add("a secret or a revocation list");
        }
    }

    private Object decrypt(Object key) throws UnrecoverableKeyException {
        if (password == null) {
            throw new UnrecoverableKeyException();
        }
        try {
            if (key instanceof PKCS8EncryptedPrivateKeyInfo pkcs8) {
                // The library refuses an empty password. To an HMAC, a zero byte is the same.
                password = password.length == 0 ? new char[1] : password;
                return pkcs8.decryptPrivateKeyInfo(decryptors());
            }
            // Here the library takes each char for a byte, and OpenSSL had the password in UTF-8.
            char[] bytes =
                    ISO_8859_1.decode(UTF_8.encode(CharBuffer.wrap(password))).array();
            return ((PEMEncryptedKeyPair) key).decryptKeyPair(new BcPEMDecryptorProvider(bytes));
        } catch (IOException | PKCSException | RuntimeException e) {
            throw (UnrecoverableKeyException) new UnrecoverableKeyException().initCause(e);
        }
    }

    private InputDecryptorProvider decryptors() {
        return new JcePKCSPBEInputDecryptorProviderBuilder()
                .setProvider(new BouncyCastleProvider())
                .build(password);
    }

    private static byte[] read(Path file) throws IOException {
        try {
            return Files.readAllBytes(file);
        } catch (NoSuchFileException e) {
            throw bad(file, "there is no such file", e);
        } catch (AccessDeniedException e) {
            throw bad(file, "there is no permission to read it", e);
        } catch (IOException e) {
            throw bad(file, e.getMessage(), e);
        }
    }
}
