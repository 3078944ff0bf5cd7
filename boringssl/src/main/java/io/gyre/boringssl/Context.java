package io.gyre.boringssl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.gyre.tls.spi.EngineSettings;
import io.gyre.tls.spi.EngineSettings.ClientAuth;
import io.gyre.tls.spi.EngineSettings.Credential;
import io.gyre.tls.spi.PeerCheck;
import io.netty.internal.tcnative.SSL;
import io.netty.internal.tcnative.SSLContext;
import io.netty.internal.tcnative.SSLCredential;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLException;

/**
 * One {@code SSL_CTX}. It is freed when it is unreachable, and each of its engines refers to it. Any thread may call it.
 */
final class Context {
    private static final Cleaner CLEANER = Cleaner.create();
    private static final String[] GROUPS = {"X25519", "P-256", "P-384", "P-521"};
    private static final String[] SERVERS_GROUPS = {"X25519MLKEM768", "X25519", "P-256", "P-384", "P-521"};

    /** As in the JDK. */
    private static final int MAX_CHAIN_BYTES = 32 * 1024;

    private static final int MAX_CHAIN_LENGTH = 10;

    final EngineSettings settings;
    final List<String> protocols;
    final SessionCache sessions = new SessionCache();
    final long address;

    /** The chains by the addresses of their credentials. */
    private final Map<Long, List<X509Certificate>> chains = new HashMap<>();

    Context(EngineSettings settings, Capabilities capabilities, List<String> protocols) throws SSLException {
        this.settings = settings;
        this.protocols = protocols;
        try {
            address = make(settings.client());
            CLEANER.register(this, new Release(address, sessions));
            configure(capabilities);
        } catch (Exception e) {
            SSL.clearError();
            throw new SSLException("it does not take these keys or settings: " + e.getMessage(), e);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private record Release(long address, SessionCache sessions) implements Runnable {
        @Override
        public void run() {
            sessions.clear();
            free(address);
        }
    }

    private static synchronized void free(long address) {
        SSLContext.free(address);
    }

    /** All contexts take their memory from one pool. */
    private static synchronized long make(boolean client) throws Exception {
        return SSLContext.make(SSL.SSL_PROTOCOL_ALL, client ? SSL.SSL_MODE_CLIENT : SSL.SSL_MODE_SERVER);
    }

    /** The chain that a connection has shown its peer, or none. */
    List<X509Certificate> chainOf(long ssl) {
        try {
            return chains.getOrDefault(SSL.getSelectedCredential(ssl), List.of());
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    private void configure(Capabilities capabilities) throws Exception {
        SSLContext.setOptions(address, capabilities.disabledVersions() | SSL.SSL_OP_CIPHER_SERVER_PREFERENCE);
        SSLContext.setMaxCertList(address, MAX_CHAIN_BYTES);
        if (!SSLContext.setCipherSuite(address, capabilities.suitesOfTls12(), false)
                || !SSLContext.setCurvesList(address, settings.client() ? GROUPS : SERVERS_GROUPS)) {
            throw new SSLException(SSL.getLastError());
        }
        if (!protocols.isEmpty()) {
            SSLContext.setAlpnProtos(address, protocols.toArray(String[]::new), SSL.SSL_SELECTOR_FAILURE_NO_ADVERTISE);
        }
        for (Credential credential : settings.credentials()) {
            add(credential);
        }
        if (settings.client()) {
            SSLContext.setSessionCacheMode(address, SSL.SSL_SESS_CACHE_CLIENT);
            SSLContext.setSSLSessionCache(address, Callbacks.INSTANCE);
        } else {
            // Sessions are in their tickets alone, so clients make a server keep nothing.
            SSLContext.setNumTickets(address, 1);
            SSLContext.setSessionIdContext(address, "gyre".getBytes(US_ASCII));
        }
        if (settings.peers() != null) {
            verifyBy(settings.peers());
        }
    }

    private void verifyBy(PeerCheck peers) throws Exception {
        SSLContext.setCertVerifyCallback(address, Callbacks.INSTANCE);
        boolean optional = settings.clientAuth() == ClientAuth.REQUESTED;
        SSLContext.setVerify(address, optional ? SSL.SSL_CVERIFY_OPTIONAL : SSL.SSL_CVERIFY_REQUIRED, MAX_CHAIN_LENGTH);
        if (!settings.client()) {
            // Their names tell a client which of its certificates to send.
            parse(pem(peers.anchors()), bio -> SSLContext.setCACertificateBio(address, bio) ? 1 : 0);
        }
    }

    private void add(Credential credential) throws Exception {
        long key = 0;
        long chain = 0;
        long both = SSLCredential.newX509();
        try {
            key = parse(pem("PRIVATE KEY", credential.key().getEncoded()), bio -> SSL.parsePrivateKey(bio, null));
            chain = parse(pem(credential.chain()), SSL::parseX509Chain);
            SSLCredential.setCertChain(both, chain);
            SSLCredential.setPrivateKey(both, key);
            SSLContext.addCredential(address, both);
            chains.put(both, credential.chain());
        } finally {
            SSLCredential.free(both);
            SSL.freePrivateKey(key);
            SSL.freeX509Chain(chain);
        }
    }

    @FunctionalInterface
    private interface Parser {
        long parse(long bio) throws Exception;
    }

    /** tcnative takes keys and certificates only as PEM in a BIO. */
    private static long parse(String pem, Parser parser) throws Exception {
        long bio = SSL.newMemBIO();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocateFrom(pem);
            SSL.bioWrite(bio, text.address(), pem.length());
            text.fill((byte) 0);
            return parser.parse(bio);
        } finally {
            SSL.freeBIO(bio);
        }
    }

    private static String pem(List<X509Certificate> certificates) throws CertificateEncodingException {
        var text = new StringBuilder();
        for (X509Certificate certificate : certificates) {
            text.append(pem("CERTIFICATE", certificate.getEncoded()));
        }
        return text.toString();
    }

    private static String pem(String type, byte[] der) {
        return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
                .formatted(type, Base64.getMimeEncoder().encodeToString(der));
    }
}
