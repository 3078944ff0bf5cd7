package io.gyre.boringssl;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.boringssl.BoringSession.Origin;
import io.gyre.buffer.Buffer;
import io.gyre.tls.spi.Engine;
import io.gyre.tls.spi.HostNames;
import io.netty.internal.tcnative.CertificateVerifier;
import io.netty.internal.tcnative.SSL;
import java.io.ByteArrayInputStream;
import java.lang.ref.Reference;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * One {@code SSL} and its BIO, which either reads or writes, at an address that is set before each call. What BoringSSL
 * writes while the BIO reads goes to a small side buffer; when that is full, the handshake waits for {@link #wrap}.
 */
final class BoringEngine implements Engine {
    /** Room for an alert. */
    private static final int SIDE_BYTES = 64;

    private enum Output {
        OPEN,
        CLOSING,
        ENDED
    }

    private final Context context;

    /** The server's name or address; on a server, the name that was asked for. */
    private final String name;

    /** The server's, or -1 on a server. */
    private final int port;

    /** 0 once it is freed. */
    private long ssl;

    private final long bio;

    /** That of the session on offer, until the handshake has ended. */
    private @Nullable Origin offered;

    private @Nullable Origin origin;

    private List<X509Certificate> verified = List.of();
    private List<X509Certificate> shown = List.of();
    private @Nullable Exception distrust;
    private @Nullable BoringSession session;
    private @Nullable String protocol;
    private boolean handshakeWrites;
    private boolean inboundDone;
    private Output output = Output.OPEN;

    BoringEngine(Context context, String name, int port) {
        this.context = context;
        this.name = name;
        this.port = port;
        ssl = SSL.newSSL(context.address, !isClient());
        try {
            bio = SSL.bioNewByteBuffer(ssl, SIDE_BYTES);
            if (isClient()) {
                handshakeWrites = true;
                if (!HostNames.serverName(name).isEmpty()) {
                    SSL.setTlsExtHostName(ssl, name);
                }
                offered = context.sessions.offer(server(), ssl);
            }
        } catch (Throwable thrown) {
            release();
            throw thrown;
        }
    }

    @Override
    public void unwrap(Buffer in, int size, Buffer out) throws SSLException {
        Scratch scratch = enter();
        try {
            BUFFERS.moveTo(in, scratch.source, size);
            SSL.bioSetByteBuffer(bio, scratch.sourceAddress, size, false);
            if (session == null) {
                shakeHands();
                handshakeWrites |= SSL.bioLengthNonApplication(bio) > 0;
                return;
            }
            int count = SSL.readFromSSL(ssl, scratch.targetAddress, Scratch.BYTES);
            if (count > 0) {
                BUFFERS.copyFrom(out, scratch.target, count);
            } else {
                check(count);
            }
        } finally {
            scratch.caller = null;
        }
    }

    @Override
    public boolean wantsWrap() {
        return handshakeWrites;
    }

    @Override
    public void wrap(Buffer in, int count, Buffer out) throws SSLException {
        if (ssl == 0) {
            return;
        }
        Scratch scratch = enter();
        try {
            while (handshakeWrites) {
                handshakeWrites = false;
                beginOutput(scratch);
                try {
                    SSL.bioFlushByteBuffer(bio);
                    if (session == null && output == Output.OPEN) {
                        shakeHands();
                    }
                } finally {
                    endOutput(scratch, out);
                }
            }
            for (int left = count; left > 0 && output == Output.OPEN; left -= MAX_PLAIN_BYTES) {
                seal(in, Math.min(left, MAX_PLAIN_BYTES), scratch, out);
            }
            if (output == Output.CLOSING) {
                output = Output.ENDED;
                beginOutput(scratch);
                SSL.shutdownSSL(ssl);
                SSL.clearError();
                endOutput(scratch, out);
            }
        } finally {
            scratch.caller = null;
        }
    }

    /** A ticket may go in front of the record. If that is long, the same call is made again for the rest. */
    private void seal(Buffer in, int size, Scratch scratch, Buffer out) throws SSLException {
        BUFFERS.moveTo(in, scratch.source, size);
        int result;
        do {
            beginOutput(scratch);
            result = SSL.writeToSSL(ssl, scratch.sourceAddress, size);
            endOutput(scratch, out);
        } while (result <= 0 && SSL.getError(ssl, result) == SSL.SSL_ERROR_WANT_WRITE);
        if (result <= 0) {
            throw failure();
        }
    }

    private void beginOutput(Scratch scratch) {
        SSL.bioSetByteBuffer(bio, scratch.targetAddress, Scratch.BYTES, true);
    }

    private void endOutput(Scratch scratch, Buffer out) {
        BUFFERS.copyFrom(out, scratch.target, Scratch.BYTES - SSL.bioLengthByteBuffer(bio));
    }

    private void shakeHands() throws SSLException {
        int result = SSL.doHandshake(ssl);
        if (result <= 0) {
            check(result);
            return;
        }
        String agreed = SSL.getAlpnSelected(ssl);
        if (agreed != null && !agreed.isEmpty()) {
            int index = context.protocols.indexOf(agreed);
            if (index < 0) {
                output = Output.ENDED;
                throw new SSLException("the server chose an application protocol that was not offered");
            }
            protocol = context.protocols.get(index);
        }
        session = new BoringSession(
                settleOrigin(),
                SSL.getVersion(ssl).equals("TLSv1.3") ? "TLSv1.3" : "TLSv1.2",
                Capabilities.standardName(SSL.getCipherForSSL(ssl)),
                name,
                port,
                SSL.getSessionId(ssl));
    }

    private Origin settleOrigin() {
        if (origin == null) {
            boolean resumed = SSL.isSessionReused(ssl);
            origin = resumed && offered != null
                    ? offered
                    : new Origin(System.currentTimeMillis(), shown, resumed ? clientsChain() : verified);
            offered = null;
        }
        return origin;
    }

    /** What a resumed session's ticket holds. tcnative gives a server the first certificate apart from the rest. */
    private List<X509Certificate> clientsChain() {
        byte[] first = SSL.getPeerCertificate(ssl);
        if (first == null) {
            return List.of();
        }
        List<byte[]> all = new ArrayList<>(List.of(first));
        all.addAll(List.of(Objects.requireNonNullElse(SSL.getPeerCertChain(ssl), new byte[0][])));
        try {
            return parse(all);
        } catch (CertificateException e) {
            throw new IllegalStateException("a certificate that was verified cannot be read", e);
        }
    }

    /** Looks at why a call has made no progress. */
    private void check(int result) throws SSLException {
        int error = SSL.getError(ssl, result);
        if (error == SSL.SSL_ERROR_ZERO_RETURN) {
            inboundDone = true;
        } else if (error == SSL.SSL_ERROR_WANT_WRITE && session == null) {
            handshakeWrites = true;
            // No certificate fits the side buffer, so this is passed while BoringSSL still knows which it chose.
            shown = context.chainOf(ssl);
        } else if (error != SSL.SSL_ERROR_WANT_READ) {
            throw failure();
        }
    }

    private SSLException failure() {
        // Of error:10000418:SSL routines:OPENSSL_internal:TLSV1_ALERT_UNKNOWN_CA, only the end says anything.
        String error = SSL.getLastError();
        SSL.clearError();
        String why = error.substring(error.lastIndexOf(':') + 1).toLowerCase(Locale.ROOT);
        output = Output.ENDED;
        handshakeWrites = SSL.bioLengthNonApplication(bio) > 0;
        if (distrust != null) {
            return new SSLException(distrust.getMessage(), distrust);
        }
        boolean maybeKey = session == null && isClient() && why.endsWith("alert_handshake_failure");
        return new SSLException(
                why + (maybeKey ? "; a server with an Ed25519 or P-521 key needs engine(TlsEngine.JDK)" : ""));
    }

    /** BoringSSL asks whether to believe the peer. */
    int verify(byte[][] chain) {
        try {
            verified = parse(List.of(chain));
            Objects.requireNonNull(context.settings.peers())
                    .check(verified.toArray(X509Certificate[]::new), isClient() ? name : null);
            return CertificateVerifier.X509_V_OK;
        } catch (CertificateException | RuntimeException e) {
            distrust = e;
            return CertificateVerifier.X509_V_ERR_CERT_UNTRUSTED;
        }
    }

    /** BoringSSL hands a client a session to resume. In TLS 1.2, that is just before the handshake ends. */
    void keep(long resumable) {
        context.sessions.put(server(), resumable, settleOrigin());
    }

    private static List<X509Certificate> parse(List<byte[]> chain) throws CertificateException {
        var factory = CertificateFactory.getInstance("X.509");
        List<X509Certificate> certificates = new ArrayList<>(chain.size());
        for (byte[] der : chain) {
            certificates.add((X509Certificate) factory.generateCertificate(new ByteArrayInputStream(der)));
        }
        return certificates;
    }

    @Override
    public boolean isEstablished() {
        return session != null;
    }

    @Override
    public boolean isInboundDone() {
        return inboundDone;
    }

    @Override
    public void closeOutbound() {
        if (output == Output.OPEN) {
            output = session == null ? Output.ENDED : Output.CLOSING;
        }
    }

    @Override
    public SSLSession session() {
        return Objects.requireNonNull(session);
    }

    @Override
    public @Nullable String applicationProtocol() {
        return protocol;
    }

    @Override
    public void release() {
        if (ssl != 0) {
            try {
                SSL.freeSSL(ssl);
            } finally {
                ssl = 0;
                Reference.reachabilityFence(context);
            }
        }
    }

    private Scratch enter() throws SSLException {
        if (ssl == 0) {
            throw new SSLException("the connection is closed");
        }
        Scratch scratch = Scratch.get();
        scratch.caller = this;
        return scratch;
    }

    private boolean isClient() {
        return context.settings.client();
    }

    private String server() {
        return name + " " + port;
    }
}
