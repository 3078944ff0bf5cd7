package io.gyre.contract.pipeline;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Detector;
import io.gyre.stage.Logging;
import io.gyre.stage.Pipe;
import io.gyre.stage.ProxyHeader;
import io.gyre.stage.ProxyProtocol;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

class PipeTest {
    /** Plain sockets at the two ends of a pipe. */
    private record Ends(Server proxy, Socket client, Socket origin) {
        static Ends through(Rig rig, EventLoopGroup upstreamGroup) throws Exception {
            try (var listener = new ServerSocket(0, 1, Rig.LOOPBACK)) {
                Server proxy = proxyTo(rig, upstreamGroup, listener.getLocalSocketAddress());
                Socket client = rig.connect(proxy);
                Socket origin = rig.closeLater(listener.accept());
                origin.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
                var ends = new Ends(proxy, client, origin);
                ends.assertPassesBothWays();
                return ends;
            }
        }

        void assertPassesBothWays() throws IOException {
            Wire.write(client, "ping\n");
            assertThat(Wire.readLine(origin)).isEqualTo("ping");
            Wire.write(origin, "pong\n");
            assertThat(Wire.readLine(client)).isEqualTo("pong");
        }
    }

    @OnEveryTransport
    void aStalledReaderHoldsTheWriterBackAndEachDirectionEndsByItself(Rig rig) throws Exception {
        for (EventLoopGroup upstreamGroup : oneLoopAndTwo(rig)) {
            var ends = Ends.through(rig, upstreamGroup);
            Bytes block = Bulk.noise(64 * KIB);
            var blocks = new AtomicLong();
            var limit = new AtomicLong(Long.MAX_VALUE);
            ends.client.setSendBufferSize(64 * KIB);
            Thread uploader = Thread.startVirtualThread(() -> {
                try {
                    for (; blocks.get() < limit.get(); blocks.incrementAndGet()) {
                        ends.client.getOutputStream().write(block.toArray());
                    }
                    ends.client.shutdownOutput();
                } catch (IOException e) {
                    throw new AssertionError(e);
                }
            });
            // Without backpressure the upload would go on until a limit aborts the pipe.
            Bulk.awaitStandstill(blocks);
            Wire.write(ends.origin, "meanwhile\n");
            assertThat(Wire.readLine(ends.client)).isEqualTo("meanwhile");

            limit.set(0);
            byte[] uploaded = ends.origin.getInputStream().readAllBytes();
            uploader.join();
            assertThat(uploaded.length).isEqualTo(blocks.get() * block.size());
            for (int at = 0; at < uploaded.length; at += block.size()) {
                assertThat(Bytes.copyOf(uploaded, at, block.size())).isEqualTo(block);
            }

            Bytes answer = Bulk.noise(Bulk.scaled(rig, 4 * MIB) / 2);
            var answered = Bulk.upload(ends.origin, answer);
            Bulk.expect(ends.client, answer);
            Rig.await(answered);
            ends.origin.close();
            Bulk.expectThenEof(ends.client, Bytes.EMPTY);
            Rig.await("the pipe has closed", () -> ends.proxy.connections() == 0);
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void aResetAtEitherEndOrARefusedConnectResetsTheOther(Rig rig) throws Exception {
        for (EventLoopGroup upstreamGroup : oneLoopAndTwo(rig)) {
            var first = Ends.through(rig, upstreamGroup);
            Wire.write(first.origin, "last words");
            Wire.reset(first.origin);
            assertThat(Bulk.readToReset(first.client)).asString().isEqualTo("last words");

            var second = Ends.through(rig, upstreamGroup);
            Wire.reset(second.client);
            assertThat(Bulk.readToReset(second.origin)).isEmpty();

            // A socket that is connected keeps its port from anyone who might listen.
            Socket notListening = Ends.through(rig, upstreamGroup).client;
            Server proxy = proxyTo(rig, upstreamGroup, notListening.getLocalSocketAddress());
            try {
                assertThat(Bulk.readToReset(rig.connect(proxy))).isEmpty();
            } catch (IOException resetBeforeConnectReturned) {
                assertThat(resetBeforeConnectReturned).hasMessageContaining("reset");
            }
        }
        assertThat(rig.warnings)
                .hasSize(2)
                .allSatisfy(warning -> assertThat(warning.getMessage()).contains("Cannot pipe", "cannot connect"));
    }

    @OnEveryTransport
    void aShutdownLetsAPipeRunAndResetsItWhenTheGraceIsOver(Rig rig) throws Exception {
        for (EventLoopGroup upstreamGroup : oneLoopAndTwo(rig)) {
            var ends = Ends.through(rig, upstreamGroup);
            var stopped = ends.proxy.shutdown(Duration.ofHours(1));
            ends.assertPassesBothWays();
            ends.assertPassesBothWays();
            assertThat(stopped).isNotDone();

            Rig.await(ends.proxy.shutdown(Duration.ZERO));
            assertThat(Bulk.readToReset(ends.client)).isEmpty();
            assertThat(Bulk.readToReset(ends.origin)).isEmpty();
        }
    }

    @OnEveryTransport
    void aGatewayPipesOneProtocolWithItsClientsAddressAndEarlyBytesAndServesAnother(Rig rig) throws Exception {
        Server origin = rig.serve(ProxyProtocol.before(p -> p.add(Codecs.lines())
                .handle((channel, line) -> channel.write(line + ProxyHeader.clientOf(channel.connection())))));
        var upstream = rig.client(rig.group(builder -> builder)).pipeline(Pipe::waiting);
        var detector = new Detector()
                .startsWith(
                        "FAR ",
                        p -> p.handle(Pipe.to(
                                upstream.connect(origin.localAddress()),
                                ProxyHeader.describing(p.connection()).encode())))
                .otherwise(p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write(line)));
        Server gateway =
                rig.serve(p -> detector.initialize(p.add(Logging.at(Level.TRACE).bytes())));

        for (String line : List.of("FAR ", "FAST ")) {
            Socket client = rig.connect(gateway);
            Wire.write(client, line + "\n");
            client.shutdownOutput();
            assertThat(Wire.readToEof(client))
                    .isEqualTo(line + (line.equals("FAR ") ? client.getLocalSocketAddress() : "") + "\n");
        }
    }

    private static List<EventLoopGroup> oneLoopAndTwo(Rig rig) {
        return List.of(rig.group(), rig.group(builder -> builder));
    }

    private static Server proxyTo(Rig rig, EventLoopGroup upstreamGroup, SocketAddress target) throws Exception {
        var upstream = rig.client(upstreamGroup).pipeline(Pipe::waiting);
        return Rig.bind(
                rig.server().receiveBufferBytes(64 * KIB).pipeline(p -> p.handle(Pipe.to(upstream.connect(target)))));
    }
}
