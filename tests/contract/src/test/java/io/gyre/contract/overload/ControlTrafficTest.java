package io.gyre.contract.overload;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Server;
import io.gyre.channel.Stage;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.contract.support.Wire;
import io.gyre.http.Answer;
import io.gyre.http.HttpServer;
import io.gyre.http.Response;
import io.gyre.stage.Pipe;
import io.gyre.tls.ServerTls;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** What a connection needs to go on, or to end, is read although its data is held back. */
class ControlTrafficTest {
    /** Sends one held line for each line "credit", and passes other lines up. */
    private static final class Credits extends Stage<String, String, String, String> {
        private final Queue<String> held = new ArrayDeque<>();

        @Override
        public void onRead(Channel<String> channel, String line) throws Exception {
            if (line.equals("credit")) {
                channel.write(held.remove());
                count();
            } else {
                next().onRead(this, line);
            }
        }

        @Override
        protected void onWrite(Channel<String> channel, String line) {
            held.add(line);
            count();
        }

        private void count() {
            holdOutput(held.stream().mapToInt(String::length).sum());
        }
    }

    @OnEveryIo
    void creditsReachAStageWhoseHeldOutputHasPausedReadingAndLaterLinesKeepTheirOrder(Rig rig) throws Exception {
        String large = "x".repeat(100_000);
        var handler = new Probe<String, String>((channel, line) -> {
            if (line.equals("ask")) {
                channel.write(large);
            }
        });
        Socket client = rig.connect(
                rig.serve(p -> p.add(Codecs.lines()).add(new Credits()).handle(handler)));
        Wire.write(client, "ask\n");
        handler.awaitEvent("read ask");
        Wire.write(client, "one\ncredit\ntwo\n");
        Bulk.expect(client, Bytes.of(large + "\n"));
        handler.awaitEvent("read two");
        assertThat(handler.messages).containsExactly("ask", "one", "two");
    }

    @OnEveryIo
    void creditsAreReadDuringAClose(Rig rig) throws Exception {
        var handler = new Probe<String, String>((channel, _) -> {
            channel.write("last words");
            channel.close();
        });
        Socket client = rig.connect(
                rig.serve(p -> p.add(Codecs.lines()).add(new Credits()).handle(handler)));
        Wire.write(client, "ask\n");
        handler.awaitEvent("read ask");
        Wire.write(client, "dropped\ncredit\n");
        assertThat(Wire.readToEof(client)).isEqualTo("last words\n");
        client.close();
        handler.assertEnded(Kind.CLOSED, false);
        assertThat(handler.messages).containsExactly("ask");
    }

    @OnEveryTransport
    void aResetIsSeenBehindMoreRequestsThanAreRead(Rig rig) throws Exception {
        var begun = new AtomicInteger();
        var never = new CompletableFuture<Response>();
        Server server = rig.serve(HttpServer.of(_ -> {
            begun.incrementAndGet();
            return Answer.later(never);
        }));
        Socket client = rig.connect(server);
        Wire.write(client, "GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(40));
        Rig.await("reading pauses", () -> begun.get() == 16);
        Wire.reset(client);
        Rig.await("the connection ends", () -> server.connections() == 0);
        assertThat(begun).hasValue(16);
        never.cancel(false);
    }

    @OnEveryIo
    void aTlsHandshakeGoesOnInAPause(Rig rig) throws Exception {
        ServerTls tls = TlsFlavour.JDK_13.server().build();
        var handler = new Probe<String, String>();
        var codec = Codecs.lines();
        Server server = rig.serve(p -> {
            var ready = p.add(tls.stage()).add(codec).handle(handler);
            codec.pauseReading();
            return ready;
        });
        Wire.write(TlsFlavour.peer(rig, server).tls(), "early\n");
        handler.channel();
        OffLoop.letLoopSettle(rig);
        assertThat(handler.messages).isEmpty();
        codec.resumeReading();
        assertThat(handler.next()).isEqualTo("early");
    }

    @OnEveryIo
    void aWebSocketPingIsAnsweredInAPause(Rig rig) throws Exception {
        var handler = new Recorder<Message, Message>();
        Socket client = rig.connect(
                rig.serve(HttpServer.of(request -> WebSocket.DEFAULT.accept(request, p -> p.handle(handler)))));
        Wire.write(
                client,
                "GET / HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n");
        while (!Wire.readLine(client).isBlank()) {}
        handler.channel().pauseReading();
        OffLoop.letLoopSettle(rig);
        client.getOutputStream().write(HexFormat.of().parseHex("81810000000061" + "89810000000070"));
        assertThat(HexFormat.of().formatHex(client.getInputStream().readNBytes(3)))
                .isEqualTo("8a0170");
        assertThat(handler.messages).isEmpty();
        handler.channel().resumeReading();
        assertThat(handler.next()).isEqualTo(Message.text("a"));
    }

    @OnEveryTransport
    void aResetIsSeenWhileRequestsWaitForAHandlerToBeFree(Rig rig) throws Exception {
        var release = new CountDownLatch(1);
        var begun = new CountDownLatch(1);
        Server server = Rig.bind(rig.server()
                .maxRunningHandlers(1)
                .pipeline(HttpServer.builder(_ -> {
                            begun.countDown();
                            release.await();
                            return Response.ok();
                        })
                        .offload()
                        .build()));
        try {
            Socket client = rig.connect(server);
            Wire.write(client, "GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(5));
            Rig.await("a handler runs", () -> begun.getCount() == 0);
            Wire.reset(client);
            Rig.await("the connection ends", () -> server.connections() == 0);
        } finally {
            release.countDown();
        }
    }

    @OnEveryTransport
    void aFullPipeEndsWhenBothItsPeersHaveGone(Rig rig) throws Exception {
        var back = rig.closeLater(ServerSocketChannel.open().bind(new InetSocketAddress(Rig.LOOPBACK, 0)));
        var upstream = rig.client().pipeline(Pipe::waiting);
        SocketAddress target = back.getLocalAddress();
        Server server = rig.serve(p -> p.handle(Pipe.to(upstream.connect(target))));
        try (var left = SocketChannel.open(new InetSocketAddress(Rig.LOOPBACK, server.port()));
                var right = back.accept()) {
            left.configureBlocking(false);
            right.configureBlocking(false);
            var plenty = ByteBuffer.allocate(1 << 20);
            for (int refusals = 0; refusals < 10; Thread.sleep(5)) {
                refusals = left.write(plenty.clear()) + right.write(plenty.clear()) == 0 ? refusals + 1 : 0;
            }
        }
        Rig.await("both channels end", () -> rig.group().loops().stream().allMatch(loop -> loop.connections() == 0));
    }

    @OnEveryTransport
    void blockingCodeWhoseSendFindsTheConnectionLostEndsIt(Rig rig) throws Exception {
        var gone = new CountDownLatch(1);
        var closed = new CompletableFuture<CloseReason>();
        Server server = rig.serve(p -> {
            p.connection().closed().thenAccept(closed::complete);
            return p.add(Codecs.lines()).blocking(channel -> {
                gone.await();
                for (String line = channel.receive(); line != null; line = channel.receive()) {
                    channel.send(line);
                }
            });
        });
        try (Socket client = rig.connect(server)) {
            Wire.write(client, ("x".repeat(9) + "\n").repeat(3000));
        } finally {
            gone.countDown();
        }
        assertThat(Rig.await(closed).kind()).isEqualTo(CloseReason.Kind.CONNECTION_LOST);
    }
}
