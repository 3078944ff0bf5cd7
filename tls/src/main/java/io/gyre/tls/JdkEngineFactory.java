package io.gyre.tls;

import io.gyre.tls.spi.Engine;
import io.gyre.tls.spi.EngineFactory;
import io.gyre.tls.spi.EngineSettings;
import io.gyre.tls.spi.EngineSettings.ClientAuth;
import io.gyre.tls.spi.HostNames;
import java.lang.System.Logger.Level;
import java.security.GeneralSecurityException;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SNIMatcher;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.StandardConstants;
import javax.net.ssl.TrustManager;

/** Makes engines from an {@link SSLContext}. */
final class JdkEngineFactory implements EngineFactory {
    /** The JDK notices that a session is resumed under another name only if there is a matcher. */
    private static final List<SNIMatcher> ANY_NAME = List.of(new SNIMatcher(StandardConstants.SNI_HOST_NAME) {
        @Override
        public boolean matches(SNIServerName name) {
            return true;
        }
    });

    private final AtomicBoolean warned = new AtomicBoolean();
    private final EngineSettings settings;
    private final SSLContext context;
    private final boolean checksNames;
    private final String[] cipherSuites;

    /** For a user's context. If it {@code checksNames}, its trust manager does not have the last word on those. */
    JdkEngineFactory(EngineSettings settings, SSLContext context, boolean checksNames) {
        this.settings = settings;
        this.context = context;
        this.checksNames = checksNames;
        SSLEngine trial = context.createSSLEngine();
        try {
            trial.setUseClientMode(true);
            // AES-128 goes first: with its SHA-256 it is the fastest, in handshakes and in bulk.
            cipherSuites = !settings.cipherSuites().isEmpty()
                    ? settings.cipherSuites().toArray(String[]::new)
                    : Stream.of(trial.getEnabledCipherSuites())
                            .filter(Plan::isSound)
                            .sorted(Comparator.comparing(suite -> !suite.contains("AES_128")))
                            .toArray(String[]::new);
            // A suite that the context lacks fails here, and not with the first connection.
            trial.setSSLParameters(parameters());
        } finally {
            new JdkEngine(trial, null).release();
        }
    }

    static JdkEngineFactory of(EngineSettings settings) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(
                    new KeyManager[] {new Keys(settings.credentials())},
                    settings.peers() == null ? new TrustManager[0] : new TrustManager[] {settings.peers()},
                    null);
            return new JdkEngineFactory(settings, context, false);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM has no TLS", e);
        }
    }

    @Override
    public Engine server(String serverName, List<String> protocols) throws SSLException {
        if (!isLegal(serverName) && context.getProvider().getName().equals("SunJSSE")) {
            String why = "a client asks for the name '" + serverName + "', which the JDK's TLS engine refuses;"
                    + " add gyre-boringssl, or use a name of only letters, digits and inner hyphens";
            Engines.LOGGER.log(warned.getAndSet(true) ? Level.DEBUG : Level.WARNING, "A TLS handshake fails: " + why);
            throw new SSLException(why);
        }
        SSLParameters parameters = parameters();
        parameters.setSNIMatchers(ANY_NAME);
        if (settings.clientAuth() == ClientAuth.REQUIRED) {
            parameters.setNeedClientAuth(true);
        } else {
            parameters.setWantClientAuth(settings.clientAuth() == ClientAuth.REQUESTED);
        }
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(false);
        engine.setSSLParameters(parameters);
        if (!protocols.isEmpty()) {
            engine.setHandshakeApplicationProtocolSelector((_, offered) ->
                    protocols.stream().filter(offered::contains).findFirst().orElse(""));
        }
        return new JdkEngine(engine, null);
    }

    @Override
    public Engine client(String host, int port, List<String> protocols) {
        SSLParameters parameters = parameters();
        parameters.setApplicationProtocols(protocols.toArray(String[]::new));
        String serverName = HostNames.serverName(host);
        parameters.setServerNames(HostNames.indication(serverName));
        // The JDK's own check would refuse a name with an underscore, whatever the certificate says.
        if (settings.peers() == null && (!checksNames || isLegal(serverName))) {
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
        }
        SSLEngine engine = context.createSSLEngine(host, port);
        engine.setUseClientMode(true);
        engine.setSSLParameters(parameters);
        return new JdkEngine(engine, checksNames ? host : null);
    }

    private static boolean isLegal(String serverName) {
        return HostNames.indication(serverName).stream().allMatch(SNIHostName.class::isInstance);
    }

    private SSLParameters parameters() {
        var parameters = new SSLParameters(cipherSuites, settings.versions().toArray(String[]::new));
        parameters.setUseCipherSuitesOrder(true);
        return parameters;
    }
}
