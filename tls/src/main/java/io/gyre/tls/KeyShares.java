package io.gyre.tls;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;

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

    /** The record's header, the message's, the version and the random bytes. */
    private static final int FIXED_BYTES = 5 + 4 + 2 + 32;

    private KeyShares() {}

    /** For an engine that has not begun, and the client's first record. */
    static void steer(SSLEngine engine, ByteBuffer hello) {
        try {
            if (!offersCostlyShare(hello)) {
                return;
            }
        } catch (IndexOutOfBoundsException | IllegalArgumentException | BufferUnderflowException cutOrMalformed) {
            // Judging that is the engine's business.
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

    private static boolean offersCostlyShare(ByteBuffer hello) {
        hello.position(FIXED_BYTES);
        take(hello, Byte.toUnsignedInt(hello.get()));
        take(hello, hello.getChar());
        take(hello, Byte.toUnsignedInt(hello.get()));
        boolean knowsX25519 = false;
        boolean costly = false;
        for (ByteBuffer extensions = take(hello, hello.getChar()); extensions.hasRemaining(); ) {
            int type = extensions.getChar();
            ByteBuffer extension = take(extensions, extensions.getChar());
            if (type == SUPPORTED_GROUPS) {
                knowsX25519 = take(extension, extension.getChar())
                        .asCharBuffer()
                        .chars()
                        .anyMatch(group -> group == X25519);
            } else if (type == KEY_SHARE) {
                costly = firstKnownIsCostly(take(extension, extension.getChar()));
            }
        }
        return knowsX25519 && costly;
    }

    private static boolean firstKnownIsCostly(ByteBuffer shares) {
        while (shares.hasRemaining()) {
            int group = shares.getChar();
            take(shares, shares.getChar());
            // From P-256 on, the numbers are those of the curves that TLS 1.3 has.
            if ((group >= P_256 && group <= X25519 + 1)
                    || (group >= FIRST_FINITE_FIELD && group <= LAST_FINITE_FIELD)) {
                return group != P_256 && group != X25519;
            }
        }
        return false;
    }

    private static ByteBuffer take(ByteBuffer from, int count) {
        ByteBuffer part = from.slice(from.position(), count);
        from.position(from.position() + count);
        return part;
    }
}
