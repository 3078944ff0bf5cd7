package io.gyre.http;

import static io.gyre.http.Visitor.say;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.client.PoolLimits;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Simulation;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Gyre's client and server together, in what only HTTP/2 has. */
class Http2ConnectionsTest {
    private static final Authority AUTHORITY = new Authority();
    private static final TlsIdentity IDENTITY = AUTHORITY.issue("localhost");

    @ParameterizedTest
    @CsvSource({",, HTTP/2.0", "http/1.1,, HTTP/1.1", ", http/1.1, HTTP/1.1", ", other, HTTP/1.1", "h2, h2, HTTP/2.0"})
    void alpnChoosesAndProtocolsThatAProgramNamesStand(String ofServer, String ofClient, String spoken) {
        Simulation.run(2, simulation -> {
            var tls = ServerTls.builder(IDENTITY)
                    .applicationProtocols(Stream.ofNullable(ofServer).toArray(String[]::new))
                    .build();
            var http = HttpServer.of(request -> say(request.version()));
            Server server = simulation.serve(p -> http.initialize(p.add(tls.stage())));
            var trust = ClientTls.builder(AUTHORITY.trust())
                    .applicationProtocols(Stream.ofNullable(ofClient).toArray(String[]::new))
                    .build();
            try (var client = HttpClient.builder(new Bootstrap(simulation.group(2)))
                    .tls(trust)
                    .build()) {
                var calls = IntStream.range(0, 5)
                        .mapToObj(_ -> client.send(Request.get("https://localhost:" + server.port())))
                        .toList();
                assertThat(calls).allMatch(call -> call.join().text().equals(spoken));
                assertThat(server.connections() == 1 || spoken.equals("HTTP/1.1"))
                        .isTrue();
            }
        });
    }

    @Test
    void aTunnelIsAChannelThatHalfClosesAndAbortsLikeASocket() {
        Simulation.run(20, simulation -> {
            List<CloseReason> ends = new ArrayList<>();
            Server server = simulation.serve(HttpServer.of(request -> Answer.switching(Response.ok(), p -> {
                p.connection().closed().thenAccept(ends::add);
                return p.add(Codecs.lines()).handle((channel, line) -> channel.write(request.target() + line));
            })));
            try (var client = priorKnowledge(simulation);
                    HttpConnection connection =
                            client.connect("http://localhost:" + server.port()).join()) {
                List<String> lines = new ArrayList<>();
                Supplier<Channel<String>> tunnels = () -> connection
                        .upgrade(
                                Request.of("CONNECT", "a:1"),
                                _ -> p -> p.add(Codecs.lines()).handle((_, line) -> lines.add(line)))
                        .join();
                Channel<String> aborted = tunnels.get();
                Channel<String> finished = tunnels.get();
                aborted.abort();
                simulation.runUntilIdle();
                finished.write("x");
                finished.shutdownOutput();
                assertThat(finished.connection().closed().join().isOrderly()).isTrue();
                simulation.runUntilIdle();
                assertThat(lines).containsExactly("a:1x");
                assertThat(ends)
                        .map(CloseReason::kind)
                        .containsExactly(CloseReason.Kind.CONNECTION_LOST, CloseReason.Kind.PEER_CLOSED);
            }
        });
    }

    @Test
    void anyStreamCanHaveAPipelineWhichAShutdownDrains() {
        Simulation.run(10, simulation -> {
            Server server = simulation.serve(Visitor.streaming(_ ->
                    Answer.switching(Response.ok(), p -> p.add(Codecs.lines()).handle(Channel::write))));
            try (var client = priorKnowledge(simulation)) {
                var writer = new BodyWriter();
                BodyStream echo = client.stream(
                        Request.post("http://localhost:" + server.port()).body(writer.stream()))
                        .join()
                        .stream();
                writer.write("a\n");
                var all = echo.collect(100);
                simulation.runUntilIdle();
                server.shutdown(Duration.ofMinutes(1));
                assertThat(all.join().text()).isEqualTo("a\n");
                writer.finish();
                server.closed().join();
                assertThat(simulation.elapsed()).isLessThan(Duration.ofSeconds(1));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void windowsGrowToFillALinkWithFiftyMillisecondsOfRoundTrip(boolean upload) {
        assertThat(transferSeconds(HttpVersion.HTTP_1_1, upload) / transferSeconds(HttpVersion.HTTP_2, upload))
                .isGreaterThan(0.8);
    }

    /** By the simulated clock. */
    private static double transferSeconds(HttpVersion version, boolean upload) {
        Bytes body = Bytes.copyOf(new byte[24 << 20]);
        var nanos = new AtomicLong();
        Simulation.run(1, simulation -> {
            Server server = simulation.serve(Visitor.streaming(request -> upload
                    ? Answer.later(request.stream().forEach(_ -> {}).thenApply(_ -> Response.ok()))
                    : Response.ok().body(body)));
            var bootstrap = new Bootstrap(simulation.group(1));
            Server link = simulation.serve(near -> {
                var toClient = new CompletableFuture<Channel<Payload>>();
                var toServer = new CompletableFuture<Channel<Payload>>();
                bootstrap
                        .pipeline(far -> far.handle(new LongLink(toServer, toClient)))
                        .connect(server.localAddress());
                return near.handle(new LongLink(toClient, toServer));
            });
            try (var client = HttpClient.builder(bootstrap).only(version).build()) {
                String url = "http://localhost:" + link.port();
                client.stream(upload ? Request.post(url).body(body) : Request.get(url)).join().stream()
                        .forEach(_ -> {})
                        .join();
                nanos.set(simulation.elapsed().toNanos());
            }
        });
        return nanos.get() / 1e9;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void bodiesThatTogetherPassTheBudgetAllComeWithoutWaitingForADeadline(boolean upload) {
        Bytes body = Bytes.copyOf(new byte[400_000]);
        Simulation.run(3, simulation -> {
            var small = simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(8 << 20));
            var large = simulation.group(1);
            Server server = new ServerBootstrap(upload ? small : large)
                    .pipeline(HttpServer.of(request -> upload
                            ? say("" + request.body().size())
                            : Response.ok().body(body)))
                    .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .join();
            String url = "http://localhost:" + server.port();
            var clients = Stream.generate(() -> HttpClient.builder(new Bootstrap(upload ? large : small))
                            .only(HttpVersion.HTTP_2)
                            .build())
                    .limit(3)
                    .toList();
            var sizes = IntStream.range(0, 120)
                    .mapToObj(i -> clients.get(i % 3)
                            .send(upload ? Request.post(url).body(body) : Request.get(url))
                            .thenApply(response -> upload
                                    ? Integer.parseInt(response.text())
                                    : response.body().size()))
                    .toList();
            assertThat(sizes).allMatch(size -> size.join() == body.size());
            assertThat(simulation.elapsed()).isLessThan(Duration.ofSeconds(5));
            clients.forEach(HttpClient::close);
        });
    }

    @Test
    void aCrowdOfUploadsIsEchoedWholeThroughAProxyWithLittleMemory() {
        Simulation.run(1, simulation -> {
            var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
            var small = EventLoopGroup.builder().loops(1).maxBufferedBytes(4 << 20);
            Server echo = new ServerBootstrap(simulation.group(small))
                    .pipeline(HttpServer.builder(request -> Response.ok().body(request.stream()))
                            .streaming(_ -> true)
                            .build())
                    .bind(loopback)
                    .join();
            var middle = simulation.group(small);
            var inner = HttpClient.builder(new Bootstrap(middle))
                    .only(HttpVersion.HTTP_2)
                    .build();
            Server proxy = new ServerBootstrap(middle)
                    .pipeline(ReverseProxy.to(inner, "http://localhost:" + echo.port())
                            .server()
                            .build())
                    .bind(loopback)
                    .join();
            var client = HttpClient.builder(new Bootstrap(simulation.group(1)))
                    .pool(PoolLimits.DEFAULT.maxChannels(200))
                    .build();
            var upload = Request.post("http://localhost:" + proxy.port()).body(Bytes.copyOf(new byte[300_000]));
            var calls = Stream.generate(() -> client.send(upload)).limit(200).toList();
            assertThat(calls).allMatch(call -> call.join().body().size() == 300_000);
            client.close();
            inner.close();
        });
    }

    @Test
    void responsesThatUseUpTheBudgetLeaveAsFastAsTheirCreditsCome() {
        Simulation.run(3, simulation -> {
            var small = simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(8 << 20));
            Server server = new ServerBootstrap(small)
                    .pipeline(HttpServer.of(_ -> Response.ok().body(Bytes.copyOf(new byte[4 << 20]))))
                    .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                    .join();
            var large = new Bootstrap(simulation.group(1));
            var clients = Stream.generate(() ->
                            HttpClient.builder(large).only(HttpVersion.HTTP_2).build())
                    .limit(3)
                    .toList();
            var url = "http://localhost:" + server.port();
            var bodies = clients.stream()
                    .map(client -> client.stream(Request.get(url))
                            .thenCompose(it -> it.stream().forEach(_ -> {})))
                    .toList();
            bodies.forEach(CompletableFuture::join);
            assertThat(simulation.elapsed()).isLessThan(Duration.ofSeconds(1));
            clients.forEach(HttpClient::close);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void handlersWhoseResponsesCouldFillTheHeapStartGradually(boolean streamed) {
        long eighth = Runtime.getRuntime().maxMemory() / 8;
        Bytes usual = Bytes.copyOf(new byte[streamed ? 1 : 400_000]);
        int fit = (int) (eighth / (streamed ? 128 << 10 : usual.size()));
        Simulation.run(1, simulation -> {
            var started = new AtomicInteger();
            Server server = simulation.serve(HttpServer.builder(request -> {
                        if (request.hasPath("/usual")) {
                            return Response.ok().body(usual);
                        }
                        started.incrementAndGet();
                        return streamed
                                ? Response.ok().body(new BodyWriter().stream())
                                : Answer.later(new CompletableFuture<>());
                    })
                    .maxStreams(4 * fit)
                    .build());
            try (var client = priorKnowledge(simulation)) {
                String url = "http://localhost:" + server.port();
                IntStream.range(0, 30)
                        .forEach(_ -> client.send(Request.get(url + "/usual")).join());
                IntStream.range(0, 3 * fit).forEach(_ -> client.stream(Request.get(url)));
                simulation.runUntilIdle();
                assertThat(started.get()).isBetween(fit / 2, 2 * fit);
                simulation.advance(Duration.ofSeconds(5));
                assertThat(started).hasValue(3 * fit);
            }
        });
    }

    /** One direction of a link that takes 25 ms, and carries 20 MB a second. */
    private static final class LongLink implements ChannelHandler<Buffer, Payload> {
        private final CompletableFuture<Channel<Payload>> own;
        private final CompletableFuture<Channel<Payload>> other;
        private long freeNanos = Long.MIN_VALUE;

        LongLink(CompletableFuture<Channel<Payload>> own, CompletableFuture<Channel<Payload>> other) {
            this.own = own;
            this.other = other;
        }

        @Override
        public void onOpen(Channel<Payload> channel) {
            own.complete(channel);
        }

        @Override
        public void onRead(Channel<Payload> channel, Buffer in) {
            Bytes bytes = in.readBytes(in.size());
            long now = channel.loop().nanoTime();
            freeNanos = Math.max(freeNanos, now) + 50L * bytes.size();
            channel.loop()
                    .schedule(
                            () -> other.resultNow().write(bytes),
                            Duration.ofNanos(freeNanos - now).plusMillis(25));
        }
    }

    private static HttpClient priorKnowledge(Simulation simulation) {
        return HttpClient.builder(new Bootstrap(simulation.group(1)))
                .only(HttpVersion.HTTP_2)
                .build();
    }
}
