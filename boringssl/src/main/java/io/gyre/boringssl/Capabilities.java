package io.gyre.boringssl;

import io.gyre.tls.spi.EngineSettings;
import io.gyre.tls.spi.EngineSettings.Credential;
import io.gyre.tls.spi.PeerCheck;
import io.netty.internal.tcnative.SSL;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECKey;
import java.security.interfaces.EdECKey;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the settings in BoringSSL's terms, and refuses those that it would not honour. */
record Capabilities(int disabledVersions, String suitesOfTls12) {
    private static final List<String> TLS_13 =
            List.of("TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256");
    private static final List<String> TLS_12 = Stream.of(
                    "AES_128_GCM_SHA256", "AES_256_GCM_SHA384", "CHACHA20_POLY1305_SHA256")
            .flatMap(cipher -> Stream.of("TLS_ECDHE_ECDSA_WITH_" + cipher, "TLS_ECDHE_RSA_WITH_" + cipher))
            .toList();

    private static final int P_384_BITS = 384;

    static Capabilities of(EngineSettings settings) throws IOException {
        checkKeys(settings.credentials(), settings.peers());
        List<String> asked = settings.cipherSuites().isEmpty()
                ? Stream.concat(TLS_13.stream(), TLS_12.stream()).toList()
                : settings.cipherSuites();
        List<String> old =
                asked.stream().filter(suite -> !TLS_13.contains(suite)).toList();
        boolean speaks13 = settings.versions().contains("TLSv1.3") && old.size() < asked.size();
        boolean speaks12 = settings.versions().contains("TLSv1.2") && !old.isEmpty();
        if (!TLS_12.containsAll(old) || (speaks13 && !asked.containsAll(TLS_13)) || !(speaks12 || speaks13)) {
            throw new IOException("of cipherSuites it takes only the defaults, and those of TLS 1.3 only together");
        }
        return new Capabilities(
                SSL.SSL_OP_NO_TLSv1
                        | SSL.SSL_OP_NO_TLSv1_1
                        | (speaks12 ? 0 : SSL.SSL_OP_NO_TLSv1_2)
                        | (speaks13 ? 0 : SSL.SSL_OP_NO_TLSv1_3),
                String.join(":", speaks12 ? old : TLS_12));
    }

    /** The standard name of a suite that BoringSSL reports, as in {@code ECDHE-RSA-AES128-GCM-SHA256}. */
    static String standardName(String reported) {
        for (String suite : TLS_13) {
            if (suite.equals(reported)) {
                return suite;
            }
        }
        int cipher = reported.contains("AES128") ? 0 : reported.contains("AES256") ? 1 : 2;
        return TLS_12.get(2 * cipher + (reported.contains("ECDSA") ? 0 : 1));
    }

    private static void checkKeys(List<Credential> credentials, @Nullable PeerCheck peers) throws IOException {
        if (!credentials.stream().allMatch(it -> "PKCS#8".equals(it.key().getFormat()))) {
            throw new IOException("a key is in a token, which only its own provider can use");
        }
        // Where one side has such keys, its peers are likely to. The public authorities issue none.
        if (peers != null
                && (credentials.stream()
                                .anyMatch(it -> isUnverifiable(it.chain().getFirst()))
                        || (!peers.anchors().isEmpty()
                                && peers.anchors().stream().allMatch(Capabilities::isUnverifiable))
                        || peers.anchors().stream().anyMatch(it -> it.getPublicKey() instanceof EdECKey))) {
            throw new IOException(
                    "it cannot verify peers with Ed25519 or P-521 keys, and these certificates have such");
        }
    }

    /** BoringSSL signs with these. It accepts their signatures only by a setting that tcnative does not offer. */
    private static boolean isUnverifiable(X509Certificate certificate) {
        return certificate.getPublicKey() instanceof EdECKey
                || (certificate.getPublicKey() instanceof ECKey key
                        && key.getParams().getOrder().bitLength() > P_384_BITS);
    }
}
