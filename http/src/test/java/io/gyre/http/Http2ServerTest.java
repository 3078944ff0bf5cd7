package io.gyre.http;

import static io.gyre.http.Http2Peer.ACK;
import static io.gyre.http.Http2Peer.CONTINUATION;
import static io.gyre.http.Http2Peer.DATA;
import static io.gyre.http.Http2Peer.END;
import static io.gyre.http.Http2Peer.END_HEADERS;
import static io.gyre.http.Http2Peer.GOAWAY;
import static io.gyre.http.Http2Peer.HEADERS;
import static io.gyre.http.Http2Peer.INITIAL_WINDOW;
import static io.gyre.http.Http2Peer.PING;
import static io.gyre.http.Http2Peer.PREFACE;
import static io.gyre.http.Http2Peer.PRIORITY;
import static io.gyre.http.Http2Peer.RESET;
import static io.gyre.http.Http2Peer.SETTINGS;
import static io.gyre.http.Http2Peer.TABLE_SIZE;
import static io.gyre.http.Http2Peer.WINDOW_UPDATE;
import static io.gyre.http.Http2Peer.frameOf;
import static io.gyre.http.Http2Peer.indexing;
import static io.gyre.http.Http2Peer.literals;
import static io.gyre.http.Http2Peer.number;
import static io.gyre.http.Http2Peer.request;
import static io.gyre.http.Http2Peer.visit;
import static io.gyre.http.Visitor.say;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.http.internal.http2.ErrorCode;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a bare client sees of the server, with the faults that other servers have had. */
class Http2ServerTest {
    private static final HttpHandler PATH = Visitor::describe;

    @Test
    void aPrefaceThatComesByteByByteIsHttp2AndOneAfterARequestIsNot() {
        Simulation.run(10, simulation -> {
            var client = visit(simulation, PATH).get(1, "/a").gets("1 :status: 200", "1 data /a end");
            assertThat(client.last(HEADERS).fields())
                    .contains("content-length: 2")
                    .anyMatch(field -> field.startsWith("date: "));
            new Visitor(simulation, PATH).send(Visitor.get("/"), PREFACE).getsLast("200 /", "505 close");
            new Visitor(
                            simulation,
                            HttpServer.builder(PATH).only(HttpVersion.HTTP_1_1).build())
                    .send(PREFACE)
                    .getsLast("505 close");
        });
    }

    @Test
    void aShutdownServesWhatIsOnItsWayAndAnswersPingsMeanwhile() {
        Simulation.run(10, simulation -> {
            var answer = new CompletableFuture<Answer>();
            var client = visit(simulation, request -> request.hasPath("/slow") ? Answer.later(answer) : say("a"));
            client.get(1, "/slow").gets().server.shutdown(Duration.ofMinutes(1));
            client.gets("goaway 2147483647 NO_ERROR", "ping");
            String ping = client.last(PING).payload();
            client.get(3, "/").frame(PING, ACK, 0, ping);
            client.gets("3 :status: 200", "3 data a end", "goaway 3 NO_ERROR");
            client.get(5, "/").frame(PING, 0, 0, "12345678").gets("5 reset REFUSED_STREAM", "pong");
            answer.complete(say("b"));
            client.gets("1 :status: 200", "1 data b end");
            assertThat(client.peer.state()).isEqualTo(Peer.State.EOF);
        });
    }

    @Test
    void dataThatNobodyReadsGivesTheConnectionItsCreditBack() {
        Simulation.run(1, simulation -> {
            var client = visit(
                    simulation, simulation.serve(Visitor.streaming(_ -> Answer.later(new CompletableFuture<>()))));
            for (int id = 1; id < 40; id += 2) {
                client.post(id, "/", id % 4 == 1 ? "a: b" : "Bad: name").data(id, "x".repeat(100_000), false);
                if (id % 4 == 1) {
                    client.reset(id, ErrorCode.CANCEL);
                }
            }
            assertThat(65_535 + client.creditOf(0) - 2_000_000).isGreaterThan(30_000);
            assertThat(client.heard).noneMatch(frame -> frame.type() == GOAWAY);
        });
    }

    @Test
    void settingsMoveAStreamsWindowEvenBelowZeroButNotTheConnections() {
        Simulation.run(3, simulation -> {
            var client = visit(simulation, _ -> say("x".repeat(100_000)), INITIAL_WINDOW, 1000)
                    .get(1, "/");
            assertThat(client.dataOf(1)).isEqualTo(1000);
            assertThat(client.settings(INITIAL_WINDOW, 100).credit(1, 900).dataOf(1))
                    .isEqualTo(1000);
            assertThat(client.credit(1, 5).dataOf(1)).isEqualTo(1005);
            assertThat(client.settings(INITIAL_WINDOW, 1_000_000).dataOf(1)).isEqualTo(65_535);
            assertThat(client.credit(0, 100_000).dataOf(1)).isEqualTo(100_000);
        });
    }

    @Test
    void aSmallerWindowIsNotHeldAgainstDataThatWasOnItsWay() {
        Simulation.run(3, simulation -> {
            EventLoopGroup group =
                    simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(1 << 20));
            Server server = new ServerBootstrap(group)
                    .pipeline(HttpServer.of(request -> say("" + request.body().size())))
                    .bind(0)
                    .join();
            var client = visit(simulation, server).post(1, "/").gets();
            var holder = Reactor.of(group.next()).budget;
            holder.charge(600_000);
            assertThat(client.data(1, "x", false).last(SETTINGS).number(2)).isEqualTo(2048);
            client.post(3, "/").data(3, "x".repeat(60_000), true).gets("3 :status: 200", "3 data 60000 end");
            holder.charge(-600_000);
            simulation.advance(Duration.ofSeconds(70));
            assertThat(client.data(1, "x", false).last(SETTINGS).number(2)).isEqualTo(128 * 1024);
        });
    }

    @Test
    void aSmallerTableIsAnnouncedAlsoIfItHasGrownAgain() {
        Simulation.run(1, simulation -> {
            var client =
                    visit(simulation, PATH, TABLE_SIZE, 0, TABLE_SIZE, 4096).get(1, "/");
            assertThat(client.last(HEADERS).payload()).startsWith(" ?\u00e1\u001f");
            assertThat(client.get(3, "/").last(HEADERS).payload()).startsWith("\u0088");
        });
    }

    @Test
    void refusedAndOversizedBlocksStillReachTheTable() {
        Simulation.run(3, simulation -> {
            var hold = new CompletableFuture<Answer>();
            var http = HttpServer.builder(request ->
                    request.hasPath("/hold") ? Answer.later(hold) : say(request.header("a") + request.header("b")));
            var client = visit(
                    simulation,
                    simulation.serve(http.maxStreams(1).maxHeadBytes(1000).build()));
            client.frame(
                    HEADERS,
                    END | END_HEADERS,
                    1,
                    request("GET", "/") + literals("big: " + "x".repeat(2000)) + indexing("a: 1"));
            assertThat(client.news()).startsWith("1 :status: 431");
            client.get(3, "/hold")
                    .frame(HEADERS, END_HEADERS, 5, request("POST", "/") + indexing("b: 2"))
                    .data(5, "early", true);
            client.gets("5 reset REFUSED_STREAM").reset(3, ErrorCode.CANCEL);
            client.frame(HEADERS, END | END_HEADERS, 7, request("GET", "/") + "\u00be\u00bf")
                    .gets("7 :status: 200", "7 data 12 end");
        });
    }

    @Test
    void cookiesAreJoinedAndFieldsOfHttp1AreLeftOut() {
        Simulation.run(1, simulation -> {
            var client = visit(
                    simulation,
                    request -> say(request.headers().all("cookie") + request.host())
                            .headers(Headers.of(
                                    "Set-Cookie",
                                    "a",
                                    "Set-Cookie",
                                    " b ",
                                    "Connection",
                                    "keep-alive",
                                    "Keep-Alive",
                                    "1",
                                    "Upgrade",
                                    "x",
                                    "Transfer-Encoding",
                                    "chunked",
                                    "Proxy-Connection",
                                    "x",
                                    "Date",
                                    "now")));
            client.get(1, "/", "cookie: a=1", "x: y", "cookie: b=2").gets("1 :status: 200", "1 data [a=1; b=2]h end");
            assertThat(client.last(HEADERS).fields())
                    .containsExactly(
                            ":status: 200", "set-cookie: a", "set-cookie: b", "date: now", "content-length: 11");
        });
    }

    @Test
    void trailersWaitBehindBlockedDataAndAResponseWithoutABodyIsOneFrame() {
        Simulation.run(3, simulation -> {
            var client = visit(
                    simulation,
                    request -> request.hasPath("/none")
                            ? Response.ok()
                            : say("abc").trailers(Headers.of("t", "1")),
                    INITIAL_WINDOW,
                    1);
            client.get(1, "/")
                    .gets("1 :status: 200", "1 data a")
                    .get(3, "/none")
                    .gets("3 :status: 200 end");
            client.credit(1, 2).gets("1 data bc", "1 t: 1 end");
        });
    }

    @Test
    void anEarlyResponseEndsWithAResetThatIsNoError() {
        Simulation.run(
                3,
                simulation -> visit(simulation, simulation.serve(Visitor.streaming(_ -> Response.of(421))))
                        .post(1, "/")
                        .gets("1 :status: 421 end", "1 reset NO_ERROR")
                        .data(1, "late", false)
                        .headers(1, true, "t: 1")
                        .gets());
    }

    @Test
    void unknownFramesAndSettingsAreIgnored() {
        Simulation.run(
                1,
                simulation -> visit(simulation, PATH, 0x1a2a, 7)
                        .frame(0x2a, 0xff, 0, "x")
                        .frame(0x10, 0, 9, "")
                        .frame(PRIORITY, 0, 11, number(0) + "x")
                        .get(1, "/")
                        .gets("1 :status: 200", "1 data / end"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a: b\r\nc: d",
                "a: b\nc",
                "a: \0",
                "a b: c",
                "A: b",
                "a:b: c",
                "a:  b",
                "a: b\t",
                "connection: close",
                "transfer-encoding: chunked",
                "te: gzip",
                "host: other",
                "content-length: 1",
                "content-length: -1",
                ":path: /again",
                ":status: 200",
                ":protocol: websocket",
                ":x: y"
            })
    void aMalformedFieldEndsOnlyItsStreamAndReachesNoHandler(String field) {
        Simulation.run(
                1,
                simulation -> visit(simulation, PATH)
                        .get(1, "/", field)
                        .get(3, "/")
                        .gets("1 reset PROTOCOL_ERROR", "3 :status: 200", "3 data / end"));
    }

    @ParameterizedTest
    @CsvSource({
        "GET, h, '/a b'",
        "GET, h, a",
        "GET, h, http://x/",
        "'G T', h, /",
        "GET, 'h x', /",
        "GET, u@h, /",
        "GET, h, *",
        "GET, h, ''"
    })
    void nothingThatCouldSplitARequestLineReachesAHandler(String method, String authority, String path) {
        Simulation.run(
                1,
                simulation -> visit(simulation, PATH)
                        .headers(
                                1,
                                true,
                                ":method: " + method,
                                ":scheme: http",
                                ":authority: " + authority,
                                ":path: " + path)
                        .gets("1 reset PROTOCOL_ERROR"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"ab", "abcd"})
    void aBodyMustBeAsLongAsItsHeadSays(String body) {
        Simulation.run(
                1,
                simulation -> visit(simulation, PATH)
                        .post(1, "/", "content-length: 3")
                        .data(1, body, true)
                        .gets("1 reset PROTOCOL_ERROR"));
    }

    @Test
    void aSmallResponseDoesNotWaitBehindALargeOne() {
        Simulation.run(3, simulation -> {
            Response large = say("x".repeat(2_000_000));
            var client = visit(
                            simulation,
                            request -> request.hasPath("/large") ? large : say("s"),
                            INITIAL_WINDOW,
                            1 << 30)
                    .credit(0, 1 << 30);
            List<String> frames =
                    client.get(1, "/large").get(3, "/large").get(5, "/small").news();
            assertThat(frames.indexOf("5 data s end")).isBetween(0, frames.size() / 4);
            assertThat(frames.subList(0, frames.size() / 4)).contains("1 data 16384 bytes", "3 data 16384 bytes");
        });
    }

    @Test
    void aStreamWithoutCreditEndsAloneAfterWriteTimeout() {
        Simulation.run(1, simulation -> {
            var client = visit(simulation, request -> say(request.path()), INITIAL_WINDOW, 2)
                    .get(1, "/abc")
                    .gets("1 :status: 200", "1 data /a");
            simulation.advance(Duration.ofSeconds(59));
            client.get(3, "/").gets("3 :status: 200", "3 data / end");
            simulation.advance(Duration.ofSeconds(2));
            client.gets("1 reset CANCEL");
        });
    }

    @Test
    void slowHeadsSilentBodiesAndIdleConnectionsHaveTheirDeadlines() {
        Simulation.run(1, simulation -> {
            var slow = visit(simulation, PATH).gets();
            var silent = visit(simulation, PATH).post(1, "/");
            var idle = visit(simulation, PATH);
            simulation.advance(Duration.ofSeconds(30));
            slow.frame(HEADERS, END, 1, "").gets();
            simulation.advance(Duration.ofSeconds(11));
            slow.gets("goaway 0 NO_ERROR");
            idle.frame(PING, 0, 0, "12345678").gets("pong");
            silent.gets();
            simulation.advance(Duration.ofSeconds(35));
            idle.gets("goaway 0 NO_ERROR");
            assertThat(silent.news()).startsWith("1 :status: 408").endsWith("1 reset NO_ERROR");
        });
    }

    static List<Named<String>> floods() {
        String open = frameOf(HEADERS, END_HEADERS, 1, request("POST", "/"));
        String bomb = indexing("a: " + "x".repeat(4000)) + "\u00be".repeat(10_000);
        return List.of(
                Named.of("pings", frameOf(PING, 0, 0, "12345678").repeat(11_000)),
                Named.of("settings", frameOf(SETTINGS, 0, 0, "").repeat(1100)),
                Named.of("priorities", frameOf(PRIORITY, 0, 1, number(0) + "x").repeat(11_000)),
                Named.of("credits", frameOf(WINDOW_UPDATE, 0, 0, number(1)).repeat(11_000)),
                Named.of("empty data", open + frameOf(DATA, 0, 1, "").repeat(1100)),
                Named.of(
                        "empty continuations",
                        frameOf(HEADERS, 0, 1, "")
                                + frameOf(CONTINUATION, 0, 1, "").repeat(20)),
                Named.of(
                        "full continuations",
                        frameOf(HEADERS, 0, 1, "")
                                + frameOf(CONTINUATION, 0, 1, "\u0082".repeat(16_000))
                                        .repeat(10)),
                Named.of("a bomb", frameOf(HEADERS, END_HEADERS, 1, bomb)),
                Named.of(
                        "rapid resets",
                        forStreams(
                                11_000,
                                id -> frameOf(HEADERS, END | END_HEADERS, id, request("GET", "/"))
                                        + frameOf(RESET, 0, id, number(8)))),
                Named.of(
                        "provoked resets",
                        forStreams(
                                1100,
                                id -> frameOf(HEADERS, END | END_HEADERS, id, request("GET", "/"))
                                        + frameOf(WINDOW_UPDATE, 0, id, number(0)))));
    }

    @ParameterizedTest
    @MethodSource("floods")
    void aFloodEndsItsConnectionAndStartsFewHandlers(String flood) {
        Simulation.run(1, simulation -> {
            var started = new AtomicInteger();
            var client = visit(simulation, _ -> {
                started.incrementAndGet();
                return Answer.later(new CompletableFuture<>());
            });
            assertThat(client.raw(flood).news()).last().asString().endsWith("ENHANCE_YOUR_CALM");
            assertThat(started).hasValueLessThan(250);
        });
    }

    @Test
    void aBusyClientThatCancelsAndPingsAllTheTimeIsNotCutOff() {
        Simulation.run(1, simulation -> {
            var client = visit(
                    simulation,
                    request -> request.hasPath("/slow") ? Answer.later(new CompletableFuture<>()) : Response.ok());
            for (int id = 1; id < 48_000; id += 4) {
                client.get(id, "/slow")
                        .reset(id, ErrorCode.CANCEL)
                        .get(id + 2, "/")
                        .frame(PING, 0, 0, "12345678");
                if (id % 100 == 97) {
                    assertThat(client.news())
                            .noneMatch(frame -> frame.startsWith("goaway"))
                            .hasSize(50);
                }
            }
        });
    }

    @Test
    void aStreamCountsUntilItsHandlerReturns() {
        Simulation.run(3, simulation -> {
            var running = new AtomicInteger();
            var http = HttpServer.builder(_ -> {
                running.incrementAndGet();
                simulation.sleep(Duration.ofSeconds(1));
                return Response.ok();
            });
            var client = visit(
                    simulation, simulation.serve(http.offload().maxStreams(2).build()));
            client.get(1, "/")
                    .get(3, "/")
                    .gets()
                    .reset(1, ErrorCode.CANCEL)
                    .reset(3, ErrorCode.CANCEL)
                    .get(5, "/")
                    .gets();
            assertThat(running).hasValue(2);
            simulation.advance(Duration.ofSeconds(3));
            client.gets("5 :status: 200 end");
        });
    }

    @Test
    void aClientThatGivesNoCreditHoldsLittleAndIsEvictedForOthers() {
        Simulation.run(3, simulation -> {
            EventLoopGroup group =
                    simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(1 << 20));
            var made = new AtomicInteger();
            Server server = new ServerBootstrap(group)
                    .pipeline(HttpServer.of(_ -> say(made.incrementAndGet() + "x".repeat(200_000))))
                    .bind(0)
                    .join();
            for (int i = 0; i < 5; i++) {
                visit(simulation, server, INITIAL_WINDOW, 0)
                        .raw(forStreams(100, id -> frameOf(HEADERS, END | END_HEADERS, id, request("GET", "/"))))
                        .read();
            }
            assertThat(made).hasValueLessThan(10);
            var honest = visit(simulation, server, INITIAL_WINDOW, 1 << 20)
                    .credit(0, 1 << 20)
                    .get(1, "/");
            simulation.advance(Duration.ofSeconds(20));
            assertThat(honest.dataOf(1)).isGreaterThan(200_000);
        });
    }

    @Test
    void clientsThatGiveNoCreditAreEvictedAlsoWhileTheyWaitToBeRead() {
        Simulation.run(3, simulation -> {
            EventLoopGroup group =
                    simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(1 << 20));
            var ready = new CompletableFuture<Void>();
            Server server = new ServerBootstrap(group)
                    .pipeline(HttpServer.of(_ -> Answer.later(ready.thenApply(_ -> say("x".repeat(200_000))))))
                    .bind(0)
                    .join();
            var rude = new ArrayList<Http2Peer>();
            while (rude.size() < 8) {
                rude.add(
                        visit(simulation, server, INITIAL_WINDOW, 0).get(1, "/").gets());
            }
            ready.complete(null);
            simulation.runUntilIdle();
            for (Http2Peer client : rude) {
                client.credit(0, 1);
            }
            var honest = visit(simulation, server, INITIAL_WINDOW, 1 << 20)
                    .credit(0, 1 << 20)
                    .get(1, "/");
            simulation.advance(Duration.ofSeconds(20));
            assertThat(honest.dataOf(1)).isEqualTo(200_000);
        });
    }

    private static String forStreams(int count, IntFunction<String> frames) {
        return IntStream.range(0, count).mapToObj(i -> frames.apply(2 * i + 1)).collect(Collectors.joining());
    }
}
