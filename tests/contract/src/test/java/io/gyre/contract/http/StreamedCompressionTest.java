package io.gyre.contract.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.channel.Bootstrap;
import io.gyre.compression.Compression;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.http.BodyWriter;
import io.gyre.http.EventStream;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpConnection;
import io.gyre.http.HttpHandler;
import io.gyre.http.HttpServer;
import io.gyre.http.HttpVersion;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.ResponseCompression;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What is compressed and inflated off the loop, and what waits for the real clock. */
class StreamedCompressionTest {
    private static final String TEXT =
            IntStream.range(0, 100_000).mapToObj(i -> "line " + i).collect(Collectors.joining());

    private final Rig rig = new Rig(Setup.NIO);

    private Request serve(HttpHandler handler) throws Exception {
        var http = HttpServer.builder(handler).filter(ResponseCompression.DEFAULT.formats(Compression.values()));
        return Request.get("http://127.0.0.1:" + rig.serve(http.build()).port());
    }

    private HttpClient client(HttpVersion version, Compression format) {
        return rig.closeLater(HttpClient.builder(rig.client())
                .only(version)
                .accept(format)
                .maxBodyBytes(2 << 20)
                .build());
    }

    @ParameterizedTest
    @EnumSource
    void longBodiesAndFilesArriveWhole(HttpVersion version, @TempDir Path folder) throws Exception {
        var zip = rig.closeLater(FileSystems.newFileSystem(folder.resolve("a.zip"), Map.of("create", "true")));
        Response page = Response.ofText(TEXT);
        for (Response answer : List.of(
                page,
                page.body(FileRegion.of(Files.writeString(folder.resolve("a"), TEXT))),
                page.body(FileRegion.of(Files.writeString(zip.getPath("a"), TEXT))))) {
            Request request = serve(_ -> answer);
            for (Compression format : Compression.values()) {
                HttpClient client = client(version, format);
                assertThat(Rig.await(client.send(request)).text()).isEqualTo(TEXT);
                assertThat(Rig.await(client.send(request.header("accept-encoding", format.coding())))
                                .body()
                                .size())
                        .isLessThan(TEXT.length() / 3);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachEventArrivesBeforeTheNextIsSent(HttpVersion version) throws Exception {
        for (Compression format : Compression.values()) {
            var opened = new CompletableFuture<EventStream>();
            Request request = serve(it -> {
                opened.complete(EventStream.open(it));
                return opened.getNow(null).response();
            });
            InputStream in =
                    Rig.await(client(version, format).stream(request)).stream().inputStream();
            for (String word : List.of("one", "two")) {
                Rig.await(opened).send(word);
                assertThat(in.readNBytes(11)).asString(UTF_8).isEqualTo("data: " + word + "\n\n");
            }
            in.close();
            Rig.await(opened).send("three");
            Rig.await("its end", () -> opened.join().send("more").isCompletedExceptionally());
        }
    }

    @ParameterizedTest
    @EnumSource
    void theClientsLimitCountsInflatedBytes(HttpVersion version) throws Exception {
        Request request = serve(_ -> Response.ofText("0".repeat(5 << 20)));
        assertThatThrownBy(() -> Rig.await(client(version, Compression.GZIP).send(request)))
                .hasMessageContaining("inflated");
    }

    @Test
    void theOldNameOfGzipIsInflatedToo() throws Exception {
        Response page = Response.ofText("")
                .body(Bulk.gzipped(Bytes.of("hello").toArray()))
                .header("content-encoding", "X-Gzip");
        Response got = Rig.await(client(HttpVersion.HTTP_1_1, Compression.GZIP).send(serve(_ -> page)));
        assertThat(got.body().text()).isEqualTo("hello");
    }

    @ParameterizedTest
    @CsvSource({"HTTP_1_1, false", "HTTP_1_1, true", "HTTP_2, false", "HTTP_2, true"})
    void responsesThatAreGatheredAsTheyInflateTakeTurns(HttpVersion version, boolean streamed) throws Exception {
        int size = 1 << 20;
        Response page = Response.ok().body(Bulk.gzipped(new byte[size])).header("content-encoding", "gzip");
        Request request = serve(_ -> page);
        var small = rig.group(settings -> settings.loops(1).maxBufferedBytes(4L * size));
        HttpClient client = rig.closeLater(
                HttpClient.builder(new Bootstrap(small)).only(version).build());
        var most = new LongAccumulator(Math::max, 0);
        var calls = IntStream.range(0, 50)
                .mapToObj(_ -> (streamed
                                ? client.stream(request)
                                        .thenCompose(it -> it.stream().collect(size))
                                : client.send(request).thenApply(Response::body))
                        .thenApply(body -> {
                            most.accumulate(Internals.chargedBytes(small.next()));
                            return body.size();
                        }))
                .toList();
        for (var call : calls) {
            assertThat(Rig.await(call)).isEqualTo(size);
        }
        assertThat(most.get()).isBetween(size / 2L, 6L * size);
        Rig.await("all is released", () -> Internals.chargedBytes(small.next()) == 0);
    }

    @Test
    void aBurstOfRequestsIsCompressedOnlyAsFarAsThereIsRoom() throws Exception {
        Response page = Response.ofText("").body(Bytes.copyOf(Wire.random(2 << 20, 1)));
        var small = rig.group(settings -> settings.loops(1).maxBufferedBytes(16 << 20));
        var http = HttpServer.builder(_ -> page).filter(ResponseCompression.DEFAULT);
        String url = "http://127.0.0.1:"
                + Rig.bind(rig.server(small, small).pipeline(http.build())).port();
        HttpConnection connection =
                Rig.await(client(HttpVersion.HTTP_2, Compression.GZIP).connect(url));
        Request request = Request.get("/").header("accept-encoding", "gzip");
        var calls = Rig.callOn(
                connection.connection().loop(),
                () -> IntStream.range(0, 90)
                        .mapToObj(_ -> connection.stream(request))
                        .toList());
        assertThat(calls)
                .filteredOn(call -> call.join().header("content-encoding") != null)
                .hasSizeBetween(1, 60);
        calls.forEach(call -> call.join().stream().cancel());
        Rig.await("all is released", () -> Internals.chargedBytes(small.next()) < 16 << 10);
    }

    @Test
    void clientsThatReadNothingLeaveMemoryForOthers(@TempDir Path folder) throws Exception {
        Response page =
                Response.ofText("").body(FileRegion.of(Files.write(folder.resolve("a"), Wire.random(2 << 20, 1))));
        var small = rig.group(settings -> settings.maxBufferedBytes(16 << 20));
        var http = HttpServer.builder(_ -> page)
                .filter(ResponseCompression.DEFAULT)
                .build();
        Request request = Request.get("http://127.0.0.1:"
                        + Rig.bind(rig.server(small, small).pipeline(http)).port())
                .header("accept-encoding", "gzip");
        HttpClient client = client(HttpVersion.HTTP_2, Compression.GZIP);
        List<Response> unread = new ArrayList<>();
        do {
            unread.add(Rig.await(client.stream(request)));
        } while (unread.size() < 1000 && unread.getLast().header("content-encoding") != null);
        assertThat(unread.getLast().header("content-encoding")).isNull();
        unread.forEach(response -> response.stream().cancel());
    }

    @Test
    void aBodyWhoseStreamIsClosedButNotFinishedFailsAndIsLogged() throws Exception {
        var writer = new BodyWriter();
        Request request = serve(_ -> Response.ok().body(writer.stream()));
        writer.outputStream().close();
        assertThatThrownBy(() ->
                        Rig.await(client(HttpVersion.HTTP_1_1, Compression.GZIP).send(request)))
                .hasCauseInstanceOf(IOException.class);
        assertThat(rig.warnings)
                .anyMatch(warning -> String.valueOf(warning.getThrown()).contains("finish()"));
    }
}
