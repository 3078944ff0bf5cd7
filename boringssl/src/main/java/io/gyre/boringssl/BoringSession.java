package io.gyre.boringssl;

import io.gyre.tls.spi.Engine;
import io.gyre.tls.spi.HostNames;
import java.security.Principal;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSessionContext;
import org.jspecify.annotations.Nullable;

/** A copy of what a handshake agreed on, so that users' code never reaches native memory. Any thread may call it. */
final class BoringSession extends ExtendedSSLSession {
    /** What a full handshake established, which the sessions that resume it share. */
    record Origin(long createdMillis, List<X509Certificate> own, List<X509Certificate> peers) {}

    private final Origin origin;
    private final String version;
    private final String cipherSuite;
    private final String name;
    private final int port;
    private final byte[] id;

    // Guarded by this.
    private @Nullable Map<String, Object> values;

    /** {@code port} is -1 on a server, where {@code name} is what the client asked for. */
    BoringSession(Origin origin, String version, String cipherSuite, String name, int port, byte @Nullable [] id) {
        this.origin = origin;
        this.version = version;
        this.cipherSuite = cipherSuite;
        this.name = name;
        this.port = port;
        this.id = id == null ? new byte[0] : id;
    }

    @Override
    public String getProtocol() {
        return version;
    }

    @Override
    public String getCipherSuite() {
        return cipherSuite;
    }

    @Override
    public Certificate[] getPeerCertificates() throws SSLPeerUnverifiedException {
        if (origin.peers.isEmpty()) {
            throw new SSLPeerUnverifiedException("the peer sent no certificate");
        }
        return origin.peers.toArray(X509Certificate[]::new);
    }

    @Override
    public Principal getPeerPrincipal() throws SSLPeerUnverifiedException {
        return ((X509Certificate) getPeerCertificates()[0]).getSubjectX500Principal();
    }

    @Override
    public Certificate @Nullable [] getLocalCertificates() {
        return origin.own.isEmpty() ? null : origin.own.toArray(X509Certificate[]::new);
    }

    @Override
    public @Nullable Principal getLocalPrincipal() {
        return origin.own.isEmpty() ? null : origin.own.getFirst().getSubjectX500Principal();
    }

    @Override
    public List<SNIServerName> getRequestedServerNames() {
        return HostNames.indication(HostNames.serverName(name));
    }

    @Override
    public @Nullable String getPeerHost() {
        return port < 0 ? null : name;
    }

    @Override
    public int getPeerPort() {
        return port;
    }

    @Override
    public byte[] getId() {
        return id.clone();
    }

    @Override
    public long getCreationTime() {
        return origin.createdMillis;
    }

    @Override
    public long getLastAccessedTime() {
        return origin.createdMillis;
    }

    @Override
    public synchronized void putValue(String key, Object value) {
        values = values != null ? values : new HashMap<>();
        values.put(key, value);
    }

    @Override
    public synchronized @Nullable Object getValue(String key) {
        return values == null ? null : values.get(key);
    }

    @Override
    public synchronized void removeValue(String key) {
        if (values != null) {
            values.remove(key);
        }
    }

    @Override
    public synchronized String[] getValueNames() {
        return values == null ? new String[0] : values.keySet().toArray(String[]::new);
    }

    @Override
    public boolean isValid() {
        return true;
    }

    @Override
    public void invalidate() {
        throw new UnsupportedOperationException(
                "BoringSSL's sessions are in their tickets; to end them all, replace the identity or the trust");
    }

    @Override
    public @Nullable SSLSessionContext getSessionContext() {
        return null;
    }

    @Override
    public int getPacketBufferSize() {
        return Scratch.BYTES;
    }

    @Override
    public int getApplicationBufferSize() {
        return Engine.MAX_PLAIN_BYTES;
    }

    @Override
    public String[] getLocalSupportedSignatureAlgorithms() {
        return new String[0];
    }

    @Override
    public String[] getPeerSupportedSignatureAlgorithms() {
        return new String[0];
    }
}
