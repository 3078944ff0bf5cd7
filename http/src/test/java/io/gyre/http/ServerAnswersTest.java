package io.gyre.http;

import static io.gyre.http.Visitor.EXPECT;
import static io.gyre.http.Visitor.chunk;
import static io.gyre.http.Visitor.describe;
import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.post;
import static io.gyre.http.Visitor.say;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.FileRegion;
import io.gyre.channel.Initializer;
import io.gyre.codec.Codecs;
import io.gyre.testkit.Simulation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerAnswersTest {
    private static final int SEEDS = 10;
    private static final Initializer LINES =
            p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write("<" + line + ">"));

    @Test
    void oneLambdaGetsWholeBodiesWithTheirTrailersAndMayKeepThem() {
        Simulation.run(SEEDS, simulation -> {
            List<Request> kept = new ArrayList<>();
            var visitor = new Visitor(simulation, request -> {
                kept.add(request);
                return describe(request);
            });
            String cookie = "c=" + "\u00e9\u00ff\t.".repeat(8000);
            visitor.send(head("GET /a", "cOOkie: \t" + cookie + " ", "X: 1", "x:", "X:2"), post("/b", "one"))
                    .send(head("PUT /c", "transfer-ENCODING: Chunked"), "002;a=\"b\\\"\" ; c\r\ntw\r\n", chunk("o"))
                    .send("0\r\nSum: 3\r\n\r\n", "\r\n", "GET http://other:81?q=1 HTTP/1.1\nHost: h\n\n")
                    .send(head("OPTIONS *"))
                    .gets("200 /a", "200 /bone", "200 /ctwo", "200 /", "200 *");
            assertThat(kept.get(0).header("COOKIE")).isEqualTo(cookie);
            assertThat(kept.get(0).headers().all("x")).containsExactly("1", "", "2");
            assertThat(kept.get(1).text()).isEqualTo("one");
            assertThat(kept.get(2).trailers().get("sum")).isEqualTo("3");
            assertThat(kept.get(2).header("sum")).isNull();
            assertThat(kept.get(3).host()).isEqualTo("other:81");
            assertThat(kept.get(3).parameter("q")).isEqualTo("1");
        });
    }

    @Test
    void onlyTheEncoderSaysWhereABodyEnds(@TempDir Path folder) throws IOException {
        var file = FileRegion.of(Files.writeString(folder.resolve("f"), "a file"));
        Simulation.run(SEEDS, simulation -> {
            var visitor = new Visitor(simulation, request -> switch (request.path()) {
                case "/file" -> Response.ok().body(file.slice(2, 6));
                case "/lie" -> say("abc").header("Content-Length", "1").header("Transfer-Encoding", "chunked");
                default ->
                    Response.of(Integer.parseInt(request.path().substring(1))).header("content-length", "7");
            });
            visitor.send(head("HEAD /file"), get("/file"), get("/lie"), get("/204"), get("/304"), head("HEAD /200"));
            assertThat(visitor.read()).isEqualTo("""
                    HTTP/1.1 200 OK
                    content-length: 4

                    HTTP/1.1 200 OK
                    content-length: 4

                    fileHTTP/1.1 200 OK
                    content-length: 3

                    abcHTTP/1.1 204 No Content

                    HTTP/1.1 304 Not Modified
                    content-length: 7

                    HTTP/1.1 200 OK
                    content-length: 7

                    """.replace("\n", "\r\n"));
        });
    }

    @Test
    void aLengthOfAnyNumberOfDigitsIsWrittenWhole() {
        Simulation.run(1, simulation -> {
            var visitor = new Visitor(simulation, request -> say("x".repeat(Integer.parseInt(request.parameter("n")))));
            for (int length : new int[] {0, 9, 10, 99, 100, 909, 1000, 9999, 10_000, 12_345}) {
                assertThat(visitor.send(get("/?n=" + length)).peer.readText())
                        .endsWith("\r\ncontent-length: " + length + "\r\n\r\n" + "x".repeat(length));
            }
        });
    }

    @Test
    void aResponseHasOneDateInTheStandardForm() {
        Simulation.run(1, simulation -> {
            var visitor = new Visitor(
                    simulation, request -> request.hasPath("/own") ? say("").header("Date", "then") : say(""));
            String date = visitor.send(get("/")).peer.readText().split("\r\n", -1)[1];
            assertThat(date).matches("date: \\w{3}, \\d\\d \\w{3} \\d{4} \\d\\d:\\d\\d:\\d\\d GMT");
            assertThat(ZonedDateTime.parse(date.substring(6), DateTimeFormatter.RFC_1123_DATE_TIME)
                            .getYear())
                    .isGreaterThan(2024);
            assertThat(visitor.send(get("/own")).peer.readText())
                    .contains("Date: then")
                    .doesNotContain("date:");
        });
    }

    @Test
    void http10IsKeptAliveOnlyIfItAsksAndGetsNoChunksOrInterimResponses() {
        HttpHandler handler = request -> Answer.interim(
                Response.of(103),
                request.hasPath("/stream") ? Response.ok().body(finished("flow")) : describe(request));
        Simulation.run(SEEDS, simulation -> {
            new Visitor(simulation, handler)
                    .send("GET /a HTTP/1.0\r\n\r\n", get("/b"))
                    .getsLast("200 /a close");
            var visitor = new Visitor(simulation, handler).send("GET /a HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n");
            assertThat(visitor.read()).startsWith("HTTP/1.1 200").contains("connection: keep-alive");
            visitor.send("GET /stream HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")
                    .getsLast("200 flow close");
        });
    }

    @Test
    void nothingIsHandledAfterEitherSideSaysClose() {
        Simulation.run(SEEDS, simulation -> {
            List<String> seen = new ArrayList<>();
            HttpHandler handler = request -> {
                seen.add(request.path());
                return Answer.later(CompletableFuture.completedFuture(
                        request.hasPath("/bye") ? say("").header("connection", "close") : say("")));
            };
            new Visitor(simulation, handler)
                    .send(head("GET /a", "Connection: x, Close"), get("/b"))
                    .getsLast("200 close");
            new Visitor(simulation, handler).send(get("/bye"), post("/c", "x")).getsLast("200 close");
            assertThat(seen).containsExactly("/a", "/bye");
        });
    }

    @Test
    void answersKeepTheirOrderTheDepthIsBoundedAndAnUnsafeRequestIsAlone() {
        Simulation.run(SEEDS, simulation -> {
            List<CompletableFuture<Answer>> answers = new ArrayList<>();
            var visitor = new Visitor(
                    simulation,
                    HttpServer.builder(_ -> {
                                answers.add(new CompletableFuture<>());
                                return Answer.later(answers.getLast());
                            })
                            .maxPipelined(2)
                            .build());
            visitor.send(get("/"), get("/"), get("/"), post("/", "x"), get("/"))
                    .peer
                    .shutdownOutput();
            visitor.gets();
            answers.get(1).complete(say("1"));
            visitor.gets();
            assertThat(answers).hasSize(2);
            answers.get(0).complete(say("0"));
            visitor.gets("200 0", "200 1");
            for (int i = 2; i < 4; i++) {
                assertThat(answers).hasSize(i + 1);
                answers.get(i).complete(say("" + i));
                visitor.gets("200 " + i);
            }
            answers.get(4).complete(say("4"));
            visitor.getsLast("200 4 close");
        });
    }

    @Test
    void aHandlerThatFailsGivesA500WithoutInternalsAndTheConnectionGoesOn() {
        Simulation.run(1, simulation -> {
            var visitor = new Visitor(simulation, request -> switch (request.path()) {
                case "/throw" -> throw new AssertionError("secret");
                case "/later" -> Answer.later(CompletableFuture.failedFuture(new IOException("secret")));
                case "/null" -> null;
                case "/split" -> say("").header("x", "secret\r\ny: z");
                case "/101" -> Answer.switching(Response.of(101), LINES);
                case "/busy" ->
                    Answer.offloaded(
                            _ -> {
                                throw new RejectedExecutionException("secret");
                            },
                            Response::ok);
                default -> throw new HttpException(418, "a teapot");
            });
            Stream.of("/throw", "/later", "/null", "/split", "/101", "/busy", "/tea")
                    .forEach(path -> visitor.send(get(path)));
            String text = visitor.read();
            assertThat(Visitor.summarise(text, _ -> false))
                    .containsExactly("500", "500", "500", "500", "500", "503", "418");
            assertThat(text).doesNotContain("secret", "Exception", "Error\n").endsWith("a teapot\n");
        });
    }

    @Test
    void bytesRightBehindAnUpgradeOrAConnectGoToTheNewPipelineOnce() {
        Simulation.run(SEEDS, simulation -> {
            HttpHandler handler = request -> request.hasPath("/plain")
                    ? describe(request)
                    : Answer.switching(Response.of(request.method().equals("CONNECT") ? 200 : 101), LINES);
            for (HttpServer http : List.of(
                    HttpServer.of(handler),
                    HttpServer.builder(handler).offload(simulation.executor()).build())) {
                for (String request : List.of(
                        head("CONNECT host:443"),
                        head("GET /", "Upgrade: lines"),
                        head("POST /", "Upgrade: lines", length(2)) + "ab")) {
                    var visitor = new Visitor(simulation, http)
                            .send(head("GET /plain", "Upgrade: declined"), request, "GET /\n");
                    assertThat(visitor.read())
                            .matches("(?s).*\r\n/plainHTTP/1.1 (200 OK|101 Switching Protocols)\r\n\r\n<GET />\n");
                    simulation.advance(ofSeconds(200));
                    assertThat(visitor.send("more\n").read()).isEqualTo("<more>\n");
                }
            }
        });
    }

    @Test
    void whatFollowsARefusedConnectIsNotTakenForARequest() {
        Simulation.run(
                SEEDS,
                simulation -> new Visitor(simulation, _ -> Response.of(403))
                        .send(head("CONNECT host:80"), get("/meant-for-the-tunnel"))
                        .getsLast("403 close"));
    }

    @Test
    void aSwitchWaitsForABodyThatNobodyReadsAndNeverHappensInsideOne() {
        var http = HttpServer.builder(_ -> Answer.switching(Response.of(101), LINES))
                .streaming(_ -> true)
                .maxBodyBytes(100_000)
                .build();
        Simulation.run(SEEDS, simulation -> {
            var visitor = new Visitor(simulation, http)
                    .send(head("POST /", "Upgrade: lines", EXPECT, length(90_000)))
                    .gets("100");
            assertThat(visitor.send("x".repeat(90_000), "hi\n").read()).endsWith("Protocols\r\n\r\n<hi>\n");
            new Visitor(simulation, http)
                    .send(head("POST /", "Upgrade: lines", length(300_000)), "x\n".repeat(150_000))
                    .getsLast("413 close");
        });
    }

    @Test
    void drainingFinishesWhatIsInFlightAndSaysClose() {
        Simulation.run(SEEDS, simulation -> {
            var slow = new CompletableFuture<Answer>();
            var http = HttpServer.of(request -> request.hasPath("/slow") ? Answer.later(slow) : describe(request));
            var idle =
                    new Visitor(simulation, http).send(post("/", "x"), "\r\n").gets("200 /x");
            var waiting =
                    new Visitor(simulation, http).send(get("/slow"), get("/b")).gets();
            var uploading = new Visitor(simulation, http)
                    .send(head("POST /", length(2)), "a")
                    .gets();
            var asking =
                    new Visitor(simulation, http).send(get("/"), "GET /c HT").gets("200 /");
            var fresh = new Visitor(simulation, http).gets();
            var silent = new Visitor(simulation, http).gets();
            Stream.of(idle, waiting, uploading, asking, fresh, silent)
                    .forEach(visitor -> visitor.server.shutdown(ofSeconds(30)));
            idle.getsLast();
            simulation.advance(ofMillis(900));
            fresh.send(get("/d")).getsLast("200 /d close");
            simulation.advance(ofSeconds(2));
            silent.getsLast();
            slow.complete(say("slow"));
            waiting.getsLast("200 slow", "200 /b close");
            uploading.send("b").getsLast("200 /ab close");
            asking.send("TP/1.1\r\nHost: h\r\n\r\n").getsLast("200 /c close");
        });
    }

    private static BodyStream finished(String text) {
        var writer = new BodyWriter();
        writer.write(text);
        writer.finish();
        return writer.stream();
    }
}
