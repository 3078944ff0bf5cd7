package io.gyre.tls;

import io.gyre.channel.Connection;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** Makes engines from one context and one set of settings. It is immutable. */
final class Engines {
    private static final Pattern SOUND_SUITE =
            Pattern.compile("TLS_(ECDHE_.*_WITH_)?(AES_..._GCM|CHACHA20_POLY1305)_SHA...");

    /** What the builder said. */
    record Plan(
            List<String> versions,
            List<String> cipherSuites,
            List<String> applicationProtocols,
            Duration handshakeTimeout,
            boolean nativeCrypto) {}

    final Plan plan;

    private final SSLContext context;
    private final String[] cipherSuites;
    private final boolean hasOnlySoundSuites;

    Engines(Plan plan, SSLContext context) {
        this.plan = plan;
        this.context = context;
        hasOnlySoundSuites = plan.cipherSuites.stream().allMatch(SOUND_SUITE.asMatchPredicate());
        SSLEngine trial = context.createSSLEngine();
        try {
            trial.setUseClientMode(true);
            // AES-128 goes first: with its SHA-256 it is the fastest, in handshakes and in bulk.
            cipherSuites = !plan.cipherSuites.isEmpty()
                    ? plan.cipherSuites.toArray(String[]::new)
                    : Stream.of(trial.getEnabledCipherSuites())
                            .filter(SOUND_SUITE.asMatchPredicate())
                            .sorted(Comparator.comparing(suite -> !suite.contains("AES_128")))
                            .toArray(String[]::new);
            // A suite that the context lacks fails here, and not with the first connection.
            trial.setSSLParameters(parameters());
        } finally {
            release(trial);
        }
    }

    Engines(Plan plan, List<TlsIdentity> identities, @Nullable Trust trust) {
        this(plan, context(new Keys(identities, plan.nativeCrypto), trust));
    }

    SSLParameters parameters() {
        var parameters = new SSLParameters(cipherSuites, plan.versions.toArray(String[]::new));
        parameters.setUseCipherSuitesOrder(true);
        parameters.setApplicationProtocols(plan.applicationProtocols.toArray(String[]::new));
        return parameters;
    }

    SSLEngine server(SSLParameters parameters, Connection connection) {
        SSLEngine engine = setUp(context.createSSLEngine(), false, parameters);
        List<String> spoken = defaultProtocols(connection);
        if (!spoken.isEmpty()) {
            engine.setHandshakeApplicationProtocolSelector((_, offered) ->
                    spoken.stream().filter(offered::contains).findFirst().orElse(""));
        }
        return engine;
    }

    SSLEngine client(String host, int port, SSLParameters parameters, Connection connection) {
        List<String> spoken = defaultProtocols(connection);
        if (!spoken.isEmpty()) {
            parameters.setApplicationProtocols(spoken.toArray(String[]::new));
        }
        return setUp(context.createSSLEngine(host, port), true, parameters);
    }

    /** None if a suite is of the kind that HTTP/2 forbids, since its peers would end the connection. */
    private List<String> defaultProtocols(Connection connection) {
        List<String> spoken = connection.get(TlsSettings.DEFAULT_PROTOCOLS);
        // They are not meant for a later handshake, inside a tunnel.
        connection.set(TlsSettings.DEFAULT_PROTOCOLS, null);
        return spoken != null && plan.applicationProtocols.isEmpty() && hasOnlySoundSuites ? spoken : List.of();
    }

    /** An engine that is not the JDK's holds native memory and descriptors until both its directions are done. */
    static void release(SSLEngine engine) {
        if (engine.getClass().getModule() == SSLEngine.class.getModule()) {
            return;
        }
        try {
            engine.closeOutbound();
            if (!engine.isOutboundDone()) {
                engine.wrap(ByteBuffer.allocate(0), ByteBuffer.allocate(Records.MAX_PLAIN_BYTES * 2));
            }
            engine.closeInbound();
        } catch (SSLException noCloseNotify) {
            // The close reason has said so.
        }
    }

    private static SSLEngine setUp(SSLEngine engine, boolean client, SSLParameters parameters) {
        engine.setUseClientMode(client);
        engine.setSSLParameters(parameters);
        return engine;
    }

    private static SSLContext context(Keys keys, @Nullable Trust trust) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[] {keys}, trust == null ? new TrustManager[0] : trust.managers(), null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JVM has no TLS", e);
        }
    }
}
