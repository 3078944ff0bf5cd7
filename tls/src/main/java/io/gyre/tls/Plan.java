package io.gyre.tls;

import io.gyre.channel.Connection;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;

/** Settings copied from {@link TlsSettings}. */
record Plan(
        List<String> versions,
        List<String> cipherSuites,
        List<String> applicationProtocols,
        Duration handshakeTimeout,
        TlsEngine engine) {
    private static final Pattern SOUND_SUITE =
            Pattern.compile("TLS_(ECDHE_.*_WITH_)?(AES_..._GCM|CHACHA20_POLY1305)_SHA...");

    static boolean isSound(String suite) {
        return SOUND_SUITE.matcher(suite).matches();
    }

    /** What ALPN may choose on a connection whose handshake begins. */
    List<String> takeProtocols(Connection connection) {
        List<String> spoken = connection.get(TlsSettings.DEFAULT_PROTOCOLS);
        // They are not meant for a later handshake, inside a tunnel.
        connection.set(TlsSettings.DEFAULT_PROTOCOLS, null);
        // With a suite of the kind that HTTP/2 forbids, its peers would end the connection.
        return spoken != null
                        && applicationProtocols.isEmpty()
                        && cipherSuites.stream().allMatch(Plan::isSound)
                ? spoken
                : applicationProtocols;
    }
}
