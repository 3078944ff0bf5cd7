package io.gyre.tls;

import java.math.BigInteger;
import java.security.InvalidKeyException;
import java.security.InvalidParameterException;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.SignatureSpi;
import java.security.interfaces.ECPrivateKey;
import java.security.spec.ECParameterSpec;

/** Conscrypt's ECDSA, which signs with a key that was parsed once. */
final class Ecdsa extends SignatureSpi {
    private final Signature signature;

    /** One key in both forms. The engine asks for its curve many times, and Conscrypt's takes long to tell. */
    record PreparedKey(ECPrivateKey plain, PrivateKey parsed) implements ECPrivateKey {
        @Override
        public BigInteger getS() {
            return plain.getS();
        }

        @Override
        public ECParameterSpec getParams() {
            return plain.getParams();
        }

        @Override
        public String getAlgorithm() {
            return plain.getAlgorithm();
        }

        @Override
        public String getFormat() {
            return plain.getFormat();
        }

        @Override
        public byte[] getEncoded() {
            return plain.getEncoded();
        }

        @Override
        public String toString() {
            return "an EC private key";
        }
    }

    Ecdsa(String algorithm, Provider conscrypt) throws NoSuchAlgorithmException {
        signature = Signature.getInstance(algorithm, conscrypt);
    }

    @Override
    protected void engineInitSign(PrivateKey key) throws InvalidKeyException {
        signature.initSign(key instanceof PreparedKey prepared ? prepared.parsed : key);
    }

    @Override
    protected void engineInitVerify(PublicKey key) throws InvalidKeyException {
        signature.initVerify(key);
    }

    @Override
    protected void engineUpdate(byte value) throws SignatureException {
        signature.update(value);
    }

    @Override
    protected void engineUpdate(byte[] bytes, int offset, int length) throws SignatureException {
        signature.update(bytes, offset, length);
    }

    @Override
    protected byte[] engineSign() throws SignatureException {
        return signature.sign();
    }

    @Override
    protected boolean engineVerify(byte[] signed) throws SignatureException {
        return signature.verify(signed);
    }

    @Override
    @Deprecated
    protected void engineSetParameter(String name, Object value) {
        throw new InvalidParameterException("ECDSA has no parameters");
    }

    @Override
    @Deprecated
    protected Object engineGetParameter(String name) {
        throw new InvalidParameterException("ECDSA has no parameters");
    }
}
