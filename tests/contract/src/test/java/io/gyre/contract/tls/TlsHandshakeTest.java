package io.gyre.contract.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Descriptors;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Authority.KeyType;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsEngine;
import io.gyre.tls.TlsIdentity;
import io.gyre.tls.TlsSession;
import io.gyre.tls.Trust;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.logging.LogRecord;
import java.util.stream.IntStream;
import javax.net.ssl.SSLContext;
import org.conscrypt.Conscrypt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * What a handshake agrees on, with Gyre, the JDK and OpenSSL as the peer. The transport makes no difference to that.
 */
class TlsHandshakeTest {
    private final Rig rig = new Rig(Setup.NIO);
    private final BlockingQueue<TlsSession> sessions = new LinkedBlockingQueue<>();

    @ParameterizedTest
    @EnumSource
    void aClientSendsItsNameBySniButNeverAnAddress(TlsFlavour flavour) throws Exception {
        Server server = serve(flavour.server(TlsFlavour.AUTHORITY.issue("localhost", "a.example", "127.0.0.1", "::1"))
                .build());
        ClientTls tls = flavour.client().build();
        for (String name : List.of("localhost", "A.Example.", "127.0.0.1", "[::1]")) {
            assertThat(TlsFlavour.visit(rig, server, tls, name).version()).isEqualTo(flavour.version);
        }
        assertThat(sessions).map(TlsSession::serverName).containsExactly("localhost", "a.example", null, null);
        TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, server, tls, "127.0.0.2"), "127.0.0.2");
        TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, server, ClientTls.system(), "localhost"), "PKIX");
    }

    @ParameterizedTest
    @EnumSource
    void sniPicksTheCertificateExactBeforeWildcardAndReplaceDropsNobody(TlsFlavour flavour) throws Exception {
        TlsIdentity first = TlsFlavour.AUTHORITY.issue("localhost", "127.0.0.1");
        TlsIdentity wild = TlsFlavour.AUTHORITY.issue("*.shop.example");
        TlsIdentity exact = TlsFlavour.AUTHORITY.issue("pay.shop.example");
        ServerTls tls = flavour.server(first, wild, exact).build();
        Server server = serve(tls);
        ClientTls client = flavour.client().build();
        for (var expected : Map.of("127.0.0.1", first, "www.shop.example", wild, "pay.shop.example", exact)
                .entrySet()) {
            assertThat(TlsFlavour.visit(rig, server, client, expected.getKey()).peerCertificates())
                    .isEqualTo(expected.getValue().chain());
        }
        TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, server, client, "a.b.shop.example"), "a.b.shop");

        var earlier = TlsFlavour.peer(rig, server);
        tls.replace(wild);
        assertThat(TlsFlavour.visit(rig, server, client, "pay.shop.example").peerCertificates())
                .isEqualTo(wild.chain());
        Loops.assertEchoes(earlier.tls());
    }

    @ParameterizedTest
    @EnumSource
    void mutualTlsShowsTheClientAlsoInAResumedSession(TlsFlavour flavour) throws Exception {
        TlsIdentity user = TlsFlavour.AUTHORITY.issue("user");
        Server server = serve(flavour.server()
                .requireClientCertificate(TlsFlavour.AUTHORITY.trust())
                .applicationProtocols("one")
                .build());
        ClientTls tls =
                flavour.client().identity(user).applicationProtocols("one").build();
        TlsSession first = TlsFlavour.visit(rig, server, tls, "localhost");
        long created = first.sslSession().getCreationTime();
        Rig.await("a new session would be younger", () -> System.currentTimeMillis() > created + 1);
        TlsSession second = TlsFlavour.visit(rig, server, tls, "localhost");
        assertThat(second.sslSession().getCreationTime()).isEqualTo(created);
        assertThat(second.peerCertificates()).isEqualTo(TlsFlavour.LOCALHOST.chain());
        assertThat(sessions).hasSize(2).allSatisfy(session -> {
            assertThat(session.peerCertificates()).isEqualTo(user.chain());
            assertThat(session.serverName()).isEqualTo("localhost");
            assertThat(session.applicationProtocol()).isEqualTo("one");
        });
    }

    @ParameterizedTest
    @EnumSource
    void aClientWithoutATrustedCertificateIsNeverOpened(TlsFlavour flavour) throws Exception {
        Trust trust = TlsFlavour.AUTHORITY.trust();
        ClientTls anonymous = flavour.client().build();
        ClientTls stranger = flavour.client()
                .identity(new Authority(KeyType.EC).issue("user"))
                .build();
        ServerTls optional = flavour.server().requestClientCertificate(trust).build();
        ServerTls required = flavour.server().requireClientCertificate(trust).build();
        required.replace(TlsFlavour.LOCALHOST);
        for (var pair :
                List.of(Map.entry(required, anonymous), Map.entry(required, stranger), Map.entry(optional, stranger))) {
            var served = new Probe<String, String>();
            Server server = rig.serve(TlsFlavour.lines(pair.getKey(), served));
            var client = new Probe<String, String>();
            var _ = catchThrowable(() -> TlsFlavour.connect(rig, server.port(), pair.getValue(), "localhost", client)
                    .write("let me in"));
            served.assertEnded(Kind.HANDSHAKE_FAILED, false);
            assertThat(served.events).containsExactly("close");
            assertThat(client.reason().kind()).isEqualTo(flavour.halfCloses() ? Kind.BAD_INPUT : Kind.HANDSHAKE_FAILED);
            assertThat(client.reason().message()).contains("alert");
        }
        TlsFlavour.visit(rig, serve(optional), anonymous, "localhost");
        assertThat(sessions.remove().peerCertificates()).isEmpty();
        assertThat(rig.warnings).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void alpnPicksThePipelineByTheServersPreference(TlsFlavour flavour) throws Exception {
        ServerTls tls = flavour.server().applicationProtocols("two", "one").build();
        Server server = rig.serve(tls.route(session ->
                p -> p.add(Codecs.lines()).handle((channel, _) -> channel.write("" + session.applicationProtocol()))));
        for (var offer : Map.of("two", List.of("one", "two"), "one", List.of("one"), "null", List.<String>of())
                .entrySet()) {
            var replies = new Recorder<String, String>();
            ClientTls client = flavour.client()
                    .applicationProtocols(offer.getValue().toArray(String[]::new))
                    .build();
            TlsFlavour.connect(rig, server.port(), client, "localhost", replies).write("which?");
            assertThat(replies.next()).isEqualTo(offer.getKey());
        }
        ClientTls other = flavour.client().applicationProtocols("three").build();
        TlsFlavour.assertHandshakeFails(
                () -> TlsFlavour.visit(rig, server, other, "localhost"), "no_application_protocol");
    }

    @ParameterizedTest
    @EnumSource
    void theJdksServerSocketServesAClient(TlsFlavour flavour) throws Exception {
        ServerSocket listener =
                rig.closeLater(TlsFlavour.context().getServerSocketFactory().createServerSocket(0, 1, Rig.LOOPBACK));
        var serving = OffLoop.start(() -> {
            try (Socket socket = listener.accept()) {
                Wire.write(socket, Wire.readLine(socket) + "!\n");
                return socket;
            }
        });
        var client = new Probe<String, String>();
        TlsFlavour.connect(rig, listener.getLocalPort(), flavour.client().build(), "localhost", client)
                .write("hello");
        assertThat(client.next()).isEqualTo("hello!");
        client.assertEnded(Kind.PEER_CLOSED, false);
        serving.result();
    }

    @ParameterizedTest
    @EnumSource
    void opensslsClientIsServedWithEveryGroupAndResumes(TlsFlavour flavour, @TempDir Path folder) throws Exception {
        ServerTls tls = flavour.server(TlsFlavour.LOCALHOST, Rsa.IDENTITY).build();
        assertThat(sClient(folder, tls, "-groups P-384:X25519:P-256 -sess_out session"))
                .contains("New, " + flavour.version, flavour.halfCloses() ? "Temp Key: X25519" : "Temp Key: ");
        assertThat(sClient(folder, tls, "-sess_in session")).contains("Reused, " + flavour.version);
        assertThat(sClient(folder, tls, "-groups P-256 -sigalgs ECDSA+SHA256"))
                .contains("prime256v1", "signature type: ECDSA");
        assertThat(sClient(folder, tls, "-groups P-521 -sigalgs RSA-PSS+SHA256"))
                .contains("secp521r1", "signature type: RSA");
        assertThat(sClient(folder, tls, "-groups P-384")).contains("secp384r1");
    }

    @Test
    void aServerWithSuitesOfTls12OnlyKeepsTheCurveOfItsCertificate(@TempDir Path folder) throws Exception {
        ServerTls tls = ServerTls.builder(TlsFlavour.LOCALHOST)
                .cipherSuites("TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256")
                .build();
        assertThat(sClient(folder, tls, "-groups P-384:X25519:P-256")).contains("New, TLSv1.2");
    }

    @ParameterizedTest
    @EnumSource
    void opensslsServerServesAndResumesAClient(TlsFlavour flavour, @TempDir Path folder) throws Exception {
        Authority.write(Rsa.IDENTITY, folder.resolve("server.pem"));
        for (String group : List.of("X25519", "P-256", "P-384", "P-521")) {
            try (var server =
                    Program.openssl(folder, "s_server -accept 127.0.0.1:0 -cert server.pem -www -groups " + group)) {
                Rig.await("it listens", () -> server.output().matches("(?s).*ACCEPT \\S+:\\d+\n.*"));
                int port = Integer.parseInt(server.output().replaceAll("(?s).*ACCEPT \\S+:(\\d+)\n.*", "$1"));
                ClientTls tls = flavour.client(Rsa.AUTHORITY.trust()).build();
                for (String session : List.of("New, ", "Reused, ")) {
                    var page = new Recorder<String, String>();
                    TlsFlavour.connect(rig, port, tls, "localhost", page).write("GET / HTTP/1.0");
                    assertThat(page.reason().kind()).as("%s", page.reason()).isEqualTo(Kind.PEER_CLOSED);
                    assertThat(page.messages).as(group).anyMatch(line -> line.startsWith(session + flavour.version));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSessionThatIsOfferedUnderAnotherNameGetsThatNameAndItsCertificate(TlsFlavour flavour, @TempDir Path folder)
            throws Exception {
        ServerTls tls = flavour.server(
                        TlsFlavour.AUTHORITY.issue("localhost", "same.example"),
                        TlsFlavour.AUTHORITY.issue("other.example"))
                .build();
        sClient(folder, tls, "-sess_out session");
        assertThat(sClient(folder, tls, "-sess_in session -servername same.example"))
                .contains("for same.example");
        assertThat(sClient(folder, tls, "-sess_in session -servername other.example"))
                .contains("for other.example", "New, ", "CN = other.example");
    }

    @ParameterizedTest
    @EnumSource
    void aNameWithAnUnderscoreIsServedOrTheLogHasTheCure(TlsFlavour flavour) throws Exception {
        Server server = serve(flavour.server(TlsFlavour.LOCALHOST, TlsFlavour.AUTHORITY.issue("order_service"))
                .build());
        ClientTls client = flavour.client().build();
        if (flavour.engine == TlsEngine.BORINGSSL) {
            TlsFlavour.visit(rig, server, client, "order_service");
            assertThat(sessions.remove().serverName()).isEqualTo("order_service");
            return;
        }
        for (int visit = 0; visit < 2; visit++) {
            TlsFlavour.assertHandshakeFails(
                    () -> TlsFlavour.visit(rig, server, client, "order_service"), "unrecognized_name");
        }
        assertThat(rig.warnings)
                .singleElement()
                .extracting(LogRecord::getMessage)
                .asString()
                .contains("order_service", "gyre-boringssl");
    }

    @ParameterizedTest
    @EnumSource
    void trustAndAClientsIdentityAreReplacedWhileRunningAndNoOldSessionOutlivesThat(TlsFlavour flavour)
            throws Exception {
        var next = new Authority(KeyType.EC);
        ServerTls tls = flavour.server()
                .requireClientCertificate(TlsFlavour.AUTHORITY.trust())
                .build();
        ClientTls client = flavour.client().identity(TlsFlavour.LOCALHOST).build();
        Server server = serve(tls);
        var earlier = new Recorder<String, String>();
        Channel<String> open = TlsFlavour.connect(rig, server.port(), client, "localhost", earlier);
        TlsFlavour.visit(rig, server, client, "localhost");

        tls.replace(next.trust());
        var refused = new Probe<String, String>();
        var _ = catchThrowable(() -> TlsFlavour.connect(rig, server.port(), client, "localhost", refused));
        assertThat(refused.reason().message()).contains("alert");
        client.replace(next.issue("user"));
        assertThat(TlsFlavour.visit(rig, server, client, "localhost")
                        .sslSession()
                        .getLocalPrincipal())
                .hasToString("CN=user");
        client.replace(next.trust());
        TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, server, client, "localhost"), "PKIX");
        open.write("still here");
        assertThat(earlier.next()).isEqualTo("still here");
    }

    @ParameterizedTest
    @EnumSource
    void aChainThatFillsMoreThanARecordGoesBothWaysAndIntoATicket(TlsFlavour flavour) throws Exception {
        TlsIdentity large = TlsFlavour.AUTHORITY.issue(
                "localhost",
                IntStream.range(0, 1100)
                        .mapToObj(index -> "name" + index + ".long.example")
                        .toArray(String[]::new));
        Server server = serve(flavour.server(large)
                .requireClientCertificate(TlsFlavour.AUTHORITY.trust())
                .build());
        ClientTls client = flavour.client().identity(large).build();
        for (int visit = 0; visit < 2; visit++) {
            TlsSession session = TlsFlavour.visit(rig, server, client, "localhost");
            assertThat(session.engine()).isEqualTo(flavour.engine);
            assertThat(session.peerCertificates())
                    .isEqualTo(sessions.remove().peerCertificates())
                    .isEqualTo(large.chain());
        }
    }

    @ParameterizedTest
    @EnumSource
    void aSuiteThatIsAskedForIsUsedAndNamedAsInTheStandard(TlsFlavour flavour) throws Exception {
        String suite =
                flavour.halfCloses() ? "TLS_CHACHA20_POLY1305_SHA256" : "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384";
        TlsFlavour.visit(
                rig,
                serve(flavour.server().build()),
                flavour.client().engine(TlsEngine.AUTO).cipherSuites(suite).build(),
                "localhost");
        assertThat(sessions.remove().cipherSuite()).isEqualTo(suite);
    }

    /** The leak check finds the descriptors of any engine of Conscrypt's that is not closed. */
    @ParameterizedTest
    @CsvSource({"TLSv1.3, true", "TLSv1.2, true", "TLSv1.3, false", "TLSv1.2, false"})
    void aReadyContextServesAndChecksNamesAndLeavesNoDescriptor(String version, boolean conscrypt) throws Exception {
        SSLContext context = conscrypt ? TlsFlavour.context(Conscrypt.newProvider()) : TlsFlavour.context();
        var before = Descriptors.open();
        ServerTls tls = ServerTls.builder(context)
                .versions(version)
                .applicationProtocols("one")
                .requireClientCertificate()
                .build();
        ClientTls client =
                ClientTls.builder(context).applicationProtocols("one").build();
        assertThat(Descriptors.openedSince(before))
                .noneMatch(descriptor -> descriptor.target().startsWith("pipe"));
        Server server = serve(tls);
        for (int visit = 0; visit < 2; visit++) {
            assertThat(TlsFlavour.visit(rig, server, client, "localhost").applicationProtocol())
                    .isEqualTo("one");
            assertThat(sessions.remove().peerCertificates()).isEqualTo(TlsFlavour.LOCALHOST.chain());
        }
        TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, server, client, "other.example"), "");
        var aborted = new Probe<String, String>();
        Channel<String> channel = TlsFlavour.connect(rig, server.port(), client, "localhost", aborted);
        channel.write("x".repeat(100_000));
        assertThat(aborted.next()).hasSize(100_000);
        channel.abort();
        rig.connect(server).close();
        rig.connect(server).getOutputStream().write(TlsFlavour.hello("x25519"));
        TlsFlavour.visit(rig, server, client, "localhost");
        assertThat(rig.warnings).isEmpty();
    }

    private Server serve(ServerTls tls) throws Exception {
        return rig.serve(TlsFlavour.lines(tls, (channel, line) -> {
            sessions.add(TlsSession.of(channel.connection()));
            channel.write(line);
        }));
    }

    private String sClient(Path folder, ServerTls tls, String options) throws Exception {
        Files.writeString(
                folder.resolve("trust.pem"),
                Files.readString(Rsa.AUTHORITY.writeTrust(folder.resolve("rsa.pem")))
                        + Files.readString(TlsFlavour.AUTHORITY.writeTrust(folder.resolve("ec.pem"))));
        Server server = rig.serve(TlsFlavour.lines(tls, (channel, line) -> {
            channel.write(line + " answered for "
                    + TlsSession.of(channel.connection()).serverName());
            channel.close();
        }));
        String output = Program.openssl(
                        folder,
                        "s_client -ign_eof -CAfile trust.pem -verify_return_error -x509_strict"
                                + (options.contains("-servername") ? "" : " -servername localhost")
                                + " -connect 127.0.0.1:" + server.port() + " " + options)
                .finish("hello\n");
        assertThat(output).contains("hello answered");
        return output;
    }

    /** Made on first use, since that is slow. */
    private static final class Rsa {
        static final Authority AUTHORITY = new Authority(KeyType.RSA);
        static final TlsIdentity IDENTITY = AUTHORITY.issue("localhost");
    }
}
