package io.gyre.tls;

import java.security.GeneralSecurityException;
import java.security.InvalidAlgorithmParameterException;
import java.security.InvalidKeyException;
import java.security.InvalidParameterException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyPairGeneratorSpi;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.ProviderException;
import java.security.SecureRandom;
import java.security.spec.AlgorithmParameterSpec;
import java.security.spec.NamedParameterSpec;
import java.security.spec.X509EncodedKeySpec;
import javax.crypto.KeyAgreement;
import javax.crypto.KeyAgreementSpi;
import javax.crypto.SecretKey;
import javax.crypto.ShortBufferException;
import org.jspecify.annotations.Nullable;

/** Conscrypt's X25519, with keys of the types that the JDK's engine expects. */
final class X25519 {
    private static final String NAME = "XDH";

    private X25519() {}

    static boolean isOwnKey(Key key) {
        return key instanceof PrivateKey && key.getClass().getName().startsWith("org.conscrypt.");
    }

    static final class Generator extends KeyPairGeneratorSpi {
        private final KeyPairGenerator generator;

        Generator(Provider conscrypt) throws NoSuchAlgorithmException {
            generator = KeyPairGenerator.getInstance(NAME, conscrypt);
        }

        /** What this refuses, such as X448, goes to the next provider. */
        @Override
        public void initialize(AlgorithmParameterSpec curve, SecureRandom random)
                throws InvalidAlgorithmParameterException {
            if (!(curve instanceof NamedParameterSpec named && named.getName().equalsIgnoreCase("X25519"))) {
                throw new InvalidAlgorithmParameterException("only X25519");
            }
        }

        @Override
        public void initialize(int bits, SecureRandom random) {
            throw new InvalidParameterException("only X25519, by name");
        }

        @Override
        public KeyPair generateKeyPair() {
            KeyPair pair = generator.generateKeyPair();
            try {
                var encoded = new X509EncodedKeySpec(pair.getPublic().getEncoded());
                return new KeyPair(KeyFactory.getInstance(NAME).generatePublic(encoded), pair.getPrivate());
            } catch (GeneralSecurityException e) {
                throw new ProviderException(e);
            }
        }
    }

    static final class Agreement extends KeyAgreementSpi {
        private final KeyAgreement agreement;
        private final KeyFactory keys;

        Agreement(Provider conscrypt) throws NoSuchAlgorithmException {
            agreement = KeyAgreement.getInstance(NAME, conscrypt);
            keys = KeyFactory.getInstance(NAME, conscrypt);
        }

        @Override
        protected void engineInit(Key key, SecureRandom random) throws InvalidKeyException {
            agreement.init(key, random);
        }

        @Override
        protected void engineInit(Key key, AlgorithmParameterSpec parameters, SecureRandom random)
                throws InvalidKeyException, InvalidAlgorithmParameterException {
            agreement.init(key, parameters, random);
        }

        @Override
        protected @Nullable Key engineDoPhase(Key key, boolean lastPhase) throws InvalidKeyException {
            return agreement.doPhase(keys.translateKey(key), lastPhase);
        }

        @Override
        protected byte[] engineGenerateSecret() {
            return agreement.generateSecret();
        }

        @Override
        protected int engineGenerateSecret(byte[] secret, int offset) throws ShortBufferException {
            return agreement.generateSecret(secret, offset);
        }

        @Override
        protected SecretKey engineGenerateSecret(String algorithm)
                throws NoSuchAlgorithmException, InvalidKeyException {
            return agreement.generateSecret(algorithm);
        }
    }
}
