package io.gyre.http;

import static io.gyre.http.Visitor.say;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.channel.Channel;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The same handlers, filters and calls over each version. */
class BothVersionsTest extends OverBothVersions {
    private static final Bytes LARGE = noise(400_000);

    @Test
    void aRequestAndItsResponseArriveAsTheyWereMade() {
        String value = "v\u00e9 ".repeat(7000) + "v";
        run(
                HttpServer.builder(request -> say(String.join(
                                " ",
                                request.method(),
                                request.path(),
                                request.parameter("q"),
                                request.version(),
                                request.scheme(),
                                request.text(),
                                request.trailers().get("t")))
                        .header("X-Long", request.header("x-long"))
                        .trailers(Headers.of("u", "2"))),
                () -> {
                    Response response = send(Request.of("PUT", url + "/a%20b?q=1")
                            .header("X-Long", value)
                            .body("text")
                            .trailers(Headers.of("t", "1")));
                    String spoken =
                            (upstream == null ? version : upstream) == HttpVersion.HTTP_2 ? "HTTP/2.0" : "HTTP/1.1";
                    assertThat(response.text())
                            .isEqualTo("PUT /a b 1 " + spoken + (secure ? " https" : " http") + " text 1");
                    assertThat(response.header("x-long")).isEqualTo(value);
                    assertThat(response.trailers().get("u")).isEqualTo("2");
                });
    }

    @Test
    void everyKindOfAnswerPassesAFilter(@TempDir Path folder) throws IOException {
        FileRegion file = FileRegion.of(Files.write(folder.resolve("file"), LARGE.toArray()));
        List<Outcome> outcomes = new ArrayList<>();
        HttpHandler handler = request -> switch (request.path()) {
            case "/now" -> Response.ok().body(LARGE);
            case "/later" ->
                Answer.later(CompletableFuture.completedFuture(Response.ok().body(LARGE)));
            case "/offloaded" ->
                Answer.interim(
                        Response.of(103), Answer.offloaded(() -> Response.ok().body(LARGE)));
            case "/streamed" -> Response.ok().body(Response.ok().body(LARGE).stream());
            case "/file" -> Response.ok().body(file);
            default -> throw new HttpException(404, "no");
        };
        run(
                HttpServer.builder(handler).filter((request, next) -> {
                    request.outcome().thenAccept(outcomes::add);
                    return next.apply(request).map(response -> response.header("x-seen", "1"));
                }),
                () -> {
                    outcomes.clear();
                    var calls = Stream.of("/now", "/later", "/offloaded", "/streamed", "/file", "/file")
                            .map(path -> client.send(Request.get(url + path)))
                            .toList();
                    assertThat(calls)
                            .map(CompletableFuture::join)
                            .allMatch(response -> response.body().equals(LARGE)
                                    && response.headers().contains("x-seen"));
                    simulation.runUntilIdle();
                    assertThat(outcomes)
                            .hasSize(6)
                            .allMatch(outcome -> outcome.completed() && outcome.bodyBytes() == LARGE.size());
                    assertThat(send(Request.get(url + "/none")).status()).isEqualTo(404);
                    Response head = send(Request.of("HEAD", url + "/file"));
                    assertThat(head.header("content-length") + head.text()).isEqualTo("400000");
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void manyLargeBodiesComeBackAtOnce(boolean streamed) {
        run(HttpServer.builder(request -> Response.ok().body(request.stream())).streaming(_ -> streamed), () -> {
            var calls = IntStream.range(0, 6)
                    .mapToObj(i -> client.send(
                            Request.post(url).header("expect", "100-continue").body(LARGE.slice(i, LARGE.size()))))
                    .toList();
            IntStream.range(0, 6)
                    .forEach(i -> assertThat(calls.get(i).join().body()).isEqualTo(LARGE.slice(i, LARGE.size())));
            assertThat(simulation.elapsed()).isLessThan(Duration.ofSeconds(1));
        });
    }

    @Test
    void aBodyThatNobodyReadsSlowsItsSourceAndNoOtherRequest() {
        var written = new AtomicLong();
        run(
                HttpServer.builder(request -> {
                    var writer = new BodyWriter();
                    if (request.hasPath("/endless")) {
                        fill(writer, written);
                        return Response.ok().body(writer.stream());
                    }
                    return Response.ok().body(LARGE);
                }),
                () -> {
                    written.set(0);
                    Response unread =
                            client.stream(Request.get(url + "/endless")).join();
                    simulation.advance(Duration.ofSeconds(5));
                    assertThat(send(Request.get(url)).body()).isEqualTo(LARGE);
                    assertThat(written.get()).isBetween(1L, 4_000_000L);
                    unread.stream().cancel();
                    simulation.runUntilIdle();
                    assertThat(written).hasValue(-1);
                });
    }

    @Test
    void aBodyThatBreaksOffIsNotTakenForWhole() {
        run(
                HttpServer.builder(_ -> {
                    var writer = new BodyWriter();
                    writer.write("part");
                    writer.fail(new IOException("broken"));
                    return Response.ok().body(writer.stream());
                }),
                () -> {
                    var call = client.send(Request.get(url))
                            .handle((response, failure) -> failure != null || response.status() == 502);
                    assertThat(call.join()).isTrue();
                });
    }

    @Test
    void aCallThatIsGivenUpCancelsItsAnswer() {
        List<CompletableFuture<Answer>> answers = new ArrayList<>();
        run(
                HttpServer.builder(_ -> {
                    answers.add(new CompletableFuture<>());
                    return Answer.later(answers.getLast());
                }),
                () -> {
                    var call = client.send(Request.get(url));
                    simulation.runUntilIdle();
                    assertThat(answers.getLast()).isNotDone();
                    call.cancel(false);
                    simulation.runUntilIdle();
                    assertThat(answers.getLast()).isCancelled();
                });
    }

    @Test
    void theSameLimitsGiveTheSameStatuses() {
        run(
                HttpServer.builder(_ -> Response.ok())
                        .maxBodyBytes(10)
                        .maxHeadBytes(1000)
                        .maxTargetBytes(100),
                () -> {
                    assertThat(send(Request.post(url).body("x".repeat(11))).status())
                            .isEqualTo(413);
                    assertThat(send(Request.post(url).body("x".repeat(11)).trailers(Headers.of("a", "b")))
                                    .status())
                            .isEqualTo(413);
                    assertThat(send(Request.get(url).header("a", "x".repeat(1000)))
                                    .status())
                            .isEqualTo(431);
                    assertThat(send(Request.get(url + "/" + "x".repeat(100))).status())
                            .isEqualTo(414);
                    assertThat(send(Request.post(url).header("expect", "more").body("x"))
                                    .status())
                            .isEqualTo(417);
                });
    }

    @Test
    void aWebSocketIsEchoedAndClosedInOrderOrRefused() {
        run(
                HttpServer.builder(
                        request -> request.hasPath("/ws") && request.method().equals("GET")
                                ? WebSocket.DEFAULT.accept(request, p -> p.offload(Channel::write))
                                : say("page")),
                () -> {
                    assertThat(send(Request.get(url)).text()).isEqualTo("page");
                    var echoed = new CompletableFuture<Message>();
                    Channel<Message> socket = WebSocket.DEFAULT
                            .connect(client, url + "/ws", p -> p.handle((_, message) -> echoed.complete(message)))
                            .join();
                    socket.write(Message.binary(LARGE));
                    simulation.runUntil(echoed::isDone);
                    assertThat(echoed.join()).isEqualTo(Message.binary(LARGE));
                    if (version == HttpVersion.HTTP_2 && upstream == null) {
                        assertThat(server.connections()).isOne();
                    }
                    socket.close();
                    assertThat(socket.connection().closed().join().isOrderly()).isTrue();
                    assertThat(simulation.elapsed()).isLessThan(Duration.ofSeconds(1));
                    assertThatThrownBy(WebSocket.DEFAULT.connect(client, url, p -> p.handle((_, _) -> {}))::join)
                            .hasCauseInstanceOf(UpgradeRefusedException.class);
                });
    }

    @Test
    void aShutdownUnderLoadLosesNoRequestThatWasBegun() {
        var handled = new AtomicInteger();
        run(
                HttpServer.builder(_ -> {
                            handled.incrementAndGet();
                            simulation.sleep(Duration.ofMillis(5));
                            return say("done");
                        })
                        .offload(),
                () -> {
                    handled.set(0);
                    List<CompletableFuture<Response>> calls = new ArrayList<>();
                    for (int i = 0; i < 60; i++) {
                        calls.add(client.send(Request.post(url).body("x")));
                        simulation.advance(Duration.ofMillis(simulation.random().nextInt(2)));
                        if (i == 30) {
                            server.shutdown(Duration.ofSeconds(10));
                        }
                    }
                    simulation.advance(Duration.ofSeconds(5));
                    assertThat(calls)
                            .allMatch(CompletableFuture::isDone)
                            .filteredOn(call -> !call.isCompletedExceptionally()
                                    && call.resultNow().status() == 200)
                            .isNotEmpty()
                            .hasSize(handled.get());
                });
    }

    /** Counts what it writes, and sets that to -1 when no more is wanted. */
    private static void fill(BodyWriter writer, AtomicLong written) {
        CompletableFuture<Void> room;
        do {
            written.addAndGet(10_000);
            room = writer.write(LARGE.slice(0, 10_000));
        } while (room.state() == Future.State.SUCCESS);
        room.whenComplete((_, failure) -> {
            if (failure == null) {
                fill(writer, written);
            } else {
                written.set(-1);
            }
        });
    }

    private static Bytes noise(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(1).nextBytes(bytes);
        return Bytes.copyOf(bytes);
    }
}
