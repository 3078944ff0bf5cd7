package io.gyre.tls;

import io.gyre.tls.spi.EngineSettings.Credential;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Picks the first credential with the type of key that the peer asks for. An alias is an index. */
final class Keys extends X509ExtendedKeyManager {
    private final List<Credential> credentials;

    Keys(List<Credential> credentials) {
        this.credentials = credentials;
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
        return choose(List.of(keyType));
    }

    @Override
    public @Nullable String chooseEngineClientAlias(
            String[] keyTypes, Principal @Nullable [] issuers, SSLEngine engine) {
        return choose(List.of(keyTypes));
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return credentials.get(Integer.parseInt(alias)).chain().toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return credentials.get(Integer.parseInt(alias)).key();
    }

    private @Nullable String choose(List<String> keyTypes) {
        for (int index = 0; index < credentials.size(); index++) {
            if (keyTypes.contains(credentials.get(index).key().getAlgorithm())) {
                return Integer.toString(index);
            }
        }
        return null;
    }

    // The rest is for sockets, which these keys are never given to.

    @Override
    public String @Nullable [] getClientAliases(String keyType, Principal @Nullable [] issuers) {
        return null;
    }

    @Override
    public String @Nullable [] getServerAliases(String keyType, Principal @Nullable [] issuers) {
        return null;
    }

    @Override
    public @Nullable String chooseClientAlias(
            String[] keyTypes, Principal @Nullable [] issuers, java.net.Socket socket) {
        return null;
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal @Nullable [] issuers, java.net.Socket socket) {
        return null;
    }
}
