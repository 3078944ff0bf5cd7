package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.compression.Compression;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

class ResponseCompressionTest extends OverBothVersions {
    private static String text(int lines) {
        return IntStream.range(0, lines).mapToObj(i -> "line " + i + "\n").collect(Collectors.joining());
    }

    private static HttpServer.Builder compressing(HttpHandler handler) {
        return HttpServer.builder(handler).filter(ResponseCompression.DEFAULT.formats(Compression.values()));
    }

    private Response accepting(String codings, String path) {
        return send(Request.get(url + path).header("accept-encoding", codings));
    }

    @Test
    void theFormatFollowsWhatTheClientAccepts() {
        run(compressing(_ -> Response.ofText(text(100)).header("etag", "\"1\"").header("vary", "origin")), () -> {
            Map.of(
                            "GZIP",
                            "gzip",
                            "gzip;q=0.5, zstd",
                            "zstd",
                            "*, gzip;q=0",
                            "deflate",
                            "br",
                            "",
                            "identity",
                            "",
                            "gzip;q=0",
                            "")
                    .forEach((accepted, chosen) -> {
                        Response response = accepting(accepted, "/");
                        assertThat(Objects.toString(response.header("content-encoding"), ""))
                                .as(accepted)
                                .isEqualTo(chosen);
                        assertThat(response.header("etag")).isEqualTo(chosen.isEmpty() ? "\"1\"" : "W/\"1\"");
                        assertThat(response.headers().items("vary")).containsExactly("origin", "accept-encoding");
                    });
            assertThat(new GZIPInputStream(accepting("gzip", "/").body().inputStream()))
                    .hasContent(text(100));
        });
    }

    @Test
    void whatIsShortPackedOrPartialIsLeftAlone() {
        Response page = Response.ofText(text(100));
        var answers = List.of(
                Response.ofText("short"),
                Response.ok().header("content-type", "image/png").body(text(100)),
                page.header("cache-control", "no-transform"),
                Response.of(206).header("content-type", "text/plain").body(text(100)));
        run(compressing(request -> answers.get(Integer.parseInt(request.parameter("n")))), () -> {
            for (int n = 0; n < answers.size(); n++) {
                assertThat(accepting("gzip", "/?n=" + n).body())
                        .isEqualTo(answers.get(n).body());
            }
        });
    }

    @Test
    void theClientInflatesWhatItAskedFor() {
        run(
                compressing(request -> Response.ofText(text(100)).header("x-asked", request.header("accept-encoding"))),
                () -> {
                    Response response = send(Request.get(url));
                    assertThat(response.header("x-asked")).isEqualTo("gzip");
                    assertThat(response.header("content-encoding")).isNull();
                    assertThat(response.text()).isEqualTo(text(100));
                    assertThat(send(Request.of("HEAD", url)).status()).isEqualTo(200);
                });
    }

    @Test
    void aCompressedBodyThatIsCutShortFails() {
        var packed = new Buffer();
        try (var encoder = Compression.GZIP.encoder()) {
            encoder.finish(new Buffer().writeString(text(100)), packed);
        }
        Bytes cut = packed.readBytes(packed.size() - 3);
        run(
                HttpServer.builder(
                        _ -> Response.ok().header("content-encoding", "gzip").body(cut)),
                () -> assertThatThrownBy(() -> send(Request.get(url))).hasMessageContaining("ended inside"));
    }
}
