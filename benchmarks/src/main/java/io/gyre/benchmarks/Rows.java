package io.gyre.benchmarks;

import static io.gyre.benchmarks.load.Script.echo;
import static io.gyre.benchmarks.load.Shape.batches;

import io.gyre.benchmarks.Latency.Rate;
import io.gyre.benchmarks.contenders.Calling;
import io.gyre.benchmarks.contenders.Calling.Style;
import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.benchmarks.load.Script;
import io.gyre.benchmarks.load.Shape;
import java.util.List;
import java.util.function.DoubleFunction;
import java.util.stream.Stream;

/** Everything that is timed, in the table's order. "64 × 16 × 1 KiB" is connections, messages in flight and size. */
final class Rows {
    private static final int KIB = 1024;
    private static final int SMALL = Service.SMALL_BYTES;

    private Rows() {}

    static List<Row> all() {
        return Stream.of(
                        frames(),
                        echoes(),
                        offLoop(),
                        codecs(),
                        http(),
                        features(),
                        http2(),
                        grpc(),
                        tls(),
                        otherServers(),
                        clients(),
                        latencies(),
                        loops(),
                        costs())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Row> frames() {
        Script small = echo(Service.FRAMES, SMALL);
        Row headline = rate("frames", 3.5, "length-prefixed frames, 64 × 64 × 32 B", batches(64, 64, small));
        return List.of(
                headline.beside(Contender.THREADS),
                headline.onEpoll(3),
                headline.withoutFlag(2),
                rate(
                        "frames-stages",
                        2,
                        "with an idle timeout and a converting stage",
                        batches(64, 64, echo(Service.STAGES, SMALL))),
                rate("frames-1", 2, "1 × 64 × 32 B", batches(1, 64, small)),
                rate("frames-100", 1, "100 × 16 × 32 B", batches(100, 16, small)),
                rate("frames-10000", 1, "10,000 × 16 × 32 B", batches(10_000, 16, small)),
                new Row(
                        "frames-two-loops",
                        2,
                        "64 × 64 × 32 B, two loops",
                        new ServerRate(Layout.TWO_LOOPS, batches(64, 64, small))),
                rate("frames-1k", 1.4, "64 × 16 × 1 KiB", batches(64, 16, echo(Service.FRAMES, KIB))),
                rate("frames-4k", 1, "64 × 8 × 4 KiB", batches(64, 8, echo(Service.LARGE_FRAMES, 4 * KIB))),
                rate("frames-10k", 1, "64 × 4 × 10 KiB", batches(64, 4, echo(Service.LARGE_FRAMES, 10 * KIB))),
                rate("frames-64k", 1, "16 × 1 × 64 KiB", batches(16, 1, echo(Service.LARGE_FRAMES, 64 * KIB))),
                rate("frames-256k", 1, "8 × 1 × 256 KiB", batches(8, 1, echo(Service.LARGE_FRAMES, 256 * KIB))),
                rate("frames-1m", 1, "8 × 1 × 1 MiB", batches(8, 1, echo(Service.LARGE_FRAMES, KIB * KIB))));
    }

    private static List<Row> echoes() {
        Script small = echo(Service.ECHO, 64);
        Shape churn = Shape.churn(32, small);
        return List.of(
                rate("echo", 1, "raw bytes, 256 × 1 × 64 B", batches(256, 1, small)),
                rate("echo-1", 1, "1 × 1 × 64 B", batches(1, 1, small)),
                rate("echo-10000", 1.1, "10,000 × 1 × 64 B", batches(10_000, 1, small)),
                rate("echo-64k", 1, "16 × 1 × 64 KiB", batches(16, 1, echo(Service.ECHO, 64 * KIB))),
                rate("echo-1m", 1, "8 × 1 × 1 MiB", batches(8, 1, echo(Service.ECHO, KIB * KIB))),
                new Row(
                        "echo-boss",
                        1.1,
                        "256 × 1 × 64 B, a boss and a worker",
                        new ServerRate(Layout.BOSS_AND_WORKER, batches(256, 1, small))),
                rate("churn", 1.3, "connect, one echo, reset", churn),
                new Row(
                        "churn-boss",
                        1.1,
                        "the same, a boss and a worker",
                        new ServerRate(Layout.BOSS_AND_WORKER, churn)));
    }

    private static List<Row> offLoop() {
        return List.of(
                rate(
                        "offload",
                        3,
                        "frames, handled off the loop, 64 × 64 × 32 B",
                        batches(64, 64, echo(Service.OFFLOAD, SMALL))),
                rate("offload-single", 1.4, "256 × 1 × 32 B", batches(256, 1, echo(Service.OFFLOAD, SMALL))),
                rate("offload-64k", 1, "16 × 1 × 64 KiB", batches(16, 1, echo(Service.OFFLOAD, 64 * KIB))),
                blocking("blocking", "frames, in blocking code, 64 × 64 × 32 B", 64, 64, SMALL),
                blocking("blocking-single", "256 × 1 × 32 B", 256, 1, SMALL),
                blocking("blocking-64k", "16 × 1 × 64 KiB", 16, 1, 64 * KIB),
                rate(
                        "foreign-writes",
                        2,
                        "another thread writes, 16 × 256 × 32 B",
                        batches(16, 1, echo(Service.FOREIGN_WRITES, SMALL))),
                rate("broadcast", 1, "100 B to 1,000 channels", Shape.broadcast(1000, 100)),
                rate("broadcast-10k", 1.2, "10 KB to 1,000 channels", Shape.broadcast(1000, 10_000)));
    }

    private static List<Row> codecs() {
        Script[] five = Stream.of(Service.LINES, Service.DELIMITED, Service.VARINT, Service.FIXED, Service.FRAMES)
                .map(service -> echo(service, SMALL))
                .toArray(Script[]::new);
        return List.of(
                rate("lines", 2, "lines as strings, 64 × 64 × 32 B", batches(64, 64, five[0])),
                rate("lines-4k", 1, "64 × 4 × 4 KiB", batches(64, 4, echo(Service.LINES, 4 * KIB))),
                rate("delimited", 2, "delimited frames, 64 × 64 × 32 B", batches(64, 64, five[1])),
                rate("varint", 2, "varint frames, 64 × 64 × 32 B", batches(64, 64, five[2])),
                rate("five-codecs", 2, "five codecs on one loop, 65 × 64 × 32 B", batches(65, 64, five)));
    }

    private static List<Row> http() {
        Script get = Script.get(Service.HTTP);
        Row headline = rate("http-pipelined", 2.7, "HTTP GET, 256 × 16", batches(256, 16, get));
        return List.of(
                headline.beside(Contender.ACTIVEJ, Contender.VERTX),
                headline.onEpoll(2.4),
                headline.withoutFlag(1.7),
                rate(
                        "http-filtered",
                        2.7,
                        "256 × 16, inside a filter",
                        batches(256, 16, Script.get(Service.HTTP_FILTERED))),
                rate("http", 1.3, "256 × 1", batches(256, 1, get)).beside(Contender.ACTIVEJ, Contender.VERTX),
                rate("http-10000", 1, "10,000 × 1", batches(10_000, 1, get)),
                rate(
                                "http-browser",
                                1.5,
                                "256 × 1, 15 browser-like headers",
                                batches(256, 1, Script.browse(Service.HTTP, 15)))
                        .beside(Contender.ACTIVEJ),
                rate(
                        "http-150-headers",
                        1.5,
                        "256 × 1, 150 headers",
                        batches(256, 1, Script.browse(Service.HTTP, 150))),
                rate(
                        "http-offload",
                        1,
                        "256 × 1, handled off the loop",
                        batches(256, 1, Script.get(Service.HTTP_OFFLOAD))),
                rate(
                        "http-64k",
                        1,
                        "POST sent back, 16 × 1 × 64 KiB",
                        batches(16, 1, Script.post(Service.HTTP, 64 * KIB))),
                rate("http-1m", 1, "8 × 1 × 1 MiB", batches(8, 1, Script.post(Service.HTTP, KIB * KIB))),
                rate(
                        "http-streamed-1m",
                        2.5,
                        "the same, streamed",
                        batches(8, 1, Script.post(Service.HTTP_STREAMED, KIB * KIB))),
                rate(
                        "http-streamed",
                        1.3,
                        "streamed, 16 × 1 × 64 KiB",
                        batches(16, 1, Script.post(Service.HTTP_STREAMED, 64 * KIB))),
                rate("gateway", 1.3, "a reverse proxy, 64 × 1", batches(64, 1, Script.get(Service.HTTP_GATEWAY)))
                        .beside(Contender.NGINX),
                rate(
                        "gateway-64k",
                        1.3,
                        "POST sent back, 16 × 1 × 64 KiB",
                        batches(16, 1, Script.post(Service.HTTP_GATEWAY, 64 * KIB))),
                rate("gateway-1m", 1.3, "8 × 1 × 1 MiB", batches(8, 1, Script.post(Service.HTTP_GATEWAY, KIB * KIB))),
                rate(
                                "websocket",
                                2.5,
                                "WebSocket echo, 64 × 64 × 32 B",
                                batches(64, 64, Script.webSocket(Service.WEBSOCKET, SMALL)))
                        .beside(Contender.VERTX),
                rate(
                        "websocket-60k",
                        1,
                        "16 × 1 × 60 KiB",
                        batches(16, 1, Script.webSocket(Service.WEBSOCKET, 60 * KIB))));
    }

    private static List<Row> features() {
        return List.of(
                rate("http-gzip", 1, "4 KiB of JSON sent back in gzip, 64 × 1", batches(64, 1, Script.gzip(4 * KIB))),
                rate(
                        "http-static",
                        1,
                        "a static file, 64 × 1 × 4 KiB",
                        batches(64, 1, Script.page(Workshop.PAGE_BYTES))),
                rate(
                        "websocket-bytes",
                        1,
                        "WebSocket as a byte stream, 64 × 1 × 1 KiB",
                        batches(64, 1, Script.webSocket(Service.WEBSOCKET_BYTES, KIB))),
                rate(
                        "rate-limit",
                        1,
                        "frames under a rate limit, 64 × 64 × 32 B",
                        batches(64, 64, echo(Service.LIMITED, SMALL))),
                new Row(
                        "parse-fields",
                        1,
                        "writing and reading 60 little-endian and 24-bit fields",
                        new InProcess("fields", 0)),
                new Row("parse-gzip", 1, "1 KiB of JSON into a gzip stream, and out", new InProcess("gzip", 0)),
                new Row("parse-zstd", 1, "the same in zstd", new InProcess("zstd", 0)),
                new Row("parse-cookie", 1, "finding the last of three cookies", new InProcess("cookie", 0)),
                new Row("parse-cookies", 1, "reading all three", new InProcess("cookies", 0)),
                new Row("parse-form", 1, "reading a form of ten fields", new InProcess("form", 0)),
                new Row("parse-multipart", 1, "reading a field and a file of 256 KiB", new InProcess("multipart", 0)));
    }

    private static List<Row> http2() {
        Script get = Script.get(Service.H2);
        return List.of(
                rate("h2", 3, "HTTP/2 GET, 16 × 64", Shape.streams(16, 64, get)),
                rate("h2-single", 1.2, "256 × 1", Shape.streams(256, 1, get)),
                rate("h2-1000", 3, "1 × 1,000", Shape.streams(1, 1000, get)),
                rate(
                        "h2-browser",
                        2,
                        "16 × 64, 15 browser-like headers",
                        Shape.streams(16, 64, Script.browse(Service.H2, 15))),
                rate(
                        "h2-post",
                        2,
                        "POST sent back, 16 × 16 × 1 KiB",
                        Shape.streams(16, 16, Script.post(Service.H2, KIB))),
                rate(
                        "h2-offload",
                        1,
                        "16 × 64, handled off the loop",
                        Shape.streams(16, 64, Script.get(Service.H2_OFFLOAD))),
                rate("h2-tls", 2.5, "16 × 64, over TLS", Shape.streams(16, 64, Script.get(Service.H2_TLS))),
                new Row(
                        "h2-idle-heap",
                        2,
                        "heap for each of 10,000 idle connections",
                        MarginalFootprint.ofStreams(10_000, 0)),
                new Row(
                        "h2-stream-heap",
                        2,
                        "heap for each of 5,000 requests that wait",
                        MarginalFootprint.ofStreams(50, 100)));
    }

    private static List<Row> grpc() {
        Script unary = Script.grpc(Service.GRPC, 100);
        return List.of(
                rate("grpc", 4, "unary gRPC with protobuf, 16 × 64 × 100 B", Shape.streams(16, 64, unary)),
                rate(
                        "grpc-offload",
                        5,
                        "`grpc` on the default executor",
                        Shape.streams(16, 64, Script.grpc(Service.GRPC_OFFLOAD, 100))),
                rate("grpc-tls", 1, "on the loop, over TLS", Shape.streams(16, 64, Script.grpc(Service.GRPC_TLS, 100))),
                rate("grpc-1m", 1, "4 × 1 × 1 MiB", Shape.calls(4, 1, KIB * KIB, false)),
                rate("grpc-streaming", 1, "messages both ways, 4 × 256 × 100 B", Shape.calls(4, 256, 100, true)),
                new Row(
                        "grpc-p99",
                        1,
                        "p99 of unary calls at half of grpc-netty's peak rate",
                        new Latency(Layout.ONE_LOOP, 64, unary, Rate.ofPeak(0.5), 99, null)),
                client(
                        "grpc-client",
                        2,
                        "the asynchronous stub, 1 × 256 × 100 B",
                        new Calling(Style.GRPC, 1, 256, 100)),
                client(
                        "grpc-client-blocking",
                        2,
                        "the blocking stub, 1 × 100 × 100 B",
                        new Calling(Style.GRPC_BLOCKING, 1, 100, 100)));
    }

    private static List<Row> tls() {
        Script small = echo(Service.TLS_ECHO, 64);
        Script get = Script.get(Service.HTTPS);
        return Stream.of(
                        rate("https-pipelined", 2, "HTTPS GET, 64 × 16", batches(64, 16, get)),
                        rate("https", 1.25, "64 × 1", batches(64, 1, get)),
                        rate("tls-handshake", 1.25, "full TLS 1.3 handshakes, P-256", Shape.churn(16, small)),
                        rate("tls-resumed", 1.25, "resumed handshakes, with one echo", Shape.resuming(16, small)),
                        rate(
                                "tls-rsa",
                                1,
                                "full handshakes, RSA-2048",
                                Shape.churn(16, echo(Service.TLS_RSA_ECHO, 64))),
                        rate(
                                "tls-64k",
                                1.2,
                                "TLS echo, 16 × 1 × 64 KiB",
                                batches(16, 1, echo(Service.TLS_ECHO, 64 * KIB))),
                        new Row(
                                "tls-idle",
                                1.5,
                                "heap and native memory for each of 8,000 idle TLS connections",
                                MarginalFootprint.ofTls(8000)))
                .flatMap(row -> Stream.of(row, row.onJdkTls()))
                .toList();
    }

    private static List<Row> otherServers() {
        return List.of(
                rate("udp", 1, "UDP echo, 64 × 1 × 64 B", Shape.datagrams(64, 64)),
                rate("proxy", 1, "TCP proxy, 64 × 1 × 64 B", batches(64, 1, echo(Service.PROXY, 64))),
                rate("proxy-1m", 2.5, "8 × 1 × 1 MiB", batches(8, 1, echo(Service.PROXY, KIB * KIB))),
                rate("proxy-64k", 1.5, "16 × 1 × 64 KiB", batches(16, 1, echo(Service.PROXY, 64 * KIB))),
                rate(
                        "file",
                        1.1,
                        "sending a file, 8 × 1 × 1 MiB",
                        batches(8, 1, Script.file(Service.FILE, Workshop.FILE_BYTES))),
                rate(
                        "file-64k",
                        1.4,
                        "16 × 1 × 64 KiB",
                        batches(16, 1, Script.file(Service.SMALL_FILE, Workshop.FILE_BYTES))));
    }

    private static List<Row> clients() {
        return List.of(
                client(
                        "client-frames",
                        2,
                        "a client's handler, 64 × 64 × 32 B",
                        new Calling(Style.HANDLER, 64, 64, SMALL)),
                client("client-64k", 1, "16 × 1 × 64 KiB", new Calling(Style.HANDLER, 16, 1, 64 * KIB)),
                client(
                        "client-calls",
                        2,
                        "calls with futures, 64 × 64 × 32 B",
                        new Calling(Style.FUTURES, 64, 64, SMALL)),
                client(
                                "client-blocking",
                                1,
                                "a blocking client, 100 × 1 × 32 B",
                                new Calling(Style.BLOCKING, 100, 1, SMALL))
                        .beside(Contender.THREADS),
                client("client-http", 2, "the HTTP client, 64 × 16", new Calling(Style.HTTP, 64, 16, 0)),
                client("client-h2", 2, "over HTTP/2, 16 × 64", new Calling(Style.H2, 16, 64, 0)),
                client("client-h2-pool", 2, "1 × 256, over its pool", new Calling(Style.H2_POOL, 1, 256, 0)),
                client("client-http-pool", 1, "64 × 1, over its pool", new Calling(Style.HTTP_POOL, 64, 1, 0)));
    }

    private static List<Row> latencies() {
        Script frame = echo(Service.FRAMES, SMALL);
        Script tls = echo(Service.TLS_ECHO, 64);
        // At half, the load would have as much to do as the server, and its own queue would be the tail.
        DoubleFunction<Trial> atQuarterPeak = percentile ->
                new Latency(Layout.ONE_LOOP, 64, echo(Service.ECHO, 64), Rate.ofPeak(0.25), percentile, null);
        return List.of(
                new Row("p99", 1, "p99 of echo at a quarter of Netty's peak rate", atQuarterPeak.apply(99)),
                new Row("p99.9", 1, "p99.9 of the same", atQuarterPeak.apply(99.9)),
                new Row(
                                "task-flood",
                                1,
                                "p99 of echo while 5 µs tasks flood the loop",
                                new Latency(
                                        Layout.ONE_LOOP, 4, echo(Service.TASK_FLOOD, 64), Rate.fixed(2000), 99, null))
                        .below(1e6),
                new Row(
                        "fairness",
                        2,
                        "p99 of 16 light connections beside one that floods",
                        new Latency(Layout.ONE_LOOP, 16, frame, Rate.fixed(2000), 99, Shape.flood(frame))),
                new Row(
                        "tls-storm",
                        2,
                        "p99 of 16 TLS connections during 128 handshakes at once",
                        new Latency(
                                Layout.BOSS_AND_WORKER_APART, 16, tls, Rate.fixed(1000), 99, Shape.churn(128, tls))));
    }

    private static List<Row> loops() {
        return Stream.of(
                        new Row(
                                "execute-remote",
                                3,
                                "`execute` from another thread",
                                new InProcess("executeRemote", 0)),
                        new Row("execute-local", 2, "`execute` from the loop", new InProcess("executeLocal", 0)),
                        new Row(
                                "timers",
                                2,
                                "cancel and schedule, 10,000 pending",
                                new InProcess("replaceTimers", 10_000)),
                        new Row("timers-million", 1.5, "1,000,000 pending", new InProcess("replaceTimers", 1_000_000)))
                .map(row -> row.beside(Contender.EXECUTOR))
                .toList();
    }

    /** Netty's NIO transport starts soonest, and may take least memory. */
    private static List<Row> costs() {
        Row startup = new Row("startup", 1, "JVM start to first answer", new Startup());
        return Stream.of(
                        startup,
                        startup.withoutFlag(1),
                        new Row(
                                "idle-heap",
                                3,
                                "heap for each of 15,000 idle connections",
                                new Footprint(Footprint.Part.HEAP, false)),
                        new Row(
                                "idle-native",
                                1,
                                "memory outside the heap with 15,000 idle connections",
                                new Footprint(Footprint.Part.NATIVE, false)),
                        new Row(
                                "idle-rss",
                                1,
                                "the whole process with them",
                                new Footprint(Footprint.Part.RESIDENT, false)),
                        new Row(
                                "burst-native",
                                1,
                                "memory outside the heap after a burst",
                                new Footprint(Footprint.Part.NATIVE, true)),
                        new Row(
                                "burst-rss",
                                1,
                                "the whole process after a burst",
                                new Footprint(Footprint.Part.RESIDENT, true)))
                .map(row -> row.beside(Contender.NETTY_NIO))
                .toList();
    }

    private static Row rate(String name, double lead, String work, Shape shape) {
        return new Row(name, lead, work, new ServerRate(Layout.ONE_LOOP, shape));
    }

    private static Row blocking(String name, String work, int connections, int depth, int size) {
        return rate(name, 1, work, batches(connections, depth, echo(Service.BLOCKING, size)))
                .beside(Contender.THREADS);
    }

    private static Row client(String name, double lead, String work, Calling calling) {
        return new Row(name, lead, work, new ClientRate(calling));
    }
}
