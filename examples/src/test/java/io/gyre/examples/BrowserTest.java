package io.gyre.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.ServerBootstrap;
import io.gyre.fixtures.Program;
import io.gyre.http.Answer;
import io.gyre.http.Cookie;
import io.gyre.http.EventStream;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Multipart;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.ResponseCompression;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ServerTls;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Forms, uploads, cookies, events and compression, with what Chromium and curl send. */
class BrowserTest {
    private static final String PAGE = """
            <!doctype html><meta charset=utf-8><script type=module>
            const post = async (path, body) => (await fetch(path, {method: 'POST', body})).text();
            const upload = new FormData();
            upload.append('a"b', 'é\\nz');
            upload.append('f', new File(['x'.repeat(2_000_000)], 'ü "1";.txt'));
            const events = new EventSource('/events');
            const event = new Promise(done => events.addEventListener('news', it => done(it.lastEventId + it.data)));
            post('/report', [await post('/form', new URLSearchParams({'a b': 'é&+'})), await post('/upload', upload),
                await event, document.cookie].join('|'));
            </script>""";

    private final CompletableFuture<String> report = new CompletableFuture<>();

    private Answer handle(Request request) {
        return switch (request.path()) {
            case "/form" -> Response.ofText(request.form() + " " + request.cookies());
            case "/upload" -> Answer.offloaded(() -> Response.ofText(describe(Multipart.of(request))));
            case "/events" -> {
                var events = EventStream.open(request);
                events.send("news", "7", " a\r\nb");
                yield events.response();
            }
            case "/report" -> Response.ofText("" + report.complete(request.text()));
            default ->
                Response.ok()
                        .header("content-type", "text/html")
                        .body(PAGE)
                        .cookie(Cookie.of("id", "1"))
                        .cookie(Cookie.of("seen", "2").httpOnly(false));
        };
    }

    private static String describe(Multipart form) throws IOException {
        List<String> parts = new ArrayList<>();
        for (Multipart.Part part; (part = form.next()) != null; ) {
            parts.add(part.name() + "="
                    + (part.filename() == null
                            ? part.text()
                            : part.filename() + " " + part.inputStream().transferTo(OutputStream.nullOutputStream())));
        }
        return parts.toString();
    }

    private String serve(EventLoopGroup group, HttpVersion version) {
        var site = HttpServer.builder(this::handle)
                .only(version)
                .filter(ResponseCompression.DEFAULT)
                .streaming(request -> request.hasPath("/upload"))
                .build();
        var tls = ServerTls.of(new Authority(Authority.KeyType.EC).issue("127.0.0.1"));
        return "https://127.0.0.1:"
                + new ServerBootstrap(group)
                        .pipeline(p -> site.initialize(p.add(tls.stage())))
                        .bind("127.0.0.1", 0)
                        .join()
                        .port();
    }

    @ParameterizedTest
    @EnumSource
    void chromium(HttpVersion version) throws Exception {
        try (var group = new EventLoopGroup(1);
                var _ = Chromium.start("--ignore-certificate-errors", serve(group, version))) {
            assertThat(report.get(Program.PATIENCE_SECONDS, SECONDS))
                    .isEqualTo("{a b=[é&+]} {id=1, seen=2}|[a\"b=é\r\nz, f=ü \"1\";.txt 2000000]|7 a\nb|seen=2");
        }
    }

    @ParameterizedTest
    @EnumSource
    void curl(HttpVersion version, @TempDir Path folder) throws Exception {
        Path file = Files.write(folder.resolve("a b.bin"), new byte[2_000_000]);
        String jar = folder.resolve("cookies").toString();
        try (var group = new EventLoopGroup(1)) {
            String url = serve(group, version);
            assertThat(fetch("--compressed", "-i", "-c", jar, url)).contains("content-encoding: gzip", PAGE);
            assertThat(fetch("-b", jar, "--data-urlencode", "a=x &y", "-d", "a=2", url + "/form"))
                    .contains("{a=[x &y, 2]}", "id=1", "seen=2");
            assertThat(fetch("-F", "a=1", "-F", "f=@" + file, url + "/upload")).isEqualTo("[a=1, f=a b.bin 2000000]");
        }
    }

    private static String fetch(String... arguments) throws Exception {
        return Program.start(
                        "curl",
                        Stream.concat(Stream.of("-sSk", "--noproxy", "*"), Stream.of(arguments))
                                .toArray(String[]::new))
                .finish("");
    }
}
