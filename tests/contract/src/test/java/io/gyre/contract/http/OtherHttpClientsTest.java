package io.gyre.contract.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.channel.Server;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.Program;
import io.gyre.http.BodyWriter;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.testkit.Authority;
import io.gyre.tls.ServerTls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** curl and the JDK's client against the HTTP server, plain and over TLS. */
class OtherHttpClientsTest {
    private static final byte[] DATA = Wire.random(300_000, 1);

    private final Rig rig = new Rig(Setup.NIO);

    @TempDir
    Path folder;

    private Path file;
    private Path trust;
    private List<String> origins;

    @BeforeEach
    void serve() throws Exception {
        file = Files.write(folder.resolve("data"), DATA);
        var authority = new Authority();
        trust = authority.writeTrust(folder.resolve("trust.pem"));
        var tls = ServerTls.of(authority.issue("localhost", "127.0.0.1"));
        var http = HttpServer.builder(this::answer)
                .streaming(request -> request.hasPath("/streamed"))
                .offload()
                .build();
        Server secure = rig.serve(p -> http.initialize(p.add(tls.stage())));
        origins = List.of("http://127.0.0.1:" + rig.serve(http).port(), "https://127.0.0.1:" + secure.port());
    }

    @Test
    void curlKeepsItsConnectionAndMovesBodiesInEveryFraming() throws Exception {
        for (String origin : origins) {
            assertThat(curl("-w", " %{num_connects};", origin + "/caf%C3%A9?q=a+b", origin + "/?q=c"))
                    .asString(UTF_8)
                    .isEqualTo("/caf\u00e9 a b 1;/ c 0;");
            assertThat(curl("-I", origin + "/file")).asString(UTF_8).contains("content-length: " + DATA.length);
            assertThat(curl(origin + "/file")).isEqualTo(DATA);
            for (String option : List.of("--http1.0", "-HExpect: 100-continue", "-HTransfer-Encoding: chunked")) {
                for (String path : List.of("/collected", "/streamed")) {
                    assertThat(curl(option, "--data-binary", "@" + file, origin + path))
                            .isEqualTo(DATA);
                }
            }
        }
        assertThat(rig.warnings).isEmpty();
    }

    @Test
    void theJdksClientFallsBackFromHttp2AndMovesBodiesInEveryFraming() throws Exception {
        try (var client = HttpClient.newBuilder()
                .proxy(HttpClient.Builder.NO_PROXY)
                .sslContext(trusting())
                .build()) {
            for (String origin : origins) {
                var download = HttpRequest.newBuilder(URI.create(origin + "/file"));
                assertThat(client.send(download.build(), BodyHandlers.ofByteArray())
                                .body())
                        .isEqualTo(DATA);
                assertThat(client.send(download.HEAD().build(), BodyHandlers.ofString())
                                .body())
                        .isEmpty();
                for (String path : List.of("/collected", "/streamed")) {
                    var upload = HttpRequest.newBuilder(URI.create(origin + path));
                    for (HttpRequest request : List.of(
                            upload.PUT(BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(DATA)))
                                    .build(),
                            upload.POST(BodyPublishers.ofByteArray(DATA))
                                    .expectContinue(true)
                                    .build())) {
                        assertThat(client.send(request, BodyHandlers.ofByteArray())
                                        .body())
                                .isEqualTo(DATA);
                    }
                }
            }
        }
        assertThat(rig.warnings).isEmpty();
    }

    private Response answer(Request request) throws IOException {
        return switch (request.path()) {
            case "/file" -> Response.ok().body(FileRegion.of(file));
            case "/collected" -> Response.ok().body(request.body());
            case "/streamed" -> {
                var writer = new BodyWriter();
                try (InputStream in = request.stream().inputStream()) {
                    writer.write(Bytes.copyOf(in.readAllBytes()));
                }
                writer.finish();
                yield Response.ok().body(writer.stream());
            }
            default -> Response.ofText(request.path() + " " + request.parameter("q"));
        };
    }

    private byte[] curl(String... arguments) throws Exception {
        var command = new ArrayList<>(
                List.of(Program.find("curl"), "-q", "-sS", "--noproxy", "*", "--cacert", trust.toString()));
        command.addAll(List.of("--max-time", "" + Rig.PATIENCE_SECONDS));
        command.addAll(List.of(arguments));
        Path output = folder.resolve("output");
        Path errors = folder.resolve("errors");
        Process curl = new ProcessBuilder(command)
                .redirectOutput(output.toFile())
                .redirectError(errors.toFile())
                .start();
        curl.getOutputStream().close();
        assertThat(curl.waitFor())
                .as(() -> command + " printed " + contentOf(errors.toFile()))
                .isZero();
        return Files.readAllBytes(output);
    }

    private SSLContext trusting() throws Exception {
        var store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (InputStream pem = Files.newInputStream(trust)) {
            store.setCertificateEntry(
                    "root", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        var managers = TrustManagerFactory.getInstance("PKIX");
        managers.init(store);
        var context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        return context;
    }
}
