package io.gyre.tls;

import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.EngineProvider;
import io.gyre.tls.spi.EngineSettings;
import io.gyre.tls.spi.EngineSettings.ClientAuth;
import io.gyre.tls.spi.PeerCheck;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Chooses the engine for one side's settings. */
record Engines(Plan plan, boolean client, ClientAuth clientAuth) {
    static final System.Logger LOGGER = System.getLogger("io.gyre");

    private static final Set<String> LOGGED = ConcurrentHashMap.newKeySet();
    private static final EngineProvider NATIVE = findProvider();

    EngineFactory open(List<TlsIdentity> identities, @Nullable PeerCheck peers) {
        EngineSettings settings = settings(identities, peers);
        if (plan.engine() != TlsEngine.JDK) {
            try {
                EngineFactory factory = NATIVE.open(settings);
                logOnce("TLS uses BoringSSL");
                return factory;
            } catch (IOException e) {
                if (plan.engine() == TlsEngine.BORINGSSL) {
                    throw new IllegalStateException("BoringSSL cannot be used: " + e.getMessage(), e);
                }
                logOnce("TLS uses the JDK's engine, and not the faster BoringSSL: " + e.getMessage());
            }
        }
        return JdkEngineFactory.of(settings);
    }

    EngineFactory open(SSLContext context, boolean checksNames) {
        if (plan.engine() == TlsEngine.BORINGSSL) {
            throw new IllegalStateException("BoringSSL cannot be used: an SSLContext has its own engine");
        }
        return new JdkEngineFactory(settings(List.of(), null), context, checksNames);
    }

    private EngineSettings settings(List<TlsIdentity> identities, @Nullable PeerCheck peers) {
        var credentials = identities.stream()
                .map(identity -> new EngineSettings.Credential(identity.key(), identity.chain()))
                .toList();
        return new EngineSettings(client, plan.versions(), plan.cipherSuites(), credentials, peers, clientAuth);
    }

    private static void logOnce(String line) {
        if (LOGGED.add(line)) {
            LOGGER.log(Level.INFO, line);
        }
    }

    private static EngineProvider findProvider() {
        try {
            return ServiceLoader.load(EngineProvider.class, Engines.class.getClassLoader())
                    .findFirst()
                    .orElse(missing("gyre-boringssl is not there"));
        } catch (ServiceConfigurationError | LinkageError e) {
            return missing("gyre-boringssl does not load: " + e);
        }
    }

    private static EngineProvider missing(String why) {
        return _ -> {
            throw new IOException(why);
        };
    }
}
