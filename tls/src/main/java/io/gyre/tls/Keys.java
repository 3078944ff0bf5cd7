package io.gyre.tls;

import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Picks the identity for a handshake, by the name and the type of key that the peer asks for. An alias is an index. */
final class Keys extends X509ExtendedKeyManager {
    private final List<TlsIdentity> identities;
    private final List<PrivateKey> keys;
    private final Map<String, List<Integer>> byName = new HashMap<>();

    /** For a client that asks for no name, or an unknown one: the first identity, and any others for the same names. */
    private final List<Integer> defaults = new ArrayList<>();

    Keys(List<TlsIdentity> identities, boolean nativeCrypto) {
        this.identities = identities;
        keys = identities.stream()
                .map(identity -> nativeCrypto ? NativeCrypto.prepare(identity.key()) : identity.key())
                .toList();
        for (int index = 0; index < identities.size(); index++) {
            Set<String> names = identities.get(index).names();
            for (String name : names) {
                byName.computeIfAbsent(name, _ -> new ArrayList<>()).add(index);
            }
            if (names.equals(identities.getFirst().names())) {
                defaults.add(index);
            }
        }
    }

    @Override
    public @Nullable String chooseEngineServerAlias(String keyType, Principal @Nullable [] issuers, SSLEngine engine) {
        String name = TlsSession.serverNameOf(engine.getHandshakeSession());
        List<Integer> named = name == null ? null : byName.get(name);
        if (named == null && name != null && name.contains(".")) {
            named = byName.get("*" + name.substring(name.indexOf('.')));
        }
        return choose(named != null ? named : defaults, List.of(keyType));
    }

    @Override
    public @Nullable String chooseEngineClientAlias(
            String[] keyTypes, Principal @Nullable [] issuers, SSLEngine engine) {
        return choose(defaults, List.of(keyTypes));
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return identities.get(Integer.parseInt(alias)).chain().toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return keys.get(Integer.parseInt(alias));
    }

    private @Nullable String choose(List<Integer> candidates, List<String> keyTypes) {
        for (int index : candidates) {
            if (keyTypes.contains(keys.get(index).getAlgorithm())) {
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
