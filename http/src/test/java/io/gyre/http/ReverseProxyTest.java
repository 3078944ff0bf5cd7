package io.gyre.http;

import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.client.PoolLimits;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Simulation;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReverseProxyTest {
    private static final String NOBODY = "http://localhost:1";

    private interface Scene {
        void play(Simulation simulation, Visitor visitor, ScriptedServer upstream) throws Exception;
    }

    /** The first upstream refuses every connection. */
    private static void run(Scene scene) {
        Simulation.run(10, simulation -> {
            var upstream = new ScriptedServer(simulation);
            try (var client = HttpClient.of(simulation.group(1))) {
                scene.play(
                        simulation,
                        new Visitor(
                                simulation,
                                ReverseProxy.to(client, NOBODY, upstream.url("/app/"))
                                        .server()
                                        .build()),
                        upstream);
            }
        });
    }

    @Test
    void aPostFailsOverAndIsStreamedBothWaysWithHintsAndTrailers() {
        run((_, visitor, upstream) -> {
            visitor.send(
                    head(
                            "POST /a?q=\u00c3\u00a9",
                            Visitor.CHUNKED,
                            "Connection: x-hop",
                            "X-Hop: 1",
                            "X-Forwarded-For: 6.6.6.6",
                            "x_forwarded_host: 6.6.6.6",
                            "Forwarded: for=6.6.6.6"),
                    Visitor.chunk("up"));
            var talk = upstream.last();
            assertThat(talk.heard())
                    .startsWith("POST /app/a?q=%C3%A9 HTTP/1.1\r\nhost: h\r\n")
                    .contains("forwarded: for=127.0.0.1;host=\"h\";proto=http\r\n", "x-forwarded-for: 127.0.0.1\r\n")
                    .doesNotContainIgnoringCase("6.6.6.6", "x-hop", "user-agent");
            talk.say(
                    "HTTP/1.1 103 Hints\r\nLink: </s>\r\n\r\nHTTP/1.1 200 OK\r\nKeep-Alive: timeout=9\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nd\r\n");
            assertThat(visitor.read())
                    .startsWith("HTTP/1.1 103")
                    .contains("Link: </s>", "HTTP/1.1 200")
                    .doesNotContain("Keep-Alive")
                    .endsWith("1\r\nd\r\n");
            visitor.send("0\r\nx-up: 1\r\nX-Forwarded-For: 6.6.6.6\r\nHost: 6.6.6.6\r\n\r\n");
            assertThat(talk.heard()).isEqualTo("0\r\nx-up: 1\r\n\r\n");
            talk.say("0\r\nx-down: 2\r\n\r\n");
            assertThat(visitor.read()).isEqualTo("0\r\nx-down: 2\r\n\r\n");
        });
    }

    @Test
    void aRequestThatWasSentIsNotTriedElsewhere() {
        run((simulation, visitor, upstream) -> {
            visitor.send(Visitor.post("/", "once"));
            upstream.last().hangUp();
            visitor.gets("502").send(get("/"));
            simulation.advance(Duration.ofSeconds(31));
            visitor.gets("504").send(get("/%2e%2e/secret")).gets("400");
            visitor.send(get("/a/..#"), get("/a/..%00")).gets("400", "400");
            assertThat(upstream.talks).hasSize(2);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "HTTP/1.1 103 Hints\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\npart"})
    void aClientThatLeavesEndsItsUpstreamConnection(String said) {
        run((_, visitor, upstream) -> {
            visitor.send(get("/"));
            upstream.last().say(said);
            visitor.peer.wire().reset();
            assertThat(upstream.last().ended).isTrue();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWebSocketIsPassedThroughOrItsUpstreamClosed(boolean leaves) {
        run((_, visitor, upstream) -> {
            visitor.send(head("GET /", "Connection: Upgrade", "Upgrade: websocket"));
            var talk = upstream.last();
            assertThat(talk.heard()).contains("upgrade: websocket");
            if (leaves) {
                visitor.peer.wire().reset();
            }
            talk.say(
                    "HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: k\r\n\r\ndown");
            if (!leaves) {
                assertThat(visitor.send("up").read())
                        .startsWith("HTTP/1.1 101")
                        .contains("Sec-WebSocket-Accept: k")
                        .endsWith("\r\n\r\ndown");
                assertThat(talk.heard()).isEqualTo("up");
                visitor.peer.close();
            }
            assertThat(upstream.last().ended).isTrue();
        });
    }

    @Test
    @Timeout(120)
    void tenThousandAbandonedRequestsLeaveNoConnection() throws Exception {
        try (var group = new EventLoopGroup(1);
                var client = HttpClient.of(group)) {
            var arrived = new Semaphore(0);
            Server upstream = new ServerBootstrap(group)
                    .pipeline(HttpServer.builder(_ -> {
                                arrived.release();
                                return Answer.later(new CompletableFuture<>());
                            })
                            .streaming(_ -> true)
                            .build())
                    .bind("127.0.0.1", 0)
                    .join();
            Server gateway = new ServerBootstrap(group)
                    .pipeline(ReverseProxy.to(client, "http://127.0.0.1:" + upstream.port())
                            .server()
                            .build())
                    .bind("127.0.0.1", 0)
                    .join();
            List<String> requests = List.of(
                    get("/"),
                    head("POST /", Visitor.length(900_000)) + "part",
                    head("GET /", "Connection: Upgrade", "Upgrade: websocket"));
            for (int i = 0; i < 10_000; i++) {
                try (var socket = new java.net.Socket(InetAddress.getLoopbackAddress(), gateway.port())) {
                    socket.setSoLinger(true, 0);
                    socket.getOutputStream().write(requests.get(i % 3).getBytes(US_ASCII));
                    assertThat(arrived.tryAcquire(20, SECONDS)).isTrue();
                }
            }
            for (long end = System.nanoTime() + SECONDS.toNanos(20);
                    group.next().connections() > 0 && System.nanoTime() < end; ) {
                Thread.sleep(10);
            }
            assertThat(group.next().connections()).isZero();
        }
    }

    @Test
    void anUpstreamThatSwitchesToAnotherProtocolIsABadGateway() {
        run((_, visitor, upstream) -> {
            visitor.send(head("GET /", "Connection: Upgrade", "Upgrade: websocket"));
            upstream.last().say("HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n");
            visitor.gets("502");
            assertThat(upstream.last().ended).isTrue();
        });
    }

    @Test
    void aFullPoolIsNotTheUpstreamsFaultAndAShortUploadTakesNoneOfItUntilItIsWhole() {
        Simulation.run(2, simulation -> {
            var upstream = new ScriptedServer(simulation);
            try (var client = HttpClient.builder(new Bootstrap(simulation.group(1)))
                    .pool(PoolLimits.DEFAULT.maxChannels(1))
                    .build()) {
                HttpServer proxy =
                        ReverseProxy.to(client, upstream.url("")).server().build();
                new Visitor(simulation, proxy)
                        .send(head("POST /stalled", Visitor.length(100)), "x")
                        .gets();
                new Visitor(simulation, proxy).send(get("/first")).gets();
                assertThat(upstream.last().heard()).startsWith("GET /first");
                var second = new Visitor(simulation, proxy).send(get("/second"));
                simulation.advance(Duration.ofSeconds(11));
                second.gets("503");
            }
        });
    }
}
