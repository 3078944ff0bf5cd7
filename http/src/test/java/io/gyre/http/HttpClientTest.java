package io.gyre.http;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.client.PoolLimits;
import io.gyre.codec.Codecs;
import io.gyre.http.ScriptedServer.Talk;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.testkit.Simulation;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The client, in simulations. */
class HttpClientTest {
    private static final String OK = "HTTP/1.1 200 OK\r\n";
    private static final String CHUNKED = OK + "Transfer-Encoding: chunked\r\n\r\n";

    private Simulation simulation;
    private EventLoopGroup group;
    private ScriptedServer server;
    private HttpClient client;

    @Test
    void requestsAreWrittenInFullAndShareOneConnection() {
        simulate(() -> {
            var first = client.send(get("?a=b#fragment"));
            Talk talk = server.last();
            assertThat(talk.heard()).matches("GET /\\?a=b HTTP/1.1\r\nhost: localhost:\\d+\r\n\r\n");
            talk.say(ok("one"));
            assertThat(first.resultNow().text()).isEqualTo("one");

            var second = client.send(post().header("Host", "other")
                    .header("Content-Length", "99")
                    .body("é"));
            assertThat(talk.heard())
                    .isEqualToIgnoringCase("POST / HTTP/1.1\r\nhost: other\r\ncontent-length: 2\r\n\r\nÃ©");
            talk.say(CHUNKED + "2;x=y\r\ntw\r\n1\r\no\r\n0\r\nSum: 3\r\n\r\n");
            assertThat(second.resultNow().text()).isEqualTo("two");
            assertThat(second.resultNow().trailers().get("sum")).isEqualTo("3");

            for (int status : List.of(204, 304)) {
                var bodiless = client.send(get("/"));
                server.last().say("HTTP/1.1 " + status + " \r\nContent-Length: 7\r\n\r\n");
                assertThat(bodiless.resultNow().status()).isEqualTo(status);
            }
            assertThat(server.talks).hasSize(1);
        });
    }

    @Test
    void urlsThatNameOneServerShareItsPoolAndEachHasItsOwnHost() {
        simulate(() -> {
            String port = server.url("").replace("http://localhost:", "");
            for (String start : List.of("http://LOCALHOST:", "HTTP://localhost:", "ws://localhost:")) {
                var response = client.send(Request.get(start + port).header("a", "b"));
                assertThat(server.last().heard())
                        .isEqualTo("GET / HTTP/1.1\r\nhost: " + start.split("//", 2)[1] + port + "\r\na: b\r\n\r\n");
                server.last().say(ok(""));
                assertThat(response).isCompleted();
            }
            assertThat(server.talks).hasSize(1);
        });
    }

    @Test
    void aBodyIsNoResponseAndALengthWithoutABodySkipsNothing() {
        simulate(() -> {
            String decoy = ok("decoy");
            String length = "Content-Length: " + ok("a").length() + "\r\n\r\n";
            HttpConnection connection = client.connect(server.url("")).join();
            var responses = Stream.of("GET", "HEAD", "GET", "GET", "GET", "GET", "GET")
                    .map(method -> connection.send(Request.of(method, "/")))
                    .toList();
            server.last()
                    .say(ok(decoy) + OK + length + ok("a") + "HTTP/1.1 304 \r\n" + length + ok("b")
                            + ok(decoy.repeat(60)) + ok("c"));
            assertThat(responses)
                    .map(response -> response.resultNow().text())
                    .containsExactly(decoy, "", "a", "", "b", decoy.repeat(60), "c");
        });
    }

    @Test
    void aGatheredBodyMayBeSlowButNotSilentOrCutShort() {
        simulate(() -> {
            for (boolean hangsUp : List.of(true, false)) {
                var response = client.send(get("/"));
                Talk talk = server.last().say(OK + "Content-Length: 3001\r\n\r\n");
                for (int i = 0; i < 3; i++) {
                    talk.say("x".repeat(1000));
                    simulation.advance(ofSeconds(29));
                }
                assertThat(response).isNotDone();
                if (hangsUp) {
                    talk.hangUp();
                }
                simulation.advance(ofSeconds(2));
                assertThatFailureOf(response).isInstanceOf(hangsUp ? BadInputException.class : TimeoutException.class);
            }
        });
    }

    @Test
    void theServersTimeRunsFromEachRequestOnAConnectionThatWasIdle() {
        simulate(() -> {
            for (Request request : List.of(get("/"), post().body("x"))) {
                client.send(get("/"));
                server.last().say(ok(""));
                simulation.advance(ofSeconds(20));
                var response = client.send(request);
                simulation.advance(ofSeconds(29));
                assertThat(response).isNotDone();
                simulation.advance(ofSeconds(2));
                assertThatFailureOf(response).isInstanceOf(TimeoutException.class);
            }
            assertThat(server.talks).hasSize(2);
        });
    }

    @Test
    void aPipelinedHeadAndGetArePairedWithTheirAnswersAcrossAnEarlyHint() {
        simulate(() -> {
            HttpConnection connection = client.connect(server.url("")).join();
            var head = connection.send(Request.of("HEAD", "/a"));
            var get = connection.send(Request.get("/b"));
            assertThat(server.last().heard()).containsSubsequence("HEAD /a ", "GET /b ");
            server.last().say("HTTP/1.1 103 Early Hints\r\n\r\n" + OK + "Content-Length: 4\r\n\r\n" + ok("body"));
            assertThat(head.resultNow().status()).isEqualTo(200);
            assertThat(head.resultNow().text()).isEmpty();
            assertThat(get.resultNow().text()).isEqualTo("body");
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                OK + "Connection: close\r\nContent-Length: 1\r\n\r\nx",
                OK + "Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\nA: b\r\n\r\n",
                "HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\nx"
            })
    void aConnectionIsNotKeptAfterItsLastResponse(String last) {
        simulate(() -> {
            var response = client.send(get("/"));
            assertThat(server.last().say(last).ended).isTrue();
            assertThat(response.resultNow().text()).isEqualTo("x");
        });
    }

    @Test
    void bytesThatCameWithAResponseDoNotAnswerTheNextRequest() {
        var fresh = new ArrayList<Boolean>();
        simulate(() -> {
            var next = client.send(get("/")).thenCompose(_ -> client.send(get("/next")));
            // The surplus begins in the read that ends the first response, unless the seed splits it just there.
            server.last().say(OK + "Content-Length: 1\r\n\r\n").say("x" + ok("surplus"));
            fresh.add(!next.isDone() && server.talks.size() == 2);
        });
        assertThat(fresh).filteredOn(is -> is).hasSizeGreaterThan(fresh.size() / 2);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SSH-2.0\r\n\r\n",
                OK + "Content-Le",
                OK + "Content-Length: 5\r\n\r\nfour",
                OK + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx",
                CHUNKED + "1\r\nx\r\n",
                CHUNKED + "z\r\n",
                "HTTP/1.1 101 Switching Protocols\r\n\r\n"
            })
    void aBadOrCutResponseFails(String bad) {
        simulate(() -> {
            var response = client.send(get("/"));
            server.last().say(bad).hangUp();
            assertThatFailureOf(response).isInstanceOf(BadInputException.class);
        });
    }

    @Test
    void limitsFailAResponseByName() {
        simulate(settings -> settings.maxBodyBytes(4).maxHeadBytes(100), () -> {
            var fits = client.send(get("/"));
            server.last().say(ok("four"));
            assertThat(fits.resultNow().text()).isEqualTo("four");
            for (String large : List.of(
                    OK + "Content-Length: 5\r\n\r\n", CHUNKED + "3\r\nabc\r\n2\r\nde", OK + "A: " + "b".repeat(100))) {
                var response = client.send(get("/"));
                assertThat(server.last().say(large).ended).isTrue();
                assertThatFailureOf(response)
                        .isInstanceOf(BadInputException.class)
                        .hasMessageContaining(large.contains("A: ") ? "maxHeadBytes (100)" : "maxBodyBytes (4)");
            }
        });
    }

    @Test
    void aBodyWithoutALengthEndsAtEofButNotAtAReset() {
        simulate(() -> {
            var whole = client.send(get("/"));
            server.last().say(OK + "\r\nall of it").hangUp();
            assertThat(whole.resultNow().text()).isEqualTo("all of it");

            var cut = client.send(get("/"));
            server.last().say(OK + "\r\nsome").channel.abort();
            assertThatFailureOf(cut).isInstanceOf(ChannelClosedException.class);
        });
    }

    @Test
    void overTlsABodyWithoutALengthIsWholeOnlyWithCloseNotify() {
        var authority = new Authority();
        var serverTls = ServerTls.of(authority.issue("localhost"));
        simulate(settings -> settings.tls(ClientTls.trusting(authority.trust())), () -> {
            Server secure = simulation.serve(p -> p.add(serverTls.stage())
                    .add(Codecs.lines())
                    .handle((channel, line) -> {
                        if (line.isEmpty()) {
                            List.of(OK.strip(), "", "body").forEach(channel::write);
                        }
                    }));
            // A relay, which can end the TCP stream behind TLS's back.
            var front = new ArrayList<Channel<Bytes>>();
            Channel<Bytes> back = simulation.connect(
                    secure,
                    p -> p.add(Codecs.bytes())
                            .handle((_, bytes) -> front.getFirst().write(bytes)));
            Server relay = simulation.serve(p -> p.add(Codecs.bytes()).handle((channel, bytes) -> {
                front.add(channel);
                back.write(bytes);
            }));
            var cut = client.send(Request.get("https://localhost:" + relay.port()));
            var whole = client.send(Request.get("https://localhost:" + secure.port()));
            simulation.runUntilIdle();
            assertThat(List.of(cut, whole)).noneMatch(CompletableFuture::isDone);

            front.getFirst().close();
            assertThatFailureOf(cut)
                    .isInstanceOfSatisfying(
                            ChannelClosedException.class,
                            e -> assertThat(e.reason().kind()).isEqualTo(Kind.TRUNCATED));
            secure.shutdown(ofSeconds(5));
            assertThat(whole.join().text()).startsWith("body");
        });
    }

    @Test
    void tlsConnectionsAreReusedAndTheirCertificatesChecked() {
        var authority = new Authority();
        var serverTls = ServerTls.of(authority.issue("localhost", "::1"));
        var http = HttpServer.of(
                request -> Response.ofText("" + request.connection().id()));
        simulate(settings -> settings.tls(ClientTls.trusting(authority.trust())), () -> {
            int port = simulation
                    .serve(p -> http.initialize(p.add(serverTls.stage())))
                    .port();
            Function<String, String> ask = host -> client.send(Request.get("https://" + host + ":" + port))
                    .join()
                    .text();
            assertThat(ask.apply("localhost")).isEqualTo(ask.apply("LOCALHOST")).isNotEqualTo(ask.apply("[::1]"));
            assertThatThrownBy(() -> ask.apply("other.test")).hasMessageContaining("other.test");
        });
    }

    @Test
    void aSilentServerTimesOutBeforeTheHeadAndInsideTheBody() {
        simulate(() -> {
            var headless = client.send(get("/"));
            simulation.advance(ofSeconds(29));
            assertThat(headless).isNotDone();
            simulation.advance(ofSeconds(2));
            assertThatFailureOf(headless).isInstanceOf(TimeoutException.class).hasMessageContaining("responseTimeout");

            var slow = client.send(get("/"));
            Talk talk = server.last().say(OK + "Content-Length: 9\r\n\r\n");
            for (int i = 0; i < 4; i++) {
                simulation.advance(ofSeconds(29));
                talk.say("x");
            }
            assertThat(slow).isNotDone();
            simulation.advance(ofSeconds(31));
            assertThatFailureOf(slow).isInstanceOf(TimeoutException.class);
            assertThat(talk.ended).isTrue();
        });
    }

    @Test
    void laterPipelinedRequestsDoNotPutOffTheFirstOnesTimeout() {
        simulate(() -> {
            HttpConnection connection = client.connect(server.url("")).join();
            var first = connection.send(Request.get("/"));
            for (int i = 0; i < 4; i++) {
                simulation.advance(ofSeconds(8));
                connection.send(Request.get("/"));
            }
            assertThatFailureOf(first).isInstanceOf(TimeoutException.class);
        });
    }

    @Test
    void aSlowUploadIsChunkedAndTheServersTimeRunsFromItsEnd() {
        simulate(() -> {
            var writer = new BodyWriter();
            var response = client.send(post().body(writer.stream()));
            writer.write("first");
            assertThat(server.last().heard()).endsWith("transfer-encoding: chunked\r\n\r\n5\r\nfirst\r\n");
            simulation.advance(ofSeconds(100));
            writer.finish(Headers.of("sum", "5"));
            assertThat(server.last().heard()).isEqualTo("0\r\nsum: 5\r\n\r\n");
            simulation.advance(ofSeconds(29));
            assertThat(response).isNotDone();
            simulation.advance(ofSeconds(2));
            assertThatFailureOf(response).isInstanceOf(TimeoutException.class);
        });
    }

    @Test
    void aFailedUploadResetsTheConnection() {
        simulate(() -> {
            var writer = new BodyWriter();
            var response = client.send(post().body(writer.stream()));
            Talk talk = server.last();
            var cause = new IOException("the disk failed");
            writer.fail(cause);
            assertThatFailureOf(response).isSameAs(cause);
            assertThat(talk.ended).isTrue();
            assertThat(talk.heard()).doesNotEndWith("0\r\n\r\n");
        });
    }

    @Test
    void aSlowReaderHoldsTheServerBackWithoutTimingOut() {
        simulate(() -> {
            String body = "x".repeat(2_000_000);
            var response = client.stream(get("/"));
            Talk talk = server.last().say(CHUNKED + Integer.toHexString(body.length()) + "\r\n" + body);
            talk.say("\r\n0\r\nSum: 1\r\n\r\n");
            simulation.advance(ofSeconds(45));
            assertThat(talk.channel.isWritable()).isFalse();
            BodyStream stream = response.resultNow().stream();
            assertThat(stream.collect(body.length()).join().size()).isEqualTo(body.length());
            assertThat(stream.trailers().get("sum")).isEqualTo("1");
            client.send(get("/"));
            assertThat(server.last()).isSameAs(talk);
        });
    }

    @Test
    void cancellingEndsTheConnectionAndFreesItsPlaceInThePool() {
        simulate(settings -> settings.pool(PoolLimits.DEFAULT.maxChannels(1)), () -> {
            var sent = client.send(get("/sent"));
            var waiting = client.send(get("/waiting"));
            var streamed = client.stream(get("/streamed"));
            var last = client.send(get("/last"));
            assertThat(server.last().heard()).startsWith("GET /sent ");
            waiting.cancel(false);
            sent.cancel(false);
            assertThat(server.last().heard()).startsWith("GET /streamed ");
            server.last().say(CHUNKED + "1\r\nx\r\n");
            streamed.resultNow().stream().cancel();
            server.last().say(ok("last"));
            assertThat(last.resultNow().text()).isEqualTo("last");
            assertThat(server.talks).extracting(talk -> talk.ended).containsExactly(true, true, false);
        });
    }

    @Test
    void expectHoldsTheBodyUntilTheServerAsksOrASecondHasPassed() {
        simulate(settings -> settings.responseTimeout(ofMillis(1100)), () -> {
            Request expecting = post().header("expect", "100-continue").body("body");
            var asked = client.send(expecting);
            Talk talk = server.last();
            assertThat(talk.heard()).endsWith("\r\n\r\n");
            assertThat(talk.say("HTTP/1.1 100 Continue\r\n\r\n").heard()).isEqualTo("body");
            talk.say(ok("asked"));
            assertThat(asked.resultNow().text()).isEqualTo("asked");

            var ignored = client.send(expecting);
            simulation.advance(ofMillis(900));
            assertThat(talk.heard()).endsWith("\r\n\r\n");
            simulation.advance(ofMillis(900));
            assertThat(talk.heard()).isEqualTo("body");
            talk.say(ok("ignored"));
            assertThat(ignored.resultNow().text()).isEqualTo("ignored");

            var refused = client.send(expecting);
            server.last().say("HTTP/1.1 417 \r\nContent-Length: 0\r\n\r\n");
            assertThat(refused.resultNow().status()).isEqualTo(417);
            assertThat(talk.heard()).endsWith("\r\n\r\n");
            assertThat(talk.ended).isTrue();
        });
    }

    @Test
    void aShortTimeoutStartsAnewWhenAHeldBodyIsSent() {
        simulate(settings -> settings.responseTimeout(ofMillis(500)), () -> {
            var response = client.send(post().header("expect", "100-continue").body("body"));
            simulation.advance(ofMillis(900));
            assertThat(server.last().say(ok("")).heard()).endsWith("body");
            assertThat(response).isCompleted();
        });
    }

    @Test
    void anEarlyRefusalStopsTheUploadAndAnEarlySuccessDoesNotEvenInAShutdown() {
        simulate(() -> {
            var unwanted = new BodyWriter();
            var refusal = client.send(post().body(unwanted.stream()));
            server.last().say("HTTP/1.1 413 \r\nContent-Length: 2\r\n\r\nno");
            assertThat(refusal.resultNow().text()).isEqualTo("no");
            assertThat(unwanted.write("more")).isCompletedExceptionally();

            var wanted = new BodyWriter(4);
            var success = client.send(post().body(wanted.stream()));
            Talk talk = server.last().say(ok("go on"));
            assertThat(success.resultNow().text()).isEqualTo("go on");
            group.shutdown(ofSeconds(5));
            simulation.advance(ofSeconds(1));
            wanted.write("more");
            wanted.finish();
            assertThat(talk.heard()).endsWith("more");
            assertThat(talk.ended).isTrue();
        });
    }

    @Test
    void onlyASafeRequestIsSentAgainWhenAPooledConnectionWasStale() {
        simulate(() -> {
            client.send(get("/"));
            server.last().say(ok(""));
            var safe = client.send(get("/again"));
            server.last().hangUp();
            assertThat(server.last().say(ok("again")).heard()).startsWith("GET /again ");
            assertThat(safe.resultNow().text()).isEqualTo("again");

            client.send(get("/"));
            server.last().say(ok(""));
            var unsafe = client.send(post());
            server.last().hangUp();
            assertThatFailureOf(unsafe).isInstanceOf(ChannelClosedException.class);
            var onANewConnection = client.send(get("/"));
            server.last().hangUp();
            assertThatFailureOf(onANewConnection).isInstanceOf(ChannelClosedException.class);
            assertThat(server.talks).hasSize(4);
        });
    }

    @Test
    void aGetSurvivesThePooledConnectionsEndWheneverThatComes() {
        simulate(60, settings -> settings, () -> {
            client.send(get("/"));
            Talk stale = server.last().say(ok(""));
            if (simulation.random().nextBoolean()) {
                stale.channel.close();
            } else {
                stale.channel.abort();
            }
            simulation.step(1 + simulation.random().nextInt(6));
            var response = client.send(get("/"));
            server.last().say(ok("fresh"));
            assertThat(response.join().text()).isEqualTo("fresh");
        });
    }

    @Test
    void anUpgradeAndAConnectPassOnWhatCameWithTheResponse() {
        simulate(() -> {
            var lines = new ArrayList<String>();
            Initializer.Typed<String> pipeline = p -> p.add(Codecs.lines()).handle((_, line) -> lines.add(line));
            Request asking = get("/").header("upgrade", "lines").header("connection", "upgrade");
            var upgraded = client.upgrade(asking, _ -> pipeline);
            server.last().say("HTTP/1.1 101 \r\nUpgrade: lines\r\n\r\nupgraded\n");
            simulation.advance(ofSeconds(100));
            upgraded.resultNow().write("hello");
            assertThat(server.last().heard()).startsWith("GET / ").contains("\r\n\r\nhello");

            HttpConnection proxy = client.connect(server.url("")).join();
            var tunnel = proxy.upgrade(Request.of("CONNECT", "far.test:443"), _ -> pipeline);
            var behind = proxy.send(Request.get("/"));
            assertThat(server.last().heard()).isEqualTo("CONNECT far.test:443 HTTP/1.1\r\nhost: far.test:443\r\n\r\n");
            server.last().say(OK + "Content-Length: 3\r\n\r\ntunnelled\n");
            assertThat(tunnel.resultNow().isOpen()).isTrue();
            assertThat(lines).containsExactly("upgraded", "tunnelled");
            assertThatFailureOf(behind).hasMessageContaining("switched");
            assertThatFailureOf(proxy.send(Request.get("/"))).isInstanceOf(ChannelClosedException.class);

            var refused = client.upgrade(asking, _ -> pipeline);
            assertThat(server.last().say(ok("no")).ended).isTrue();
            assertThatFailureOf(refused)
                    .isInstanceOfSatisfying(
                            UpgradeRefusedException.class,
                            e -> assertThat(e.response().text()).isEqualTo("no"));

            var abandoned = client.upgrade(asking, _ -> pipeline);
            server.last();
            abandoned.cancel(false);
            assertThat(server.last().ended).isTrue();
        });
    }

    @Test
    void closingTheClientLetsExchangesEndAndRefusesNewOnes() {
        simulate(() -> {
            var inFlight = client.send(get("/"));
            Talk talk = server.last();
            client.close();
            assertThatFailureOf(client.send(get("/"))).isInstanceOf(RejectedExecutionException.class);
            assertThatFailureOf(client.connect(server.url(""))).isInstanceOf(RejectedExecutionException.class);
            assertThat(talk.say(ok("late")).ended).isTrue();
            assertThat(inFlight.resultNow().text()).isEqualTo("late");
        });
    }

    @Test
    void everyFutureCompletesAndNoAnswerGoesAstrayWhateverEndsWhen() {
        var echo = HttpServer.of(request -> Response.ofText(request.parameter("n") + request.text()));
        simulate(100, settings -> settings.pool(PoolLimits.DEFAULT.maxChannels(2)), () -> {
            Server real = simulation.serve(echo);
            String url = "http://localhost:" + real.port() + "/?n=";
            HttpConnection own = client.connect(url).join();
            var random = simulation.random();
            var answers = new ArrayList<CompletableFuture<String>>();
            var others = new ArrayList<CompletableFuture<?>>();
            for (int n = 0; n < 12; n++) {
                var writer = new BodyWriter();
                writer.write("!");
                writer.finish();
                Request request = random.nextBoolean()
                        ? Request.get(url + n + "!")
                        : Request.post(url + n).body(writer.stream());
                var response = switch (random.nextInt(3)) {
                    case 0 -> client.send(request);
                    case 1 -> client.stream(request);
                    default -> own.send(request);
                };
                answers.add(response.thenCompose(r -> r.stream().collect(9)).thenApply(Bytes::text));
                simulation.step(1 + random.nextInt(8));
                switch (random.nextInt(30)) {
                    case 0 -> client.close();
                    case 1 -> own.close();
                    case 2 -> group.shutdown(Duration.ZERO);
                    case 3 -> group.shutdown(ofSeconds(1));
                    case 4 -> real.shutdown(ofSeconds(1));
                    case 5, 6 -> simulation.disturb(ofSeconds(40));
                    case 7, 8, 9 -> response.cancel(false);
                    case 10, 11 -> others.add(client.upgrade(Request.get(url), _ -> p -> p.handle((_, _) -> {})));
                    default -> {}
                }
            }
            simulation.advance(Duration.ofMinutes(5));
            assertThat(others).allMatch(CompletableFuture::isDone);
            for (int n = 0; n < answers.size(); n++) {
                assertThat(answers.get(n)).isDone();
                if (!answers.get(n).isCompletedExceptionally()) {
                    assertThat(answers.get(n)).isCompletedWithValue(n + "!");
                }
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"/path", "ftp://localhost/", "http://localhost:0/", "http://localhost:65536/"})
    void aUrlThatCannotBeUsedIsRefusedAtOnce(String url) {
        simulate(
                1,
                settings -> settings,
                () -> assertThatIllegalArgumentException().isThrownBy(() -> client.send(Request.get(url))));
    }

    private void simulate(Runnable scenario) {
        simulate(settings -> settings, scenario);
    }

    private void simulate(UnaryOperator<HttpClient.Builder> settings, Runnable scenario) {
        simulate(10, settings, scenario);
    }

    private void simulate(int seeds, UnaryOperator<HttpClient.Builder> settings, Runnable scenario) {
        Simulation.run(seeds, running -> {
            simulation = running;
            server = new ScriptedServer(simulation);
            group = simulation.group(2);
            client = settings.apply(HttpClient.builder(new Bootstrap(group))
                            .userAgent("")
                            .accept())
                    .build();
            scenario.run();
        });
    }

    private AbstractThrowableAssert<?, Throwable> assertThatFailureOf(CompletableFuture<?> future) {
        simulation.runUntilIdle();
        assertThat(future).isCompletedExceptionally();
        return assertThat(future.exceptionNow());
    }

    private Request get(String path) {
        return Request.get(server.url(path));
    }

    private Request post() {
        return Request.post(server.url("/"));
    }

    private static String ok(String body) {
        return OK + "Content-Length: " + body.length() + "\r\n\r\n" + body;
    }
}
