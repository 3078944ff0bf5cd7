package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.channel.Bootstrap;
import io.gyre.fixtures.Program;
import io.gyre.http.BodyWriter;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpConnection;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The HTTP client against a real nginx. */
class NginxTest {
    private static String config(int port, boolean secure) {
        return """
            daemon off;
            master_process off;
            pid pid;
            error_log stderr notice;
            events {}
            http {
              access_log off;
              client_body_temp_path temp;
              proxy_temp_path temp;
              fastcgi_temp_path temp;
              uwsgi_temp_path temp;
              scgi_temp_path temp;
              server {
                listen 127.0.0.1:%d %s;
                ssl_certificate identity.pem;
                ssl_certificate_key identity.pem;
                root .;
                dav_methods PUT;
                keepalive_requests 20;
                gzip on;
                gzip_types *;
                location /connection { return 200 $connection; }
                location /chunked { alias bytes; add_trailer X-Sum 42; }
                location /until-eof { alias bytes; chunked_transfer_encoding off; }
              }
            }
            """.formatted(port, secure ? "ssl" : "");
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void theClientUploadsDownloadsPipelinesAndKeepsItsConnections(String scheme, @TempDir Path folder)
            throws Exception {
        int port;
        try (var free = new ServerSocket(0, 1, ExampleProcess.LOOPBACK)) {
            port = free.getLocalPort();
        }
        var authority = new Authority();
        Authority.write(authority.issue("127.0.0.1"), folder.resolve("identity.pem"));
        Files.writeString(folder.resolve("nginx.conf"), config(port, scheme.equals("https")));
        byte[] noise = new byte[300_000];
        new Random(1).nextBytes(noise);
        Bytes body = Bytes.copyOf(noise);
        String url = scheme + "://127.0.0.1:" + port;

        try (var nginx = Program.start("nginx", "-e", "stderr", "-p", folder.toString(), "-c", "nginx.conf");
                var group = new EventLoopGroup(1);
                var client = HttpClient.builder(new Bootstrap(group))
                        .tls(ClientTls.trusting(authority.trust()))
                        .build()) {
            // It logs this once it listens.
            nginx.awaitOutput("(getrlimit|OS: )");
            var writer = new BodyWriter();
            writer.write(body);
            writer.finish();
            for (Request put : List.of(
                    Request.of("PUT", url + "/bytes").body(body),
                    Request.of("PUT", url + "/expected")
                            .header("expect", "100-continue")
                            .body(body),
                    Request.of("PUT", url + "/file").body(FileRegion.of(Files.write(folder.resolve("source"), noise))),
                    Request.of("PUT", url + "/stream").body(writer.stream()))) {
                assertThat(client.send(put).join().status()).as("%s", put).isEqualTo(201);
                assertThat(client.send(Request.get(put.target())).join().body()).isEqualTo(body);
            }

            Response chunked = client.send(Request.get(url + "/chunked")).join();
            assertThat(chunked.body()).isEqualTo(body);
            assertThat(chunked.trailers().get("x-sum")).isEqualTo("42");

            Response untilEof = client.stream(Request.get(url + "/until-eof").header("accept-encoding", "gzip"))
                    .join();
            assertThat(untilEof.stream().length()).isEqualTo(-1);
            assertThat(new GZIPInputStream(untilEof.stream().inputStream())).hasBinaryContent(noise);

            Request tooLarge = Request.of("PUT", url + "/large").body(Bytes.copyOf(new byte[2 << 20]));
            for (Request refused : List.of(tooLarge, tooLarge.header("expect", "100-continue"))) {
                assertThat(client.send(refused).join().status()).isEqualTo(413);
            }

            assertThat(Stream.generate(() -> client.send(Request.get(url + "/connection"))
                                    .join()
                                    .text())
                            .limit(50)
                            .distinct())
                    .hasSize(3);

            try (HttpConnection connection = client.connect(url).join()) {
                var head = connection.send(Request.of("HEAD", "/bytes"));
                var range = connection.send(Request.get("/bytes").header("range", "bytes=5-9"));
                assertThat(head.join().header("content-length")).isEqualTo("300000");
                assertThat(range.join().body()).isEqualTo(body.slice(5, 10));
            }
        }
    }

    @Test
    void theClientNegotiatesHttp2AndLosesNothingWhenNginxGoesAwayAfterTwentyRequests(@TempDir Path folder)
            throws Exception {
        int port;
        try (var free = new ServerSocket(0, 1, ExampleProcess.LOOPBACK)) {
            port = free.getLocalPort();
        }
        var authority = new Authority();
        Authority.write(authority.issue("127.0.0.1"), folder.resolve("identity.pem"));
        Files.writeString(folder.resolve("nginx.conf"), config(port, true).replace(" ssl;", " ssl http2;"));
        String url = "https://127.0.0.1:" + port;
        try (var nginx = Program.start("nginx", "-e", "stderr", "-p", folder.toString(), "-c", "nginx.conf");
                var group = new EventLoopGroup(1);
                var client = HttpClient.builder(new Bootstrap(group))
                        .tls(ClientTls.trusting(authority.trust()))
                        .build()) {
            nginx.awaitOutput("(getrlimit|OS: )");
            String body = "text".repeat(100_000);
            assertThat(client.send(Request.of("PUT", url + "/bytes").body(body))
                            .join()
                            .status())
                    .isEqualTo(201);
            assertThat(client.send(Request.get(url + "/chunked")).join().text()).isEqualTo(body);
            var calls = Stream.generate(() -> client.send(Request.get(url + "/connection")))
                    .limit(298)
                    .toList();
            assertThat(calls.stream().map(call -> call.join().text()).distinct())
                    .hasSize(15);
        }
    }

    @Test
    void theGatewayCarriesCurlsUploadAndDownloadPastADeadUpstream(@TempDir Path folder) throws Exception {
        int port;
        int dead;
        try (var free = new ServerSocket(0, 1, ExampleProcess.LOOPBACK);
                var other = new ServerSocket(0, 1, ExampleProcess.LOOPBACK)) {
            port = free.getLocalPort();
            dead = other.getLocalPort();
        }
        Authority.write(new Authority().issue("127.0.0.1"), folder.resolve("identity.pem"));
        Files.writeString(folder.resolve("nginx.conf"), config(port, false));
        byte[] noise = new byte[900_000];
        new Random(2).nextBytes(noise);
        Path source = Files.write(folder.resolve("source"), noise);
        try (var nginx = Program.start("nginx", "-e", "stderr", "-p", folder.toString(), "-c", "nginx.conf");
                var gateway = new Program(Program.java(
                        List.of(),
                        Main.class.getName(),
                        "gateway",
                        "--port",
                        "0",
                        "--to",
                        "http://127.0.0.1:" + dead,
                        "--to",
                        "http://127.0.0.1:" + port))) {
            nginx.awaitOutput("(getrlimit|OS: )");
            String url = "http://127.0.0.1:" + gateway.awaitOutput("port (\\d+)");
            assertThat(Program.start(
                                    "curl",
                                    "-sS",
                                    "-H",
                                    "Expect: 100-continue",
                                    "-w",
                                    "%{http_code}",
                                    "-T",
                                    source.toString(),
                                    url + "/bytes")
                            .finish(""))
                    .isEqualTo("201");
            for (String path : List.of("/bytes", "/chunked")) {
                Path copy = folder.resolve("copy");
                assertThat(Program.start("curl", "-sS", "-D", "-", "-o", copy.toString(), url + path)
                                .finish(""))
                        .containsIgnoringCase(path.equals("/bytes") ? "content-length: 900000" : "x-sum: 42");
                assertThat(copy).hasBinaryContent(noise);
            }
        }
    }
}
