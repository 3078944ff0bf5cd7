package io.gyre.tls;

import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.HostNames;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A server's engines, by the name that a client asks for. Names with different certificates have different factories,
 * so neither resumes the other's sessions. It is immutable.
 */
record Sites(Map<String, EngineFactory> byName, EngineFactory otherwise) {
    /** An unknown name gets the first identity, or another for the same names. */
    static Sites of(List<TlsIdentity> identities, Function<List<TlsIdentity>, EngineFactory> open) {
        Map<String, List<TlsIdentity>> named = new HashMap<>();
        List<TlsIdentity> defaults = new ArrayList<>();
        for (TlsIdentity identity : identities.stream()
                .sorted(Comparator.comparing(it -> !Chains.isCurrent(it.chain().getFirst())))
                .toList()) {
            identity.names()
                    .forEach(name ->
                            named.computeIfAbsent(name, _ -> new ArrayList<>()).add(identity));
            if (identity.names().equals(identities.getFirst().names())) {
                defaults.add(identity);
            }
        }
        Map<List<TlsIdentity>, EngineFactory> factories = new HashMap<>();
        Map<String, EngineFactory> byName = new HashMap<>();
        named.forEach((name, choices) -> byName.put(name, factories.computeIfAbsent(choices, open)));
        return new Sites(byName, factories.computeIfAbsent(defaults, open));
    }

    EngineFactory forName(String name) {
        EngineFactory exact = byName.get(name);
        return exact != null ? exact : byName.getOrDefault(HostNames.wildcardFor(name), otherwise);
    }
}
