package io.gyre.contract.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Authority.KeyType;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsEngine;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.TlsSession;
import io.gyre.tls.Trust;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.Security;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The ways that TLS runs: each version, on each engine. */
public enum TlsFlavour {
    BORINGSSL_13("TLSv1.3", TlsEngine.BORINGSSL),
    BORINGSSL_12("TLSv1.2", TlsEngine.BORINGSSL),
    JDK_13("TLSv1.3", TlsEngine.JDK),
    JDK_12("TLSv1.2", TlsEngine.JDK);

    public static final Authority AUTHORITY = new Authority(KeyType.EC);
    public static final TlsIdentity LOCALHOST = AUTHORITY.issue("localhost");

    public final String version;
    public final TlsEngine engine;

    /** The JDK's own client, and the socket under it for what TLS would not do. */
    public record Peer(SSLSocket tls, Socket tcp) {}

    TlsFlavour(String version, TlsEngine engine) {
        this.version = version;
        this.engine = engine;
    }

    public boolean halfCloses() {
        return version.equals("TLSv1.3");
    }

    public ServerTls.Builder server() {
        return server(LOCALHOST);
    }

    public ServerTls.Builder server(TlsIdentity... identities) {
        return ServerTls.builder(identities).versions(version).engine(engine);
    }

    public ClientTls.Builder client() {
        return client(AUTHORITY.trust());
    }

    public ClientTls.Builder client(Trust trust) {
        return ClientTls.builder(trust).versions(version).engine(engine);
    }

    public static Initializer.Typed<String> lines(ServerTls tls, ChannelHandler<String, String> handler) {
        return p -> p.add(tls.stage()).add(Codecs.lines(Bulk.MIB)).handle(handler);
    }

    /** Connects a client that expects the given name. */
    public static Channel<String> connect(
            Rig rig, int port, ClientTls tls, String name, Recorder<String, String> handler) throws Exception {
        return Rig.await(rig.client()
                .pipeline(
                        p -> p.add(tls.stage(name)).add(Codecs.lines(Bulk.MIB)).handle(handler))
                .connect(new InetSocketAddress(Rig.LOOPBACK, port)));
    }

    /** Has a line echoed on a new connection, closes that, and returns its session. */
    public static TlsSession visit(Rig rig, Server server, ClientTls tls, String name) throws Exception {
        var replies = new Recorder<String, String>();
        Channel<String> channel = connect(rig, server.port(), tls, name, replies);
        channel.write("ping");
        assertThat(replies.next()).isEqualTo("ping");
        TlsSession session = TlsSession.of(channel.connection());
        channel.close();
        assertThat(replies.reason().isOrderly()).as("%s", replies.reason()).isTrue();
        return session;
    }

    public static void assertHandshakeFails(ThrowingCallable connect, String why) {
        assertThatThrownBy(connect).cause().isInstanceOfSatisfying(ChannelClosedException.class, closed -> {
            assertThat(closed.reason().kind()).as("%s", closed).isEqualTo(Kind.HANDSHAKE_FAILED);
            assertThat(closed.reason().message()).contains(why);
        });
    }

    public static Peer peer(Rig rig, Server server) throws Exception {
        Socket tcp = rig.connect(server);
        var tls = (SSLSocket) context().getSocketFactory().createSocket(tcp, "localhost", server.port(), false);
        tls.startHandshake();
        return new Peer(tls, tcp);
    }

    public static SSLContext context() throws Exception {
        return context(Security.getProvider("SunJSSE"));
    }

    /** A context that is {@link #LOCALHOST} and trusts {@link #AUTHORITY}. */
    public static SSLContext context(Provider provider) throws Exception {
        return context(
                provider, LOCALHOST.key(), LOCALHOST.chain().toArray(X509Certificate[]::new), AUTHORITY.certificate());
    }

    public static SSLContext context(
            Provider provider, PrivateKey key, X509Certificate[] chain, X509Certificate authority) throws Exception {
        var store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("key", key, new char[0], chain);
        store.setCertificateEntry("authority", authority);
        var keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, new char[0]);
        var trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(store);
        var context = SSLContext.getInstance("TLS", provider);
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    /** The first record that the JDK's client sends, with a key share for the first of the groups. */
    public static byte[] hello(String... groups) throws Exception {
        SSLEngine engine = context().createSSLEngine("a.example", 1);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setNamedGroups(groups);
        parameters.setApplicationProtocols(new String[] {"one"});
        engine.setSSLParameters(parameters);
        var record = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
        engine.wrap(ByteBuffer.allocate(0), record);
        return Arrays.copyOf(record.array(), record.position());
    }
}
