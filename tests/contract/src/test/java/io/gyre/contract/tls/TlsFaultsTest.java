package io.gyre.contract.tls;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.contract.support.Wire;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Authority.KeyType;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsEngine;
import io.gyre.tls.TlsIdentity;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What goes wrong in TLS ends one connection with a typed reason, and logs no warning. */
class TlsFaultsTest {
    private record Served(Probe<String, String> handler, Server server) {
        static Served by(Rig rig, ServerTls.Builder tls) throws Exception {
            var handler = new Probe<String, String>(Channel::write);
            return new Served(handler, rig.serve(TlsFlavour.lines(tls.build(), handler)));
        }

        void assertEnded(Kind kind, String why, String... events) throws Exception {
            assertThat(handler.reason().kind()).as("%s", handler.reason()).isEqualTo(kind);
            assertThat(handler.reason().message()).contains(why);
            assertThat(handler.events).containsExactly(events);
        }
    }

    @OnEveryTransport
    void aClientRefusesAnotherNameOrAuthorityBeforeItsHandlerOpens(Rig rig) throws Exception {
        TlsIdentity stranger = new Authority(KeyType.EC).issue("localhost");
        for (TlsFlavour flavour : TlsFlavour.values()) {
            for (var wrong : Map.of(TlsFlavour.AUTHORITY.issue("other.example"), "localhost", stranger, "PKIX")
                    .entrySet()) {
                var served = Served.by(rig, flavour.server(wrong.getKey()));
                var handler = new Probe<String, String>();
                ClientTls tls = flavour.client().build();
                TlsFlavour.assertHandshakeFails(
                        () -> Rig.await(rig.client()
                                .pipeline(p ->
                                        p.add(tls.stage()).add(Codecs.lines()).handle(handler))
                                .connect("localhost", served.server.port())),
                        wrong.getValue());
                assertThat(handler.events).containsExactly("close");
                served.assertEnded(Kind.HANDSHAKE_FAILED, "alert", "close");
            }
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void nothingOrHalfAHelloIsClosedAtTheDeadline(Rig rig) throws Exception {
        byte[] hello = TlsFlavour.hello("x25519");
        for (TlsFlavour flavour : TlsFlavour.values()) {
            for (int sent : new int[] {0, hello.length / 2}) {
                var served = Served.by(rig, flavour.server().handshakeTimeout(Duration.ofMillis(5)));
                // On a busy machine the deadline comes first.
                var _ = catchThrowable(
                        () -> rig.connect(served.server).getOutputStream().write(hello, 0, sent));
                served.assertEnded(Kind.TIMED_OUT, "handshakeTimeout", "close");
            }
        }
    }

    @OnEveryTransport
    void plaintextIsNamedAsSuchAlsoBehindStartTls(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            var served = Served.by(rig, flavour.server());
            try (Socket socket = rig.connect(served.server)) {
                Wire.write(socket, "GET / HTTP/1.1\r\n\r\n");
                assertThat(Wire.readToEof(socket)).startsWith("HTTP/1.1 400 ").contains("https://");
            }
            served.assertEnded(Kind.HANDSHAKE_FAILED, "plaintext", "close");

            var secured = new Probe<String, String>();
            ServerTls tls = flavour.server().build();
            Server server = rig.serve(p -> p.add(Codecs.lines()).handle((channel, _) -> {
                channel.write("OK");
                channel.upgrade(TlsFlavour.lines(tls, secured)).write("secret");
            }));
            try (Socket socket = rig.connect(server)) {
                Wire.write(socket, "STARTTLS\ninjected\n");
                assertThat(Wire.readToEof(socket)).isEqualTo("OK\n");
            }
            new Served(secured, server).assertEnded(Kind.HANDSHAKE_FAILED, "plaintext", "close");
            assertThat(secured.reason().unsent()).isTrue();
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void aCloseEndsAlthoughThePeerIgnoresCloseNotify(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            var handler = new Probe<String, String>((channel, _) -> channel.close());
            Server server = Rig.bind(rig.server()
                    .closeTimeout(Duration.ofMillis(5))
                    .pipeline(TlsFlavour.lines(flavour.server().build(), handler)));
            Wire.write(TlsFlavour.peer(rig, server).tls(), "bye\n");
            new Served(handler, server).assertEnded(Kind.CLOSED, "closeTimeout", "open", "read bye", "close");
        }
    }

    @OnEveryTransport
    void withoutCloseNotifyWholeMessagesStandAndNoEofIsReported(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            var served = Served.by(rig, flavour.server());
            var peer = TlsFlavour.peer(rig, served.server);
            Wire.write(peer.tls(), "whole\n");
            peer.tcp().shutdownOutput();
            served.assertEnded(Kind.TRUNCATED, "close_notify", "open", "read whole", "close");
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void anOversizedEmptyOrUnprotectedRecordIsBadInput(Rig rig) throws Exception {
        byte[][] records = {{23, 3, 3, 0x48, 1}, {23, 3, 3, 0, 0}, {21, 3, 3, 0, 2, 1, 0}, {20, 3, 3, 0, 1, 1}};
        for (TlsFlavour flavour : TlsFlavour.values()) {
            for (byte[] record : records) {
                var served = Served.by(rig, flavour.server());
                var peer = TlsFlavour.peer(rig, served.server);
                Loops.assertEchoes(peer.tls());
                peer.tcp().getOutputStream().write(record);
                peer.tcp().shutdownOutput();
                served.assertEnded(Kind.BAD_INPUT, "TLS failed", "open", "read ping", "close");
            }
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void keyUpdatesWorkAlsoWhenHalfClosedAndRenegotiationIsRefused(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            var served = Served.by(rig, flavour.server());
            var peer = TlsFlavour.peer(rig, served.server);
            if (flavour.halfCloses()) {
                peer.tls().startHandshake();
                Loops.assertEchoes(peer.tls());
                served.handler.channel().shutdownOutput();
                Rig.await(served.handler.channel().drained());
                peer.tls().startHandshake();
                Wire.write(peer.tls(), "late\n");
                peer.tls().shutdownOutput();
                served.assertEnded(Kind.PEER_CLOSED, "", "open", "read ping", "read late", "eof", "close");
            } else {
                peer.tls().startHandshake();
                assertThatThrownBy(() -> peer.tls().getInputStream().read())
                        .hasMessageContaining("Received fatal alert");
                peer.tcp().shutdownOutput();
                served.assertEnded(Kind.BAD_INPUT, "renegotiation", "open", "close");
            }
        }
        assertThat(rig.warnings).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"BORINGSSL, 0", "BORINGSSL, 255", "JDK, 255"})
    void anyMalformedHelloIsAFailedHandshake(TlsEngine engine, int value) throws Exception {
        var rig = new Rig(Setup.NIO);
        ServerTls tls = ServerTls.builder(TlsFlavour.LOCALHOST)
                .applicationProtocols("one")
                .engine(engine)
                .build();
        var reasons = new LinkedBlockingQueue<CloseReason>();
        Server server = rig.serve(p -> {
            var handler = new Recorder<String, String>();
            handler.closed.thenAccept(reasons::add);
            return TlsFlavour.lines(tls, handler).initialize(p);
        });
        byte[] hello = TlsFlavour.hello("secp384r1", "x25519");
        for (int index = 0; index < hello.length; index++) {
            byte[] damaged = hello.clone();
            damaged[index] = (byte) value;
            try (Socket socket = rig.connect(server)) {
                socket.getOutputStream().write(damaged);
                socket.shutdownOutput();
                CloseReason reason = reasons.poll(Rig.PATIENCE_SECONDS, SECONDS);
                assertThat(reason.kind())
                        .as("%d at %d: %s", value, index, reason)
                        .isEqualTo(Kind.HANDSHAKE_FAILED);
            }
        }
        assertThat(rig.warnings).isEmpty();
    }
}
