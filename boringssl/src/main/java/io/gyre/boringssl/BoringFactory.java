package io.gyre.boringssl;

import io.gyre.tls.spi.Engine;
import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.EngineSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLException;

/** Makes BoringSSL's engines. tcnative sets ALPN for a whole context, so there is one for each list of protocols. */
final class BoringFactory implements EngineFactory {
    private final EngineSettings settings;
    private final Capabilities capabilities;
    private final Map<List<String>, Context> contexts = new ConcurrentHashMap<>();

    BoringFactory(EngineSettings settings) throws IOException {
        this.settings = settings;
        capabilities = Capabilities.of(settings);
        // A key that BoringSSL does not take fails here, and not with the first connection.
        contextFor(List.of());
    }

    @Override
    public Engine server(String serverName, List<String> protocols) throws SSLException {
        return new BoringEngine(contextFor(protocols), serverName, -1);
    }

    @Override
    public Engine client(String host, int port, List<String> protocols) throws SSLException {
        return new BoringEngine(contextFor(protocols), host, port);
    }

    private Context contextFor(List<String> protocols) throws SSLException {
        Context known = contexts.get(protocols);
        if (known != null) {
            return known;
        }
        var made = new Context(settings, capabilities, protocols);
        return contexts.computeIfAbsent(protocols, _ -> made);
    }
}
