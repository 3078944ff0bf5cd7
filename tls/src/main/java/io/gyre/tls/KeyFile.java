package io.gyre.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.UnrecoverableKeyException;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;

/** The certificates and private keys in a file. Whatever is wrong is an {@link IOException} that names the file. */
record KeyFile(List<X509Certificate> certificates, List<PrivateKey> keys) {
    /** Passes over what is neither certificate nor key, such as DH parameters, which the library would refuse. */
    private static final class Parser extends PEMParser {
        Parser(String text) {
            super(new StringReader(text));
        }

        @Override
        public @Nullable PemObject readPemObject() throws IOException {
            PemObject block = super.readPemObject();
            while (block != null && !block.getType().matches(".*(CERTIFICATE|PRIVATE KEY)")) {
                block = super.readPemObject();
            }
            return block;
        }
    }

    /** Keys are left out unless they are wanted, so that a combined file needs no password to be trusted. */
    static KeyFile pem(Path file, boolean withKeys, char @Nullable [] password) throws IOException {
        return pem(file, read(file), withKeys, password);
    }

    /** {@code file} names where the bytes came from. */
    static KeyFile pem(Object file, byte[] bytes, boolean withKeys, char @Nullable [] password) throws IOException {
        // The parser skips a block that follows a byte order mark, indentation or another block on its line.
        String text =
                new String(bytes, UTF_8).replace("-----BEGIN ", "\n-----BEGIN ").replaceAll("(?m)^\\h+", "");
        var found = new KeyFile(new ArrayList<>(), new ArrayList<>());
        try (var parser = new Parser(text)) {
            for (Object block = parser.readObject(); block != null; block = parser.readObject()) {
                if (block instanceof X509CertificateHolder certificate) {
                    found.certificates.add(new JcaX509CertificateConverter().getCertificate(certificate));
                } else if (withKeys && keyIn(block, password) instanceof PrivateKeyInfo key) {
                    found.keys.add(new JcaPEMKeyConverter()
                            // A registered Bouncy Castle would make an "ECDSA" key, which TLS never asks for.
                            .setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC")
                            .getPrivateKey(key));
                }
            }
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            throw bad(
                    file,
                    e instanceof UnrecoverableKeyException ? e.getMessage() : "it is not valid PEM: " + e.getMessage(),
                    e);
        }
        return found;
    }

    static KeyFile pkcs12(Path file, char[] password) throws IOException {
        byte[] bytes = read(file);
        var found = new KeyFile(new ArrayList<>(), new ArrayList<>());
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(new ByteArrayInputStream(bytes), password);
            for (String alias : Collections.list(store.aliases())) {
                Certificate[] chain = store.getCertificateChain(alias);
                for (Certificate certificate :
                        chain != null ? chain : new Certificate[] {store.getCertificate(alias)}) {
                    if (certificate instanceof X509Certificate x509) {
                        found.certificates.add(x509);
                    }
                }
                if (store.getKey(alias, password) instanceof PrivateKey key) {
                    found.keys.add(key);
                }
            }
        } catch (IOException | GeneralSecurityException e) {
            boolean locked =
                    e instanceof UnrecoverableKeyException || e.getCause() instanceof UnrecoverableKeyException;
            throw bad(file, locked ? "the password is wrong" : "it is not valid PKCS#12: " + e.getMessage(), e);
        }
        return found;
    }

    static IOException bad(Object file, @Nullable String why, @Nullable Throwable cause) {
        return new IOException("cannot use " + file + ": " + why, cause);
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

    private static @Nullable Object keyIn(Object block, char @Nullable [] password) throws UnrecoverableKeyException {
        if (password == null
                && (block instanceof PEMEncryptedKeyPair || block instanceof PKCS8EncryptedPrivateKeyInfo)) {
            throw new UnrecoverableKeyException("the key is encrypted, and no password was given");
        }
        try {
            return switch (block) {
                case PEMKeyPair pair -> pair.getPrivateKeyInfo();
                case PEMEncryptedKeyPair pair ->
                    pair.decryptKeyPair(new BcPEMDecryptorProvider(password)).getPrivateKeyInfo();
                case PKCS8EncryptedPrivateKeyInfo key ->
                    key.decryptPrivateKeyInfo(new JcePKCSPBEInputDecryptorProviderBuilder()
                            .setProvider(new BouncyCastleProvider())
                            .build(password));
                default -> block;
            };
        } catch (IOException | PKCSException | RuntimeException e) {
            throw (UnrecoverableKeyException) new UnrecoverableKeyException("the password is wrong").initCause(e);
        }
    }
}
