package io.gyre.contract.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoopGroup;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsSession;
import java.io.DataInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.io.TempDir;

/** Through TLS, a channel behaves as it does without. */
class TlsStreamTest {
    @OnEveryTransport
    void filesAndLargeMessagesKeepTheirOrderAndLeaveNoPooledBytes(Rig rig, @TempDir Path folder) throws Exception {
        Bytes all = Bulk.noise(400_000);
        var file = FileRegion.of(Files.write(folder.resolve("file"), all.toArray()));
        for (TlsFlavour flavour : TlsFlavour.values()) {
            ServerTls tls = flavour.server().build();
            var handler = new Probe<Buffer, Payload>((channel, in) -> channel.write(in));
            var peer = TlsFlavour.peer(rig, rig.serve(p -> p.add(tls.stage()).handle(handler)));
            Channel<Payload> channel = handler.channel();
            channel.write(all.slice(0, 10));
            channel.write(file.slice(10, 300_000));
            var sent = channel.send(all.slice(300_000, all.size()));
            Bulk.expect(peer.tls(), all);
            Rig.await(sent);
            Loops.assertEchoes(peer.tls());
            Rig.await(channel.drained());
            assertThat(Rig.callOn(rig.loop(), () -> Internals.pooledBytes(rig.loop())))
                    .isZero();
            channel.close();
            assertThat(Wire.readToEof(peer.tls())).isEmpty();
        }
    }

    @OnEveryTransport
    void aPeerThatDoesNotReadStopsTheReadingOfItsRequests(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            String reply = "x".repeat(40_000);
            var handler = new Probe<String, String>((channel, _) -> channel.write(reply));
            Server server = Rig.bind(rig.server()
                    .sendBufferBytes(4096)
                    .pipeline(TlsFlavour.lines(flavour.server().build(), handler)));
            var peer = TlsFlavour.peer(rig, server);
            Wire.write(peer.tls(), "more\n".repeat(1000));
            Channel<String> channel = handler.channel();
            Rig.await("output is full", () -> !channel.isWritable());
            int answered = Rig.callOn(rig.loop(), handler.messages::size);
            assertThat(answered).isLessThan(100);
            for (int count = 0; count <= answered; count++) {
                Bulk.expect(peer.tls(), Bytes.of(reply + "\n"));
            }
            channel.abort();
            handler.reason();
        }
    }

    @OnEveryTransport
    void aReplyAfterThePeersEofArrivesInTls13AndIsKnownToBeLostInTls12(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            var served = new Probe<String, String>(Channel::write);
            served.halfOpen = true;
            Server server = rig.serve(TlsFlavour.lines(flavour.server().build(), served));
            var client = new Probe<String, String>();
            var channel =
                    TlsFlavour.connect(rig, server.port(), flavour.client().build(), "localhost", client);
            channel.write("early");
            channel.shutdownOutput();
            served.awaitEvent("eof");
            served.channel().write("late");
            served.channel().close();
            served.assertEnded(Kind.PEER_CLOSED, !flavour.halfCloses());
            client.assertEnded(flavour.halfCloses() ? Kind.PEER_CLOSED : Kind.TRUNCATED, false);
            assertThat(client.events)
                    .isEqualTo(
                            flavour.halfCloses()
                                    ? List.of("open", "read early", "read late", "eof", "close")
                                    : List.of("open", "read early", "close"));
        }
    }

    @OnEveryTransport
    void smallWritesOfOneTurnShareARecord(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            var handler = new Probe<String, String>(Channel::write);
            var peer = TlsFlavour.peer(
                    rig, rig.serve(TlsFlavour.lines(flavour.server().build(), handler)));
            Loops.assertEchoes(peer.tls());
            Wire.write(peer.tls(), "123456789\n".repeat(100));
            var records = new DataInputStream(peer.tcp().getInputStream());
            records.skipNBytes(3);
            assertThat(records.readUnsignedShort()).isBetween(1000, 1050);
        }
    }

    @OnEveryTransport
    void offloadedAndBlockingHandlersRunOnlyAfterAHandshake(Rig rig) throws Exception {
        for (TlsFlavour flavour : TlsFlavour.values()) {
            ServerTls tls = flavour.server().build();
            var started = new AtomicInteger();
            var refused = new Probe<String, String>(Channel::write);
            Server offloaded =
                    rig.serve(p -> p.add(tls.stage()).add(Codecs.lines()).offload(refused));
            Server blocking =
                    rig.serve(p -> p.add(tls.stage()).add(Codecs.lines()).blocking(channel -> {
                        started.incrementAndGet();
                        for (String line = channel.receive(); line != null; line = channel.receive()) {
                            channel.send(line);
                        }
                    }));
            ClientTls client = flavour.client().build();
            TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, offloaded, client, "other"), "other");
            refused.assertEnded(Kind.HANDSHAKE_FAILED, false);
            assertThat(refused.events).containsExactly("close");
            TlsFlavour.assertHandshakeFails(() -> TlsFlavour.visit(rig, blocking, client, "other"), "other");
            TlsFlavour.visit(rig, offloaded, client, "localhost");
            var waiting = rig.client().blocking(p -> p.add(client.stage()).add(Codecs.lines()));
            try (var channel = waiting.connect("localhost", blocking.port())) {
                channel.send("ping");
                assertThat(channel.receive(Duration.ofSeconds(Rig.PATIENCE_SECONDS)))
                        .isEqualTo("ping");
            }
            assertThatThrownBy(() -> waiting.connect("127.0.0.1", blocking.port()))
                    .hasMessageContaining("HANDSHAKE_FAILED");
            assertThat(started).hasValue(1);
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void aSessionMovesFromBossToWorkerWithTheDataRightBehindItsHandshake(Rig rig) throws Exception {
        EventLoopGroup workers = rig.group(builder -> builder);
        for (TlsFlavour flavour : TlsFlavour.values()) {
            Server server = Rig.bind(rig.server(rig.group(), workers)
                    .admission(flavour.server().build().admission())
                    .pipeline(p -> p.add(Codecs.lines())
                            .handle((channel, line) -> channel.write(line + " "
                                    + workers.next().inEventLoop() + " "
                                    + TlsSession.of(channel.connection()).version()))));
            ClientTls tls = flavour.client().build();
            // In TLS 1.2 only a resumed handshake ends with the client's message.
            for (int visit = 0; visit < 2; visit++) {
                var client = new Probe<String, String>() {
                    @Override
                    public void onOpen(Channel<String> channel) {
                        channel.write("first");
                        channel.shutdownOutput();
                    }
                };
                TlsFlavour.connect(rig, server.port(), tls, "localhost", client);
                assertThat(client.next()).isEqualTo("first true " + flavour.version);
                client.assertEnded(Kind.PEER_CLOSED, false);
            }
        }
    }

    @OnEveryTransport
    void afterStartTlsWritesAndAnEndOfOutputWaitForTheHandshake(Rig rig) throws Exception {
        List<Consumer<Channel<String>>> endings = List.of(Channel::shutdownOutput, Channel::close);
        for (TlsFlavour flavour : TlsFlavour.values()) {
            ServerTls serverTls = flavour.server().build();
            ClientTls clientTls = flavour.client().build();
            for (var ending : endings) {
                // More than the high mark, which must not stop the reading that the handshake needs.
                String greeting = "x".repeat(70_000);
                Server server = rig.serve(p -> p.add(Codecs.lines()).handle((plain, _) -> {
                    plain.write("OK");
                    Channel<String> secured = plain.upgrade(TlsFlavour.lines(serverTls, (_, _) -> {}));
                    secured.write(greeting);
                    ending.accept(secured);
                }));
                var client = new Probe<String, String>();
                Rig.await(rig.client()
                                .pipeline(p -> p.add(Codecs.lines())
                                        .handle((plain, _) -> plain.upgrade(next -> next.add(clientTls.stage())
                                                .add(Codecs.lines(Bulk.MIB))
                                                .handle(client))))
                                .connect("localhost", server.port()))
                        .write("STARTTLS");
                client.assertEnded(Kind.PEER_CLOSED, false);
                assertThat(client.next()).isEqualTo(greeting);
            }
        }
    }

    @OnEveryTransport
    void aPeerThatLeavesCleanlyJustBeforeOurCloseIsNotLost(Rig rig) throws Exception {
        var handler = new Probe<String, String>();
        var peer = TlsFlavour.peer(
                rig, rig.serve(TlsFlavour.lines(TlsFlavour.JDK_13.server().build(), handler)));
        Channel<String> channel = handler.channel();
        channel.write("hello");
        assertThat(Wire.readLine(peer.tls())).isEqualTo("hello");
        Rig.callOn(rig.loop(), () -> {
            peer.tls().shutdownOutput();
            peer.tcp().close();
            channel.close();
            return null;
        });
        assertThat(handler.reason().isOrderly()).as("%s", handler.reason()).isTrue();
    }
}
