package io.gyre.contract.overload;

import static io.gyre.contract.support.Bulk.KIB;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Initializer;
import io.gyre.channel.Offload;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.client.PoolLimits;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Census;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.TlsFlavour;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import io.gyre.http.Answer;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpHandler;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.ProxyProtocol;
import io.gyre.stats.LoopStats;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.websocket.WebSocket;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.zip.Deflater;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Hundreds of peers say the same things in step, and stop inside each, just before its end, and after it. At every stop the
 * live heap is compared with what is charged. No state is named, so one that nobody thought of is measured too.
 */
class ChargesTest {
    private static final int PEERS = Program.SLOWNESS == 1 ? 500 : 100;

    /** Half of what the default {@code maxConnections} allows for each. */
    private static final int UNCHARGED_BYTES = 8 * KIB;

    private static final int LARGE = 70_000;
    private static final Bytes NOISE = Bytes.copyOf(Wire.random(LARGE, 1));
    private static final Duration LONG = Duration.ofHours(1);
    private static final String PADDING = "X: " + "x".repeat(40_000) + "\r\n";
    private static final WebSocket SOCKETS = WebSocket.DEFAULT.compression(true);
    private static final Bytes CHUNKS = Bytes.of(("400\r\n" + "c".repeat(KIB) + "\r\n").repeat(66) + "0\r\n");

    private final Rig rig = new Rig(Setup.NIO);
    private final EventLoopGroup group = rig.group(builder -> builder.maxBufferedBytes(8L << 30));
    private final CompletableFuture<Void> testOver = new CompletableFuture<>();
    private final ServerTls serverTls =
            TlsFlavour.JDK_13.server().handshakeTimeout(LONG).build();
    private final ClientTls clientTls =
            TlsFlavour.JDK_13.client().handshakeTimeout(LONG).build();
    private Puppets puppets;
    private long heapBefore;
    private int allowedBytes = UNCHARGED_BYTES;

    @BeforeEach
    void start() throws Exception {
        puppets = rig.closeLater(new Puppets());
        AutoCloseable release = () -> testOver.complete(null);
        rig.closeLater(release);
        // What TLS and other classes keep once they are loaded vanishes among 500 peers, but not among a
        // hundred.
        heapBefore = usage().live + (PEERS < 500 ? 2 * KIB * KIB : 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void linesWhoseRepliesAreNotRead(boolean tls) throws Exception {
        serve(
                tls,
                p -> p.add(Codecs.lines())
                        .handle((channel, line) ->
                                channel.write(line.length() > 1 || !channel.isOpen() ? "" : line.repeat(LARGE))));
        play(Bytes.of("l".repeat(40_000) + "\n"), Bytes.of("l\n".repeat(5)), Bytes.of("l\n".repeat(10_000)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"offload", "respond", "respondAsync", "blocking"})
    void framesForCodeThatTakesItsTime(String style) throws Exception {
        serve(false, p -> {
            var frames = p.add(Codecs.lengthPrefixed());
            return switch (style) {
                case "offload" -> frames.offload((_, frame) -> hold(frame));
                case "respond" -> frames.respond(Offload.virtualThreads().maxMessages(8), (_, frame) -> hold(frame));
                case "respondAsync" -> frames.respondAsync((_, frame) -> later(frame));
                default -> frames.blocking(channel -> hold(channel.receive()));
            };
        });
        play(frames(1, LARGE), frames(200, 1), frames(1, LARGE));
    }

    @Test
    void httpBodiesAndUnreadResponses() throws Exception {
        serve(
                false,
                http(request -> Response.ok().body(NOISE.slice(0, request.hasPath("/large") ? LARGE : 0)))
                        .build());
        play(
                head("POST /", "Content-Length: " + LARGE + "\r\n" + PADDING),
                NOISE.slice(0, LARGE),
                head("POST /", "Transfer-Encoding: chunked\r\n"),
                CHUNKS,
                Bytes.of(PADDING + "\r\n"),
                Bytes.of(head("GET /large", "").text().repeat(20)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void pipelinedHttpRequestsThatWait(boolean offloaded) throws Exception {
        serve(
                false,
                http(request -> offloaded
                                ? Answer.offloaded(() -> answerTo(hold(request)))
                                : Answer.later(later(request).thenApply(ChargesTest::answerTo)))
                        .maxPipelined(6)
                        .build());
        play(
                Bytes.of(head("GET /", "a: b\r\n".repeat(500)).text().repeat(4)),
                head("POST /", "Content-Length: " + LARGE + "\r\n" + PADDING),
                NOISE.slice(0, LARGE));
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false"})
    void anHttpBodyThatAHandlerHolds(boolean tls, boolean streamed) throws Exception {
        serve(
                tls,
                http(request -> answerTo(hold(request)))
                        .streaming(_ -> streamed)
                        .offload()
                        .build());
        play(head("POST /", "Transfer-Encoding: chunked\r\n" + PADDING), CHUNKS, Bytes.of(PADDING + "\r\n"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void http2StreamsThatAreHeldOrGetNoCredit(boolean streamed) throws Exception {
        serve(
                false,
                http(request -> request.hasPath("/index.html")
                                ? Response.ok().body(Bytes.copyOf(NOISE.toArray()))
                                : Answer.later(later(request).thenApply(ChargesTest::answerTo)))
                        .streaming(_ -> streamed)
                        .build());
        puppets.send(Bytes.of("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"));
        puppets.send(http2(4, 0, 0, 1, "\0\4\0\0\0\0"));
        play(
                // A field of 3,967 bytes enters the table, and ten requests then have it twice each.
                http2(1, 4, 1, 1, "\203\206\204\1\1h@\1a\177\200\36" + "v".repeat(3967)),
                http2(1, 5, 3, 10, "\202\206\204\1\1h\276\276"),
                http2(0, 0, 1, 1, "d".repeat(16_000)),
                http2(0, 0, 1, 1, "d".repeat(16_000)),
                http2(1, 5, 23, 2, "\202\206\205\1\1h"),
                http2(1, 4, 27, 1, "\2\7CONNECT\1\3h:1"),
                http2(0, 0, 27, 1, "d".repeat(16_000)),
                http2(1, 0, 29, 1, "\202".repeat(16_000)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void http2ResponsesToAClient(boolean streamed) throws Exception {
        String url = "http://localhost:" + puppets.listen(PEERS, false, false) + "/";
        HttpClient client = rig.closeLater(HttpClient.builder(client())
                .only(HttpVersion.HTTP_2)
                .responseTimeout(LONG)
                .pingInterval(LONG)
                .build());
        IntStream.range(0, PEERS)
                .forEach(_ -> client.connect(url).thenAccept(connection -> {
                    var _ = streamed ? connection.stream(Request.get("/")) : connection.send(Request.get("/"));
                }));
        puppets.send(http2(4, 0, 0, 1, ""));
        play(
                http2(1, 4, 1, 1, "\210@\1a\177\200\36" + "v".repeat(3967) + "\276".repeat(10)),
                http2(0, 0, 1, 1, "d".repeat(16_000)),
                http2(0, 0, 1, 1, "d".repeat(16_000)));
    }

    @Test
    void webSocketMessagesToAServer() throws Exception {
        serve(
                false,
                http(request -> SOCKETS.accept(request, p -> p.offload((_, message) -> hold(message))))
                        .build());
        puppets.send(head(
                "GET /",
                "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Extensions: permessage-deflate\r\n"
                        + PADDING));
        playMessages(true);
    }

    @Test
    void aClientHelloThatIsNotFollowedUp() throws Exception {
        serve(false, TlsFlavour.lines(serverTls, (_, _) -> {}));
        play(
                Bytes.copyOf(TlsFlavour.hello("x25519")),
                record(23, NOISE.slice(0, 16_000)).slice(0, 15_000));
    }

    @Test
    void aLongClientHello() throws Exception {
        serve(false, TlsFlavour.lines(serverTls, (_, _) -> {}));
        play(record(22, longHandshake(1)), record(22, NOISE.slice(0, 15_000)));
    }

    @Test
    void aProxyHeader() throws Exception {
        serve(false, ProxyProtocol.before(LONG, Loops.ECHO));
        var header = new Buffer()
                .write(Bytes.of("\r\n\r\n\0\r\nQUIT\n"))
                .writeShort(0x2111)
                .writeShort(12 + 3 + 60_000)
                .write(new byte[12])
                .writeByte(0xe0)
                .writeShort(60_000)
                .write(new byte[60_000]);
        play(header.readBytes(header.size()), Bytes.of("l".repeat(20_000)));
    }

    @Test
    void aLongServerHello() throws Exception {
        int port = puppets.listen(PEERS, false, false);
        var client = client().pipeline(p -> p.add(clientTls.stage("localhost")).handle((_, _) -> {}));
        IntStream.range(0, PEERS).forEach(_ -> client.connect(Rig.LOOPBACK.getHostAddress(), port));
        play(record(22, longHandshake(2)), record(22, NOISE.slice(0, 15_000)));
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false"})
    void httpResponsesToAClient(boolean tls, boolean streamed) throws Exception {
        var request = Request.get((tls ? "https" : "http") + "://localhost:" + puppets.listen(PEERS, tls, false) + "/");
        // A client's TLS session also keeps the server's certificates and a ticket.
        allowedBytes += tls ? 4 * KIB : 0;
        HttpClient client = httpClient();
        IntStream.range(0, PEERS).forEach(_ -> {
            var _ = streamed ? client.stream(request) : client.send(request);
        });
        play(
                Bytes.of("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n" + PADDING + "\r\n"),
                CHUNKS,
                Bytes.of(PADDING + "\r\n"));
    }

    @Test
    void webSocketMessagesToAClient() throws Exception {
        String url = "ws://localhost:" + puppets.listen(PEERS, false, true) + "/";
        HttpClient client = httpClient();
        IntStream.range(0, PEERS)
                .forEach(_ -> SOCKETS.connect(client, url, p -> p.offload((_, message) -> hold(message))));
        playMessages(false);
    }

    private void playMessages(boolean masked) throws Exception {
        byte[] deflated = new byte[KIB];
        int size;
        try (var deflater = new Deflater(Deflater.BEST_SPEED, true)) {
            deflater.setInput(new byte[LARGE]);
            size = deflater.deflate(deflated, 0, KIB, Deflater.SYNC_FLUSH) - 4;
        }
        Bytes small = Bytes.copyOf(deflated, 0, size);
        play(
                fragment(0x02, masked, NOISE.slice(0, 33_000)),
                fragment(0x80, masked, NOISE.slice(0, 33_000)),
                fragment(0xc2, masked, small),
                fragment(0x42, masked, small));
    }

    private void play(Bytes... parts) throws Exception {
        Rig.await("all are connected", () -> group.next().connections() == PEERS);
        long mostCharged = 0;
        for (int index = 0; index < parts.length; index++) {
            Bytes part = parts[index];
            int sent = 0;
            for (int stop : new int[] {part.size() * 6 / 10, part.size() - 1, part.size()}) {
                puppets.send(part.slice(sent, stop));
                sent = stop;
                awaitQuiet();
                Usage usage = usage();
                long charged = usage.charged;

                mostCharged = Math.max(mostCharged, charged);
                assertThat((usage.live - heapBefore - charged) / PEERS)
                        .as(
                                "uncharged bytes for each connection beside %d charged, %d bytes into part %d",
                                charged / PEERS, stop, index)
                        .isLessThan(allowedBytes);
                assertThat(group.next().connections())
                        .as("connections that are still open, %d bytes into part %d", stop, index)
                        .isEqualTo(PEERS);
            }
        }
        assertThat(mostCharged / PEERS).as("the most that each was charged").isGreaterThan(UNCHARGED_BYTES);
    }

    private void awaitQuiet() throws Exception {
        EventLoop loop = group.next();
        List<Long> before;
        List<Long> now = List.of();
        do {
            before = now;
            Thread.sleep(10L * Program.SLOWNESS);
            now = Rig.callOn(loop, () -> List.of(LoopStats.of(loop).bytesRead(), Internals.chargedBytes(loop)));
        } while (!now.equals(before));
    }

    private record Usage(long live, long charged) {}

    private Usage usage() throws Exception {
        EventLoop loop = group.next();
        return Rig.callOn(loop, () -> {
            Census.forget();
            System.gc();
            long used = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getCollectionUsage() != null)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
            return new Usage(used - Internals.freePooledBytes(loop), Internals.chargedBytes(loop));
        });
    }

    private void serve(boolean tls, Initializer pipeline) throws Exception {
        Server server = Rig.bind(new ServerBootstrap(group)
                .sendBufferBytes(4096)
                .writeTimeout(LONG)
                .pipeline(p -> pipeline.initialize(tls ? p.add(serverTls.stage()) : p)));
        puppets.connect(PEERS, server.port(), tls);
    }

    private Bootstrap client() {
        return new Bootstrap(group).connectTimeout(LONG).resolver(_ -> List.of(Rig.LOOPBACK));
    }

    private HttpClient httpClient() {
        return rig.closeLater(HttpClient.builder(client())
                .tls(clientTls)
                .pool(PoolLimits.DEFAULT.maxChannels(PEERS).acquireTimeout(LONG))
                .responseTimeout(LONG)
                .build());
    }

    private static HttpServer.Builder http(HttpHandler handler) {
        return HttpServer.builder(handler).headTimeout(LONG).idleTimeout(LONG);
    }

    private <T> T hold(T message) {
        try {
            testOver.join();
            return message;
        } finally {
            Reference.reachabilityFence(message);
        }
    }

    private <T> CompletableFuture<T> later(T message) {
        return testOver.thenApply(_ -> message);
    }

    private static Response answerTo(Request request) {
        return Response.ofText(request.method());
    }

    private static Bytes head(String line, String fields) {
        return Bytes.of(line + " HTTP/1.1\r\nHost: a\r\n" + fields + "\r\n");
    }

    private static Bytes frames(int count, int size) {
        var out = new Buffer();
        IntStream.range(0, count).forEach(_ -> out.writeInt(size).write(NOISE.slice(0, size)));
        return out.readBytes(out.size());
    }

    /** The same frame of HTTP/2 on so many streams. */
    private static Bytes http2(int type, int flags, int firstStream, int streams, String payload) {
        var out = new Buffer();
        IntStream.range(0, streams)
                .forEach(i -> out.writeInt(payload.length() << 8 | type)
                        .writeByte(flags)
                        .writeInt(firstStream + 2 * i)
                        .writeString(payload, ISO_8859_1));
        return out.readBytes(out.size());
    }

    /** A WebSocket frame of 126 to 65,535 bytes, with a mask of zeros if any. */
    private static Bytes fragment(int first, boolean masked, Bytes payload) {
        var out = new Buffer()
                .writeByte(first)
                .writeByte(masked ? 0xfe : 0x7e)
                .writeShort(payload.size())
                .write(new byte[masked ? 4 : 0])
                .write(payload);
        return out.readBytes(out.size());
    }

    /** The first 16,000 bytes of a handshake message of twice that. */
    private static Bytes longHandshake(int type) {
        return new Buffer()
                .writeInt(type << 24 | 32_000)
                .writeShort(0x0303)
                .write(new byte[15_994])
                .readBytes(16_000);
    }

    private static Bytes record(int type, Bytes content) {
        return new Buffer()
                .writeByte(type)
                .writeShort(0x0303)
                .writeShort(content.size())
                .write(content)
                .readBytes(content.size() + 5);
    }
}
