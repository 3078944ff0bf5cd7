package io.gyre.http;

import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.say;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Cancellation, filters and deadlines. */
class RequestLifeTest {
    private static final Duration IDLE = Duration.ofSeconds(75);
    private static final InetSocketAddress CLIENT = new InetSocketAddress(InetAddress.ofLiteral("192.0.2.7"), 5000);

    @Test
    void aResetCancelsThePendingAnswerAndTellsTheRequest() {
        Simulation.run(10, simulation -> {
            var answer = new CompletableFuture<Answer>();
            List<Request> requests = new ArrayList<>();
            var told = new AtomicInteger();
            var visitor = new Visitor(simulation, request -> {
                requests.add(request);
                request.onCancel(told::incrementAndGet);
                return Answer.later(answer).map(response -> response);
            });
            visitor.send(get("/")).gets();
            assertThat(requests.getFirst().isCancelled()).isFalse();
            visitor.peer.wire().reset();
            simulation.runUntilIdle();
            assertThat(answer).isCancelled();
            assertThat(told).hasValue(1);
            assertThat(requests.getFirst().isCancelled()).isTrue();
            assertThat(requests.getFirst().outcome().join())
                    .extracting(Outcome::status, Outcome::completed)
                    .containsExactly(0, false);
        });
    }

    @ParameterizedTest
    @CsvSource({"keep-alive, true", "keep-alive, false", "close, true", "close, false"})
    void afterAnEofTheAnswerHasIdleTimeoutToCome(String connection, boolean comes) {
        Simulation.run(5, simulation -> {
            var answer = new CompletableFuture<Answer>();
            var visitor = new Visitor(simulation, _ -> Answer.later(answer));
            visitor.send(head("GET /", "Connection: " + connection)).peer.shutdownOutput();
            simulation.advance(IDLE.minusSeconds(1));
            if (comes) {
                answer.complete(say("late"));
                visitor.getsLast("200 late close");
            } else {
                simulation.advance(Duration.ofSeconds(12));
                assertThat(answer).isCancelled();
                assertThat(visitor.server.connections()).isZero();
            }
        });
    }

    @Test
    void runningCodeIsNotInterruptedAndItsStreamIsCancelled() {
        Simulation.run(5, simulation -> {
            var writer = new BodyWriter();
            var visitor = new Visitor(
                    simulation,
                    _ -> Answer.offloaded(() -> {
                        simulation.sleep(Duration.ofSeconds(2));
                        return Response.ok().body(writer.stream());
                    }));
            visitor.send(get("/")).gets().peer.wire().reset();
            simulation.advance(Duration.ofSeconds(1));
            assertThat(writer.write("a")).isNotCompletedExceptionally();
            simulation.advance(Duration.ofSeconds(2));
            assertThat(writer.write("b")).isCompletedExceptionally();
        });
    }

    @Test
    void aFilterChangesTheRequestAndEveryKindOfAnswer() {
        HttpHandler handler = request -> switch (request.path()) {
            case "/in/now" -> say("a");
            case "/in/later" -> Answer.later(CompletableFuture.completedFuture(say("b")));
            case "/in/offloaded" -> Answer.interim(Response.of(103), Answer.offloaded(() -> say("c")));
            case "/in/streamed" -> Response.ok().body(say("d").stream());
            case "/in/switch" -> Answer.switching(Response.of(101), p -> p.handle((_, _) -> {}));
            default -> throw new HttpException(404, "no");
        };
        HttpFilter filter = (request, next) -> next.apply(request.target("/in" + request.target()))
                .map(response -> response.header("x-seen", "" + response.status()));
        Simulation.run(5, simulation -> {
            var visitor = new Visitor(
                    simulation, HttpServer.builder(handler).filter(filter).build());
            String text = visitor.send(
                            get("/now"),
                            get("/later"),
                            get("/offloaded"),
                            get("/streamed"),
                            get("/none"),
                            head("GET /switch", "Upgrade: x"))
                    .read();
            assertThat(Visitor.summarise(text, _ -> false))
                    .containsExactly("200 a", "200 b", "103", "200 c", "200 d", "404", "101");
            assertThat(text.lines().filter(line -> line.startsWith("x-seen")))
                    .map(line -> line.substring(8))
                    .containsExactly("200", "200", "200", "200", "404", "101");
        });
    }

    @Test
    void aStreamThatAFilterLeavesOutIsCancelled() {
        Simulation.run(1, simulation -> {
            var writer = new BodyWriter();
            new Visitor(simulation, _ -> Response.ok().body(writer.stream()).map(_ -> say("other")))
                    .send(get("/"))
                    .gets("200 other");
            assertThat(writer.write("a")).isCompletedExceptionally();
        });
    }

    @Test
    void aMadeUpRequestMeetsItsDeadlineOnTheSimulatedClock() {
        Simulation.run(3, simulation -> {
            var never = new CompletableFuture<Answer>();
            var server = HttpServer.of(request -> Answer.later(never)
                    .within(Duration.ofHours(1))
                    .recover(failure -> say(((HttpException) failure).status() + " for "
                            + request.connection().remoteInetAddress().getHostString())));
            assertThat(server.answer(Request.get("/"), simulation.connectionFrom(CLIENT))
                            .join()
                            .text())
                    .isEqualTo("503 for 192.0.2.7");
            assertThat(simulation.elapsed()).isBetween(Duration.ofHours(1), Duration.ofMinutes(61));
            assertThat(never).isCancelled();
        });
    }

    @ParameterizedTest
    @CsvSource({"false, 1, true", "false, 20000, false", "true, 1, false"})
    void onlyACollectedBodyHasALeastRate(boolean streamed, int bytesPerMinute, boolean refused) {
        Simulation.run(3, simulation -> {
            var visitor = new Visitor(
                    simulation,
                    HttpServer.builder(request -> Answer.later(
                                    request.stream().forEach(_ -> {}).thenApply(_ -> say("all"))))
                            .streaming(_ -> streamed)
                            .build());
            visitor.send(head("POST /", Visitor.length(8L * bytesPerMinute)));
            for (int minute = 0; minute < 8 && visitor.server.connections() + (minute == 0 ? 1 : 0) > 0; minute++) {
                simulation.advance(Duration.ofMinutes(1));
                String text = visitor.read();
                if (!text.isEmpty()) {
                    assertThat(refused).isTrue();
                    assertThat(text).contains("408", "minBodyRate");
                    return;
                }
                visitor.send("x".repeat(bytesPerMinute));
            }
            assertThat(refused).isFalse();
            visitor.gets("200 all");
        });
    }

    @Test
    void theAccessLogKeepsAClientsTextAsText() {
        Simulation.run(1, simulation -> {
            List<String> lines = new ArrayList<>();
            var visitor = new Visitor(
                    simulation,
                    HttpServer.builder(request ->
                                    request.hasPath("/never") ? Answer.later(new CompletableFuture<>()) : say("four"))
                            .filter(AccessLog.json(lines::add))
                            .filter(AccessLog.combined(lines::add))
                            .filter(AccessLog.common(lines::add))
                            .build());
            visitor.send(head("GET /a\"b", "User-Agent: x\" \\\t\u009b"), get("/never"))
                    .gets("200 four")
                    .peer
                    .wire()
                    .reset();
            simulation.runUntilIdle();
            assertThat(lines)
                    .hasSize(6)
                    .allMatch(line -> line.matches("[ -~]+"))
                    .anyMatch(
                            line -> line.matches(
                                    "127\\.0\\.0\\.1 - - \\[\\d\\d/\\w{3}/\\d{4}(:\\d\\d){3} \\+0000] \"GET /never HTTP/1.1\" 499 -"))
                    .anyMatch(line -> line.endsWith("\"GET /a\\x22b HTTP/1.1\" 200 4 \"-\" \"x\\x22 \\x5C\\x09\\x9B\""))
                    .anyMatch(line -> line.contains("\"status\":200,\"bytes\":4,")
                            && line.endsWith("\"referer\":null,\"userAgent\":\"x\\u0022 \\u005C\\u0009\\u009B\"}"));
        });
    }

    @Test
    void trailersOfAWholeBodyAreSentAndARefusedHeadHasNoBody() {
        Simulation.run(1, simulation -> {
            var visitor = new Visitor(simulation, request -> Response.ok().body(request.stream()));
            assertThat(visitor.send(head("POST /", Visitor.CHUNKED), Visitor.chunk("a"), "0\r\nx: y\r\n\r\n")
                            .read())
                    .endsWith("1\r\na\r\n0\r\nx: y\r\n\r\n");
            assertThat(visitor.send("HEAD / HTTP/1.1\r\nHost: a:b:c\r\n\r\n").read())
                    .startsWith("HTTP/1.1 400")
                    .endsWith("\r\n\r\n");
            assertThat(visitor.peer.state()).isEqualTo(Peer.State.EOF);
        });
    }

    @ParameterizedTest
    @CsvSource({
        "/static//etc/x, /static/etc/x",
        "//a/./b//, /a/b/",
        "/a/., /a/",
        "/.b/a..c, /.b/a..c",
        "/static/%2Fetc%2Fx,",
        "/a/%5Cb,",
        "/a/b\\c,",
        "/a/%2e%2E/b,"
    })
    void aPathCannotLeadOutOfAFolder(String target, String path) {
        Request request = Request.get(target);
        if (path == null) {
            assertThatThrownBy(request::path).isInstanceOf(HttpException.class);
            assertThat(request.hasPath(target)).isFalse();
        } else {
            assertThat(request.path()).isEqualTo(path);
            assertThat(request.hasPath(path)).isTrue();
        }
    }

    @Test
    void segmentsAndRawPartsKeepWhatThePathDoesNot() {
        Request request = Request.get("/a%2Fb//c?good=1&bad=100%");
        assertThat(request.segments()).containsExactly("a/b", "", "c");
        assertThat(List.of(request.rawPath(), request.rawQuery())).containsExactly("/a%2Fb//c", "good=1&bad=100%");
        assertThat(request.parameter("good")).isEqualTo("1");
        assertThatThrownBy(() -> request.parameter("bad")).isInstanceOf(HttpException.class);
    }
}
