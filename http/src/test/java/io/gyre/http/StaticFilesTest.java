package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StaticFilesTest extends OverBothVersions {
    @TempDir
    Path folder;

    private Path root;

    @BeforeEach
    void makeSite() throws IOException {
        root = Files.createDirectories(folder.resolve("site/docs")).getParent();
        for (String name : List.of("a.txt", "docs/index.html", ".env", "e b.mjs", "../secret")) {
            Files.writeString(root.resolve(name), "0123456789");
        }
        Files.createSymbolicLink(root.resolve("out"), folder.resolve("secret"));
        Files.createSymbolicLink(root.resolve("up"), folder);
        Files.createSymbolicLink(root.resolve("in.txt"), root.resolve("a.txt"));
    }

    private void serve(Scene scene) throws IOException {
        run(HttpServer.builder(StaticFiles.of(root).under("/s")), scene);
    }

    private Response get(String path, String... fields) {
        return send(Request.get(url + path).headers(Headers.of(fields)));
    }

    @Test
    void filesHaveTypesAndFoldersTheirIndex() throws IOException {
        serve(() -> {
            assertThat(get("/s/in.txt").text()).isEqualTo("0123456789");
            assertThat(get("/s/e%20b.mjs").header("content-type")).isEqualTo("text/javascript; charset=utf-8");
            assertThat(get("/s/docs/").header("content-type")).isEqualTo("text/html; charset=utf-8");
            assertThat(get("/s/docs?q").header("location")).isEqualTo("./docs/?q");
            assertThat(send(Request.of("HEAD", url + "/s/a.txt")).header("content-length"))
                    .isEqualTo("10");
            assertThat(send(Request.post(url + "/s/a.txt")).status()).isEqualTo(405);
        });
    }

    @Test
    void nothingOutsideTheRootOrHiddenIsServed() throws IOException {
        serve(() -> {
            for (String path : List.of(
                    "/s/out",
                    "/s/up/secret",
                    "/s/.env",
                    "/s/%2e%2e/secret",
                    "/s/..%2fsecret",
                    "/s/..%5csecret",
                    "/s/a.txt%00",
                    "/sa.txt",
                    "/s/a.txt/",
                    "/s/",
                    "/s/" + folder + "/secret",
                    "/s/" + "x".repeat(5000))) {
                assertThat(get(path).status()).as(path).isIn(400, 404);
            }
        });
    }

    @Test
    void conditionsAreJudgedByTheValidators() throws IOException {
        Files.setLastModifiedTime(root.resolve("a.txt"), FileTime.fromMillis(86_400_500));
        serve(() -> {
            Response first = get("/s/a.txt");
            String tag = first.header("etag");
            String date = first.header("last-modified");
            assertThat(date).isEqualTo("Fri, 02 Jan 1970 00:00:00 GMT");
            assertThat(get("/s/a.txt", "if-none-match", "\"x\", W/" + tag).status())
                    .isEqualTo(304);
            assertThat(get("/s/a.txt", "if-modified-since", date).status()).isEqualTo(304);
            assertThat(get("/s/a.txt", "if-modified-since", date, "if-none-match", "\"x\"")
                            .status())
                    .isEqualTo(200);
            assertThat(get("/s/a.txt", "if-modified-since", "yesterday").status())
                    .isEqualTo(200);
            assertThat(get("/s/a.txt", "if-match", "\"x\"").status()).isEqualTo(412);
            assertThat(get("/s/a.txt", "if-range", tag, "range", "bytes=1-1").text())
                    .isEqualTo("1");
            assertThat(get("/s/a.txt", "if-range", "\"x\"", "range", "bytes=1-1")
                            .status())
                    .isEqualTo(200);
        });
    }

    @Test
    void rangesAreCutToTheFile() throws IOException {
        serve(() -> {
            Map.of("2-4", "2-4 234", "7-", "7-9 789", "-2", "8-9 89", "8-99999999999999999999", "8-9 89")
                    .forEach((range, part) -> {
                        Response response = get("/s/a.txt", "range", "bytes=" + range);
                        assertThat(response.status()).isEqualTo(206);
                        assertThat(response.header("content-range") + " " + response.text())
                                .isEqualTo("bytes " + part.replace(" ", "/10 "));
                    });
            assertThat(get("/s/a.txt", "range", "bytes=10-").header("content-range"))
                    .isEqualTo("bytes */10");
            assertThat(get("/s/a.txt", "range", "bytes=-0").status()).isEqualTo(416);
            assertThat(get("/s/a.txt", "range", "bytes=0-1,4-5").status()).isEqualTo(200);
        });
    }

    @Test
    void aPrecompressedVariantIsSentUnlessItIsOutOfDateOrOutside() throws IOException {
        Files.writeString(root.resolve("a.txt.br"), "brotli");
        Files.setLastModifiedTime(Files.writeString(root.resolve("a.txt.gz"), "stale"), FileTime.fromMillis(0));
        Files.createSymbolicLink(root.resolve("a.txt.zst"), folder.resolve("secret"));
        serve(() -> {
            Response packed = get("/s/a.txt", "accept-encoding", "gzip, br");
            assertThat(packed.text() + " " + packed.header("content-encoding")).isEqualTo("brotli br");
            Response plain = get("/s/a.txt", "accept-encoding", "gzip, zstd");
            assertThat(plain.header("content-encoding")).isNull();
            assertThat(plain.header("etag")).isNotEqualTo(packed.header("etag"));
        });
    }

    @Test
    void resourcesAreServedFromAJar() throws IOException {
        run(HttpServer.builder(StaticFiles.ofResources(Test.class, "/META-INF")), () -> {
            assertThat(get("/MANIFEST.MF", "range", "bytes=1-7").text()).isEqualTo("anifest");
            assertThat(get("/MANIFEST.MF", "if-none-match", get("/MANIFEST.MF").header("etag"))
                            .status())
                    .isEqualTo(304);
        });
    }
}
