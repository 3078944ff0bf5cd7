package io.gyre.tls;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/**
 * Spares a server a costly key exchange. The JDK takes whichever key share a client sends first, and one for P-384
 * costs ten times as much as X25519. If such a client also knows X25519, it is asked for that, at the price of a round
 * trip.
 */
final class KeyShares {
    private static final String X25519_NAME = "x25519";
    private static final int X25519 = 29;
    private static final int P_256 = 23;
    private static final int FIRST_FINITE_FIELD = 256;
    private static final int LAST_FINITE_FIELD = 260;
    private static final int SUPPORTED_GROUPS = 10;
    private static final int KEY_SHARE = 51;

    private KeyShares() {}

    /** For an engine that has not begun. */
    static void steer(SSLEngine engine, @Nullable ClientHello hello) {
        if (hello == null
                || !hello.read(KEY_SHARE, false, KeyShares::firstKnownIsCostly)
                || !hello.read(SUPPORTED_GROUPS, false, KeyShares::hasX25519)) {
            return;
        }
        SSLParameters parameters = engine.getSSLParameters();
        String[] groups = parameters.getNamedGroups();
        // Only for TLS 1.3, whose suites name no key exchange: in 1.2 the groups also limit the certificate's curve.
        if (groups != null
                && List.of(groups).contains(X25519_NAME)
                && List.of(parameters.getProtocols()).contains("TLSv1.3")
                && Stream.of(parameters.getCipherSuites()).anyMatch(suite -> !suite.contains("_WITH_"))) {
            parameters.setNamedGroups(new String[] {X25519_NAME});
            engine.setSSLParameters(parameters);
        }
    }

    private static boolean hasX25519(ByteBuffer groups) {
        return ClientHello.vector(groups).asCharBuffer().chars().anyMatch(group -> group == X25519);
    }

    private static boolean firstKnownIsCostly(ByteBuffer extension) {
        for (ByteBuffer shares = ClientHello.vector(extension); shares.hasRemaining(); ) {
            int group = shares.getChar();
            ClientHello.vector(shares);
            // From P-256 on, the numbers are those of the curves that TLS 1.3 has.
            if ((group >= P_256 && group <= X25519 + 1)
                    || (group >= FIRST_FINITE_FIELD && group <= LAST_FINITE_FIELD)) {
                return group != P_256 && group != X25519;
            }
        }
        return false;
    }
}
