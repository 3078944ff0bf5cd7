package io.gyre.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.fixtures.Program;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** HTTP/2 against other implementations. */
@Timeout(180)
class Http2PeersTest {
    private static final Authority AUTHORITY = new Authority(Authority.KeyType.EC);
    private static final byte[] NOISE = new byte[900_000];

    @TempDir
    static Path folder;

    private static ExampleProcess http;
    private static ExampleProcess https;
    private static Path identity;
    private static Path source;

    @BeforeAll
    static void start() throws Exception {
        new Random(1).nextBytes(NOISE);
        source = Files.write(folder.resolve("bytes"), NOISE);
        identity = Authority.write(AUTHORITY.issue("127.0.0.1"), folder.resolve("identity.pem"));
        http = new ExampleProcess("http --port 0");
        https = new ExampleProcess("https --port 0 --cert " + identity);
    }

    @AfterAll
    static void stop() throws Exception {
        try (var _ = http;
                var _ = https) {
            assertThat(http.output() + https.output()).doesNotContain("WARNING", "SEVERE");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void curlGetsItsUploadBack(boolean secure) throws Exception {
        Path copy = folder.resolve("copy");
        String trust = AUTHORITY.writeTrust(folder.resolve("trust.pem")).toString();
        assertThat(Program.start(
                                "curl",
                                "-sS",
                                "--cacert",
                                trust,
                                secure ? "--http2" : "--http2-prior-knowledge",
                                "--data-binary",
                                "@" + source,
                                "-w",
                                "%{http_version}",
                                "-o",
                                copy.toString(),
                                secure ? https.url("https", "/") : http.url("http", "/"))
                        .finish(""))
                .isEqualTo("2");
        assertThat(copy).hasBinaryContent(NOISE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-c 0 -c 4096", "-w 8 -W 16", "--continuation", "-b 255", "--no-dep"})
    void nghttpIsAnswered(String options) throws Exception {
        var arguments =
                Stream.concat(Stream.of(options.split(" ")), Stream.of("-m", "20", http.url("http", "/plaintext")));
        assertThat(Program.start("nghttp", arguments.toArray(String[]::new)).finish(""))
                .isEqualTo("Hello, World!".repeat(20));
    }

    @Test
    void nodeHasMoreBodiesEchoedThanThereAreStreams() throws Exception {
        assertThat(Program.start("node", script(), http.url("http", "/")).finish(""))
                .contains("150 echoed");
    }

    @Test
    void theJdksClientNegotiatesItAndGetsItsUploadBack() throws Exception {
        var trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        trusted.setCertificateEntry("authority", AUTHORITY.certificate());
        var managers = TrustManagerFactory.getInstance("PKIX");
        managers.init(trusted);
        var context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        try (var jdk = java.net.http.HttpClient.newBuilder().sslContext(context).build()) {
            var response = jdk.send(
                    HttpRequest.newBuilder(URI.create(https.url("https", "/")))
                            .POST(HttpRequest.BodyPublishers.ofByteArray(NOISE))
                            .build(),
                    HttpResponse.BodyHandlers.ofByteArray());
            assertThat(response.version()).isEqualTo(java.net.http.HttpClient.Version.HTTP_2);
            assertThat(response.body()).isEqualTo(NOISE);
        }
    }

    @Test
    void chromiumLoadsAPageAndOpensAWebSocketOnTheSameConnection() throws Exception {
        var heard = new CompletableFuture<String>();
        Response page = Response.ok()
                .header("content-type", "text/html")
                .body(
                        "<script>s = new WebSocket('wss://' + location.host + '/ws'); s.onopen = () => s.send('hello')</script>");
        try (var group = new EventLoopGroup(1)) {
            var site = HttpServer.of(request -> request.hasPath("/ws")
                    ? WebSocket.DEFAULT.accept(
                            request,
                            p -> p.handle((_, message) ->
                                    heard.complete(request.version() + " " + ((Message.Text) message).text())))
                    : page);
            var tls = ServerTls.of(TlsIdentity.pem(identity));
            Server server = new ServerBootstrap(group)
                    .pipeline(p -> site.initialize(p.add(tls.stage())))
                    .bind("127.0.0.1", 0)
                    .join();
            try (var _ = Chromium.start("--ignore-certificate-errors", "https://127.0.0.1:" + server.port())) {
                assertThat(heard.get(Program.PATIENCE_SECONDS, SECONDS)).isEqualTo("HTTP/2.0 hello");
            }
        }
    }

    @Test
    void theClientHasBodiesEchoedByNodePastItsLimitOnStreams() throws Exception {
        try (var node = Program.start("node", script())) {
            List<Response> responses = postMany("http://127.0.0.1:" + node.awaitOutput("port (\\d+)\\."));
            assertThat(responses)
                    .allMatch(response -> "42".equals(response.trailers().get("x-sum")));
        }
    }

    @Test
    void theClientHasBodiesEchoedByNghttpd() throws Exception {
        int port;
        try (var free = new ServerSocket(0, 1, ExampleProcess.LOOPBACK)) {
            port = free.getLocalPort();
        }
        try (var nghttpd = Program.start(
                "nghttpd",
                "-v",
                "--echo-upload",
                "-b",
                "100",
                "-a",
                "127.0.0.1",
                "" + port,
                identity.toString(),
                identity.toString())) {
            nghttpd.awaitOutput("(listen)");
            assertThat(postMany("https://127.0.0.1:" + port))
                    .allMatch(response -> response.header("server").startsWith("nghttpd"));
        }
    }

    private static List<Response> postMany(String url) {
        try (var group = new EventLoopGroup(1);
                var client = HttpClient.builder(new Bootstrap(group))
                        .only(HttpVersion.HTTP_2)
                        .tls(ClientTls.trusting(AUTHORITY.trust()))
                        .build()) {
            IntFunction<Bytes> bodies = i -> Bytes.copyOf(NOISE, i, 1 + 10_000 * i);
            var calls = IntStream.range(0, 30)
                    .mapToObj(i -> client.send(Request.post(url).body(bodies.apply(i))))
                    .toList();
            IntStream.range(0, 30)
                    .forEach(i -> assertThat(calls.get(i).join().body()).isEqualTo(bodies.apply(i)));
            return calls.stream().map(CompletableFuture::join).toList();
        }
    }

    private String script() throws Exception {
        return Path.of(getClass().getResource("h2-peer.js").toURI()).toString();
    }
}
