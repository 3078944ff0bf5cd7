package io.gyre.tls;

import java.lang.System.Logger.Level;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.ProviderException;
import java.security.Security;
import java.security.interfaces.ECPrivateKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import javax.crypto.KeyAgreement;
import org.jspecify.annotations.Nullable;

/**
 * Lends Conscrypt's key exchange and ECDSA to the JDK's engine, if Conscrypt is there and has native access.
 *
 * <p>The engine finds its algorithms among the JVM's providers, so this has to be the first of them. But it offers them
 * only to a thread that is inside {@link #run}, and the rest of the program sees a provider with nothing in it.
 */
final class NativeCrypto extends Provider {
    private static final ScopedValue<Boolean> INSIDE = ScopedValue.newInstance();
    private static final @Nullable NativeCrypto INSTALLED = install();

    private final transient Provider conscrypt;
    private final transient Map<List<String>, Service> offers = new HashMap<>();

    @FunctionalInterface
    private interface Maker {
        Object make() throws NoSuchAlgorithmException;
    }

    private NativeCrypto(Provider conscrypt) {
        super("Gyre", "1", "Conscrypt's algorithms, for Gyre's TLS handshakes only");
        this.conscrypt = conscrypt;
        for (String digest : List.of("SHA256", "SHA384", "SHA512")) {
            String algorithm = digest + "withECDSA";
            offer("Signature", algorithm, () -> new Ecdsa(algorithm, conscrypt), NativeCrypto::isInMemory);
        }
        borrow("KeyPairGenerator", "EC");
        borrow("KeyAgreement", "ECDH");
        offer("KeyPairGenerator", "XDH", () -> new X25519.Generator(conscrypt), _ -> true);
        offer("KeyAgreement", "XDH", () -> new X25519.Agreement(conscrypt), X25519::isOwnKey);
    }

    static boolean isAvailable() {
        return INSTALLED != null;
    }

    /** Runs a step of a handshake. */
    static void run(Runnable step) {
        ScopedValue.where(INSIDE, true).run(step);
    }

    /** The same key, in a form that need not be parsed again for each signature. */
    static PrivateKey prepare(PrivateKey key) {
        if (INSTALLED == null || !(key instanceof ECPrivateKey plain) || !isInMemory(key)) {
            return key;
        }
        try {
            return new Ecdsa.PreparedKey(plain, (PrivateKey)
                    KeyFactory.getInstance("EC", INSTALLED.conscrypt).translateKey(key));
        } catch (GeneralSecurityException unknownCurve) {
            return key;
        }
    }

    @Override
    public @Nullable Service getService(String type, String algorithm) {
        return INSIDE.isBound() ? offers.get(List.of(type, algorithm)) : null;
    }

    /** A key without a format is in a token, whose own provider must use it. */
    private static boolean isInMemory(Key key) {
        return key.getFormat() != null;
    }

    private void borrow(String type, String algorithm) {
        Service service = conscrypt.getService(type, algorithm);
        offer(type, algorithm, () -> service.newInstance(null), NativeCrypto::isInMemory);
    }

    private void offer(String type, String algorithm, Maker maker, Predicate<Key> takes) {
        offers.put(
                List.of(type, algorithm),
                new Service(this, type, algorithm, getClass().getName(), null, null) {
                    @Override
                    public Object newInstance(@Nullable Object parameter) throws NoSuchAlgorithmException {
                        return maker.make();
                    }

                    @Override
                    public boolean supportsParameter(Object parameter) {
                        return parameter instanceof Key key && takes.test(key);
                    }
                });
    }

    private static @Nullable NativeCrypto install() {
        System.Logger logger = System.getLogger("io.gyre");
        String obstacle;
        try {
            Class<?> entry = Class.forName("org.conscrypt.Conscrypt", false, NativeCrypto.class.getClassLoader());
            Module module = entry.getModule();
            if (module.isNativeAccessEnabled()) {
                var provider = new NativeCrypto(
                        (Provider) entry.getMethod("newProvider").invoke(null));
                provider.register();
                logger.log(Level.INFO, "TLS handshakes use Conscrypt");
                return provider;
            }
            obstacle = "Conscrypt needs the JVM option --enable-native-access="
                    + (module.isNamed() ? module.getName() : "ALL-UNNAMED");
        } catch (ClassNotFoundException e) {
            obstacle = "with Conscrypt on the class path they are several times as fast";
        } catch (ReflectiveOperationException | GeneralSecurityException | RuntimeException | LinkageError e) {
            obstacle = "Conscrypt does not work here: " + Objects.requireNonNullElse(e.getCause(), e);
        }
        logger.log(Level.INFO, "TLS handshakes use the JDK alone (" + obstacle + ")");
        return null;
    }

    private void register() throws GeneralSecurityException {
        // Some builds of the JDK refuse key agreement from a provider that is not signed, and this throws there.
        ScopedValue.where(INSIDE, true).call(() -> KeyAgreement.getInstance("XDH", this));
        if (Security.insertProviderAt(this, 1) < 0) {
            throw new ProviderException("another copy of Gyre in this JVM has registered it");
        }
    }
}
