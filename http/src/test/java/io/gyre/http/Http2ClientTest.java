package io.gyre.http;

import static io.gyre.http.Http2Peer.ACK;
import static io.gyre.http.Http2Peer.HEADERS;
import static io.gyre.http.Http2Peer.MAX_STREAMS;
import static io.gyre.http.Http2Peer.PING;
import static io.gyre.http.Http2Peer.answer;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.BadInputException;
import io.gyre.channel.Bootstrap;
import io.gyre.http.internal.http2.ErrorCode;
import io.gyre.testkit.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** What a bare server sees of the client, with the faults that other clients have had. */
class Http2ClientTest {
    private Simulation simulation;
    private ScriptedServer server;
    private HttpClient client;

    private void simulate(UnaryOperator<HttpClient.Builder> settings, Runnable scene) {
        Simulation.run(5, running -> {
            simulation = running;
            server = new ScriptedServer(running);
            client = settings.apply(
                            HttpClient.builder(new Bootstrap(running.group(1))).only(HttpVersion.HTTP_2))
                    .build();
            scene.run();
            client.close();
        });
    }

    private CompletableFuture<Response> get() {
        return client.send(Request.get(server.url("/")));
    }

    private CompletableFuture<Response> post() {
        return client.send(Request.post(server.url("/")).body("b"));
    }

    private Http2Peer accept(int... settings) {
        return answer(server.last()).settings(settings);
    }

    @Test
    void aRequestHasNoFieldsOfHttp1AndSeveralInterimResponsesMayCome() {
        simulate(builder -> builder, () -> {
            var call = client.send(Request.get(server.url("/a?b"))
                    .header("Host", "other")
                    .header("Connection", "x")
                    .header("Keep-Alive", "1")
                    .header("TE", "gzip")
                    .header("X", "y"));
            var peer = accept();
            assertThat(peer.last(HEADERS).fields())
                    .containsExactly(
                            ":method: GET",
                            ":authority: other",
                            ":scheme: http",
                            ":path: /a?b",
                            "x: y",
                            "accept-encoding: gzip",
                            "user-agent: Gyre");
            peer.headers(1, false, ":status: 100")
                    .headers(1, false, ":status: 103")
                    .headers(1, false, ":status: 200", "set-cookie: a", "set-cookie: b ");
            peer.data(1, "x", false).headers(1, true, "t: 1").read();
            assertThat(call.resultNow().headers().all("set-cookie")).containsExactly("a", "b");
            assertThat(call.resultNow().text() + call.resultNow().trailers().get("t"))
                    .isEqualTo("x1");
        });
    }

    @Test
    void anEarlyResponseWithAResetThatIsNoErrorIsASuccess() {
        simulate(builder -> builder, () -> {
            var writer = new BodyWriter();
            var call = client.send(Request.post(server.url("/")).body(writer.stream()));
            accept().gets("1 :method: POST")
                    .headers(1, true, ":status: 200")
                    .reset(1, ErrorCode.NO_ERROR)
                    .gets();
            assertThat(call.resultNow().status()).isEqualTo(200);
            assertThat(writer.write("more")).isCompletedExceptionally();
        });
    }

    @Test
    void onlyWhatTheServerSaysItDidNotProcessIsSentAgain() {
        simulate(builder -> builder, () -> {
            var calls = List.of(get(), get(), post(), post(), get());
            var first = accept();
            first.read();
            first.reset(1, ErrorCode.INTERNAL_ERROR)
                    .reset(5, ErrorCode.REFUSED_STREAM)
                    .gets("11 :method: POST", "11 data b end");
            first.goAway(7).headers(7, true, ":status: 201").read();
            var second = accept();
            assertThat(second.news())
                    .hasSize(3)
                    .anyMatch(frame -> frame.endsWith("POST"))
                    .anyMatch(frame -> frame.endsWith("GET end"));
            second.headers(1, true, ":status: 202").headers(3, true, ":status: 202");
            server.talks.getFirst().hangUp();
            second.gets();
            assertThat(calls)
                    .map(call -> call.isCompletedExceptionally()
                            ? 0
                            : call.resultNow().status())
                    .containsExactly(0, 0, 202, 201, 202);
        });
    }

    @Test
    void aServerThatRefusesEverythingIsNotAskedForEver() {
        simulate(builder -> builder, () -> {
            var call = get();
            var peer = accept();
            int tries = 0;
            for (; !call.isDone() && tries < 100; tries++) {
                peer.reset(peer.last(HEADERS).stream(), ErrorCode.REFUSED_STREAM)
                        .read();
            }
            assertThat(tries).isEqualTo(9);
            assertThat(call.exceptionNow()).hasMessageContaining("REFUSED_STREAM");
        });
    }

    @Test
    void anotherConnectionIsOpenedAtTheServersLimit() {
        simulate(builder -> builder, () -> {
            List.of(get(), get(), get()).forEach(call -> assertThat(call).isNotDone());
            accept(MAX_STREAMS, 2).gets("1 :method: GET end", "3 :method: GET end");
            accept(MAX_STREAMS, 2).gets("1 :method: GET end");
            assertThat(server.talks).hasSize(2);
        });
    }

    @Test
    void whenTheNumbersRunOutItGoesOnWithANewConnection() {
        simulate(
                builder -> {
                    builder.firstStream = Integer.MAX_VALUE - 2;
                    return builder;
                },
                () -> {
                    var calls = List.of(get(), get(), get());
                    var first = accept().gets("2147483645 :method: GET end", "2147483647 :method: GET end");
                    accept().headers(Integer.MAX_VALUE - 2, true, ":status: 200");
                    first.headers(Integer.MAX_VALUE, true, ":status: 200")
                            .headers(Integer.MAX_VALUE - 2, true, ":status: 200")
                            .gets("goaway 0 NO_ERROR");
                    assertThat(calls).allMatch(call -> call.resultNow().status() == 200);
                });
    }

    @Test
    void aPingFindsADeadConnectionAndOneThatAnswersLivesOn() {
        simulate(builder -> builder.responseTimeout(Duration.ofHours(1)), () -> {
            var call = get();
            var peer = accept().gets("1 :method: GET end");
            simulation.advance(Duration.ofSeconds(11));
            peer.gets("ping").frame(PING, ACK, 0, peer.last(PING).payload());
            simulation.advance(Duration.ofSeconds(19));
            assertThat(call).isNotDone();
            simulation.advance(Duration.ofSeconds(2));
            assertThat(call.exceptionNow()).isInstanceOf(TimeoutException.class).hasMessageContaining("pingInterval");
        });
    }

    @Test
    void aCancelledOrBadResponseEndsOnlyItsStream() {
        simulate(builder -> builder.maxBodyBytes(3).maxHeadBytes(200), () -> {
            var calls = List.of(get(), get(), get(), get(), get(), get());
            var peer = accept();
            peer.read();
            calls.getFirst().cancel(false);
            peer.gets("1 reset CANCEL")
                    .headers(3, true, ":status: 200", "a: b\r\nc: d")
                    .headers(5, true, ":status: 200", "content-length: 1");
            peer.headers(7, false, ":status: 200")
                    .data(7, "long", false)
                    .headers(9, true, ":status: 200", "a: " + "x".repeat(200))
                    .headers(11, true, ":status: 204");
            peer.gets("3 reset PROTOCOL_ERROR", "5 reset PROTOCOL_ERROR", "7 reset CANCEL", "9 reset CANCEL");
            assertThat(calls.subList(1, 5)).allMatch(call -> call.exceptionNow() instanceof BadInputException);
            assertThat(calls.getLast().resultNow().status()).isEqualTo(204);
        });
    }

    @Test
    void aServerThatSpeaksOnlyHttp1FailsAllCallsWithTheCause() {
        simulate(builder -> builder, () -> {
            var calls = List.of(get(), get(), get());
            server.last().say("HTTP/1.1 400 Bad Request\r\n\r\n").hangUp();
            simulation.runUntilIdle();
            assertThat(calls)
                    .allSatisfy(call -> assertThat(call.exceptionNow()).hasMessageContaining("may not speak HTTP/2"));
            assertThat(server.talks).hasSize(1);
        });
    }
}
