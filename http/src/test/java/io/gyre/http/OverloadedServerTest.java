package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.client.PoolLimits;
import io.gyre.http.internal.message.Collector;
import io.gyre.http.internal.server.PipeliningLimit;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers and gateways whose memory budget is used up. */
class OverloadedServerTest {
    private static final int BUDGET = 1 << 20;
    private static final String GET = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGatewayWhoseRequestsHoldTheBudgetStillReadsTheirReplies(boolean streamed) {
        Simulation.run(3, simulation -> {
            Bytes body = Bytes.copyOf(new byte[100_000]);
            EventLoopGroup plenty = simulation.group(1);
            String upstream = url(serve(
                    plenty,
                    HttpServer.of(_ -> Answer.offloaded(() -> {
                        simulation.sleep(Duration.ofMillis(200));
                        return Response.ok().body(body.slice(0, 20_000));
                    }))));
            EventLoopGroup scarce = scarce(simulation);
            var client = HttpClient.builder(new Bootstrap(scarce))
                    .pool(PoolLimits.DEFAULT.maxChannels(streamed ? 8 : 64))
                    .build();
            String gateway = url(serve(
                    scarce,
                    HttpServer.builder(request -> Answer.later(client.send(
                                            streamed
                                                    ? Request.post(upstream).body(request.stream())
                                                    : Request.post(upstream).body(request.body()))
                                    .thenApply(reply -> Response.ok().body(reply.body()))))
                            .streaming(_ -> streamed)
                            .build()));
            var visitors = HttpClient.builder(new Bootstrap(plenty)).build();
            var replies = Stream.generate(
                            () -> visitors.send(Request.post(gateway).body(body)))
                    .limit(60)
                    .toList();
            assertThat(replies).allMatch(reply -> reply.join().body().size() == 20_000);
            visitors.close();
            client.close();
        });
    }

    @Test
    void writersForClientsThatReadNothingStopRunningAheadWhenMemoryIsShort() {
        Simulation.run(1, simulation -> {
            List<BodyWriter> writers = new ArrayList<>();
            Server server = new ServerBootstrap(scarce(simulation))
                    .sendBufferBytes(4096)
                    .pipeline(HttpServer.of(_ -> {
                        writers.add(new BodyWriter());
                        return Response.ok().body(writers.getLast().stream());
                    }))
                    .bind(0)
                    .join();
            connect(simulation, server, 200, GET);
            simulation.runUntilIdle();
            Bytes row = Bytes.copyOf(new byte[4000]);
            for (BodyWriter writer : writers) {
                while (writer.write(row).state() == Future.State.SUCCESS) {}
            }
            assertThat(writers).hasSize(200);
            assertThat(writers.stream()
                            .mapToLong(writer -> writer.stream().pipe.queuedBytes())
                            .sum())
                    .isLessThan(2 * BUDGET);
        });
    }

    @Test
    void aCollectedBodyTakesLittleMoreThanHasCome() {
        var random = new SplittableRandom(1);
        var collector = new Collector(Integer.MAX_VALUE);
        var all = new Buffer();
        for (int i = 0; i < 300; i++) {
            Bytes piece = Bytes.of(Character.toString('a' + i % 26).repeat(1 << random.nextInt(16)));
            collector.add(piece);
            assertThat(collector.capacity() - all.write(piece).size()).isBetween(0, 16 * 1024);
        }
        assertThat(collector.bytes()).isEqualTo(all.readBytes(all.size()));
    }

    @Test
    void honestRequestsPassACrowdOfUploadsThatHaveStalled() {
        Simulation.run(3, simulation -> {
            Server server = serve(scarce(simulation), HttpServer.of(_ -> Response.ok()));
            connect(simulation, server, 100, post(1_000_000, 40_000));
            simulation.advance(Duration.ofSeconds(1));
            Peer small = simulation.connect(server).write(GET);
            simulation.advance(Duration.ofMillis(100));
            assertThat(small.readText()).startsWith("HTTP/1.1 200");
            Peer large = simulation.connect(server).write(post(40_000, 40_000));
            simulation.advance(Duration.ofSeconds(10));
            assertThat(large.readText()).startsWith("HTTP/1.1 200");
        });
    }

    @Test
    void connectionsThatAreResetDoNotWaitForMemory() {
        Simulation.run(3, simulation -> {
            var never = new CompletableFuture<Response>();
            Server server = serve(scarce(simulation), HttpServer.of(_ -> Answer.later(never)));
            List<Peer> peers = connect(simulation, server, 40, post(50_000, 50_000));
            simulation.advance(Duration.ofSeconds(1));
            peers.forEach(peer -> peer.wire().reset());
            simulation.advance(Duration.ofSeconds(1));
            assertThat(server.connections()).isZero();
            never.complete(Response.ok());
        });
    }

    @Test
    void pipelinedRequestsPastTheServersShareWaitAndAreAnsweredLater() {
        Simulation.run(1, simulation -> {
            int share = (int) (Runtime.getRuntime().maxMemory() / 8 / PipeliningLimit.FIRST_RESPONSES_BYTES) + 1;
            int connections = share / 15 + 2;
            var begun = new AtomicInteger();
            var response = new CompletableFuture<Response>();
            Server server = simulation.serve(HttpServer.of(_ -> {
                begun.incrementAndGet();
                return Answer.later(response);
            }));
            List<Peer> peers = connect(simulation, server, connections, GET.repeat(16));
            simulation.runUntilIdle();
            assertThat(begun.get()).isBetween(connections + share - 1, connections + share);
            response.complete(Response.ok());
            assertThat(peers).allMatch(peer -> peer.readText().split("HTTP/1.1 200", -1).length == 17);
        });
    }

    private static EventLoopGroup scarce(Simulation simulation) {
        return simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(BUDGET));
    }

    private static Server serve(EventLoopGroup group, Initializer pipeline) {
        return new ServerBootstrap(group)
                .pipeline(pipeline)
                .bind("127.0.0.1", 0)
                .join();
    }

    private static String url(Server server) {
        return "http://127.0.0.1:" + server.port() + "/";
    }

    private static String post(int announced, int sent) {
        return "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: " + announced + "\r\n\r\n" + "b".repeat(sent);
    }

    private static List<Peer> connect(Simulation simulation, Server server, int count, String text) throws IOException {
        List<Peer> peers = new ArrayList<>();
        while (peers.size() < count) {
            peers.add(simulation.connect(server).write(text));
        }
        return peers;
    }
}
