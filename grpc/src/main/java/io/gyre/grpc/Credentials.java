package io.gyre.grpc;

import io.grpc.CallCredentials;
import io.grpc.ChannelCredentials;
import io.grpc.ChoiceChannelCredentials;
import io.grpc.ChoiceServerCredentials;
import io.grpc.CompositeCallCredentials;
import io.grpc.CompositeChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.Trust;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** Turns grpc-java's credentials into Gyre's TLS settings. Null stands for cleartext. */
final class Credentials {
    private Credentials() {}

    /** @throws IllegalArgumentException if they are of another kind, or cannot be read */
    static @Nullable ServerTls of(ServerCredentials credentials) {
        return switch (credentials) {
            case InsecureServerCredentials _ -> null;
            case ChoiceServerCredentials choice -> firstUsable(choice.getCredentialsList(), Credentials::of);
            case TlsServerCredentials tls -> {
                understand(tls.incomprehensible(
                        EnumSet.of(TlsServerCredentials.Feature.MTLS, TlsServerCredentials.Feature.CUSTOM_MANAGERS)));
                yield reading(() -> serverTls(tls));
            }
            default -> throw unsupported(credentials);
        };
    }

    /** @throws IllegalArgumentException if they are of another kind, or cannot be read */
    static @Nullable ClientTls of(ChannelCredentials credentials) {
        return switch (credentials) {
            case InsecureChannelCredentials _ -> null;
            case CompositeChannelCredentials both -> of(both.getChannelCredentials());
            case ChoiceChannelCredentials choice -> of(chosen(choice));
            case TlsChannelCredentials tls -> {
                understand(tls.incomprehensible(
                        EnumSet.of(TlsChannelCredentials.Feature.MTLS, TlsChannelCredentials.Feature.CUSTOM_MANAGERS)));
                yield reading(() -> clientTls(tls));
            }
            default -> throw unsupported(credentials);
        };
    }

    /** What goes with each call. */
    static @Nullable CallCredentials forCalls(ChannelCredentials credentials) {
        if (credentials instanceof CompositeChannelCredentials both) {
            CallCredentials inner = forCalls(both.getChannelCredentials());
            return inner == null
                    ? both.getCallCredentials()
                    : new CompositeCallCredentials(inner, both.getCallCredentials());
        }
        return credentials instanceof ChoiceChannelCredentials choice ? forCalls(chosen(choice)) : null;
    }

    private static ChannelCredentials chosen(ChoiceChannelCredentials choice) {
        return firstUsable(choice.getCredentialsList(), one -> {
            var _ = of(one);
            return one;
        });
    }

    private static <C, T extends @Nullable Object> T firstUsable(List<C> choices, Function<C, T> use) {
        for (C choice : choices.subList(0, choices.size() - 1)) {
            try {
                return use.apply(choice);
            } catch (IllegalArgumentException unusable) {
                // The next may do.
            }
        }
        return use.apply(choices.getLast());
    }

    private static ServerTls serverTls(TlsServerCredentials tls) throws IOException, GeneralSecurityException {
        TlsIdentity identity = identity(tls.getCertificateChain(), tls.getPrivateKey(), tls.getPrivateKeyPassword());
        boolean asks = tls.getClientAuth() != TlsServerCredentials.ClientAuth.NONE;
        boolean requires = tls.getClientAuth() == TlsServerCredentials.ClientAuth.REQUIRE;
        if (identity != null && tls.getTrustManagers() == null) {
            ServerTls.Builder builder = ServerTls.builder(identity);
            return (requires
                            ? builder.requireClientCertificate(trust(tls.getRootCertificates()))
                            : asks ? builder.requestClientCertificate(trust(tls.getRootCertificates())) : builder)
                    .build();
        }
        ServerTls.Builder builder = ServerTls.builder(context(
                identity,
                tls.getKeyManagers(),
                tls.getTrustManagers() != null
                        ? tls.getTrustManagers()
                        : List.of(trust(tls.getRootCertificates()).managersForClients())));
        return (requires ? builder.requireClientCertificate() : asks ? builder.requestClientCertificate() : builder)
                .build();
    }

    private static ClientTls clientTls(TlsChannelCredentials tls) throws IOException, GeneralSecurityException {
        TlsIdentity identity = identity(tls.getCertificateChain(), tls.getPrivateKey(), tls.getPrivateKeyPassword());
        if (tls.getKeyManagers() != null || tls.getTrustManagers() != null) {
            List<TrustManager> trusted = tls.getTrustManagers() != null
                    ? tls.getTrustManagers()
                    : List.of(trust(tls.getRootCertificates()).managersForServers());
            // Under grpc-java, a trust manager decides about names too.
            return ClientTls.builder(context(identity, tls.getKeyManagers(), trusted))
                    .leaveNamesToContext()
                    .build();
        }
        ClientTls.Builder builder = ClientTls.builder(trust(tls.getRootCertificates()));
        return (identity == null ? builder : builder.identity(identity)).build();
    }

    private static @Nullable TlsIdentity identity(
            byte @Nullable [] chain, byte @Nullable [] key, @Nullable String password) throws IOException {
        return chain == null || key == null
                ? null
                : TlsIdentity.pem(
                        new ByteArrayInputStream(chain),
                        new ByteArrayInputStream(key),
                        password == null ? null : password.toCharArray());
    }

    private static Trust trust(byte @Nullable [] roots) throws IOException {
        return roots == null ? Trust.system() : Trust.pem(new ByteArrayInputStream(roots));
    }

    private static SSLContext context(
            @Nullable TlsIdentity identity, @Nullable List<KeyManager> keys, List<TrustManager> trusted)
            throws IOException, GeneralSecurityException {
        KeyManager[] managers = keys == null ? new KeyManager[0] : keys.toArray(KeyManager[]::new);
        if (identity != null) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry(
                    "key", identity.key(), new char[0], identity.chain().toArray(Certificate[]::new));
            var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            factory.init(store, new char[0]);
            managers = factory.getKeyManagers();
        }
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(managers, trusted.toArray(TrustManager[]::new), null);
        return context;
    }

    static <T> T reading(Callable<T> reader) {
        try {
            return reader.call();
        } catch (Exception e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static void understand(Set<?> unknown) {
        if (!unknown.isEmpty()) {
            throw new IllegalArgumentException("Gyre does not support the TLS features " + unknown);
        }
    }

    private static IllegalArgumentException unsupported(Object credentials) {
        return new IllegalArgumentException(
                "Gyre does not support " + credentials.getClass().getName());
    }
}
