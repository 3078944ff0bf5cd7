package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Server;
import io.gyre.testkit.Simulation;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the client makes of odd servers, and when it sends a request again or elsewhere. */
class ClientMannersTest {
    private static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

    private interface Scene {
        void play(Simulation simulation, ScriptedServer server, HttpClient client) throws Exception;
    }

    private static void run(UnaryOperator<HttpClient.Builder> settings, Scene scene) {
        Simulation.run(5, simulation -> {
            var server = new ScriptedServer(simulation);
            try (var client = settings.apply(HttpClient.builder(new Bootstrap(simulation.group(1))))
                    .build()) {
                scene.play(simulation, server, client);
            }
        });
    }

    /** A ~ is a CR and a | an LF. */
    @ParameterizedTest
    @CsvSource(delimiter = '!', textBlock = """
        HTTP/1.1 200 OK~|X: a~|\\tb~|Content-Length: 2~|~|ok ! true
        HTTP/1.1 200 OK|X: a b~|Content-Length: 2|~|ok ! true
        http/1.1 200~|X : a b~|Content-Length: 2~|~|ok ! true
        HTTP/1.1 999 No~|X: a b~|Content-Length: 2~|~|ok ! true
        HTTP/1.1 200 OK~|X: a b~|Transfer-Encoding: chunked~|~|2  ~|ok|0 |~| ! true
        HTTP/1.1 200 OK~|X: a b~|Content-Length: 2, 2~|~|ok ! false
        HTTP/1.1 200 OK~|X: a b~|Content-Length : 2~|~|ok ! false
        HTTP/1.1 200 OK~|X: a b~|Transfer-Encoding: identity~|Content-Length: 2~|~|ok ! false
        HTTP/1.1 200 OK~|X: a b~|Content-Length: 9~|Transfer-Encoding: chunked~|~|2~|ok~|0~|~| ! false
        """)
    void whatIsOddButClearIsReadAndDoubtfulFramingEndsTheConnection(String text, boolean reused) {
        run(builder -> builder, (_, server, client) -> {
            var call = client.send(Request.get(server.url("/")));
            var talk =
                    server.last().say(text.replace('~', '\r').replace('|', '\n').replace("\\t", "\t"));
            assertThat(List.of(call.join().text(), call.join().header("x"))).containsExactly("ok", "a b");
            assertThat(talk.ended).isEqualTo(!reused);
        });
    }

    @Test
    void aGetThatIsDroppedIsSentOnceMoreOnANewConnection() {
        run(builder -> builder, (simulation, server, client) -> {
            IntStream.range(0, 4).forEach(_ -> {
                var _ = client.send(Request.get(server.url("/")));
            });
            simulation.runUntilIdle();
            server.talks.forEach(ScriptedServer.Talk::heard);
            server.talks.forEach(talk -> talk.say(OK));
            var call = client.send(Request.get(server.url("/")));
            server.talks.stream()
                    .filter(talk -> !talk.heard().isEmpty())
                    .toList()
                    .getFirst()
                    .hangUp();
            assertThat(server.talks).hasSize(5);
            server.last().hangUp();
            assertThat(call).isCompletedExceptionally();
            assertThat(server.talks).filteredOn(talk -> !talk.ended).hasSize(3);
        });
    }

    @Test
    void aBodyThatWasNotSentCanGoElsewhereAndIsCancelledIfItDoesNot() {
        run(builder -> builder, (simulation, server, client) -> {
            var writers = List.of(new BodyWriter(), new BodyWriter());
            for (BodyWriter writer : writers) {
                writer.write("hello");
                assertThatThrownBy(
                                client.send(Request.post("http://localhost:1/").body(writer.stream()))::join)
                        .hasCauseInstanceOf(ConnectException.class);
            }
            var _ = client.send(Request.post(server.url("/")).body(writers.getFirst().stream()));
            assertThat(server.last().heard()).contains("hello");
            simulation.advance(Duration.ofSeconds(31));
            assertThat(writers)
                    .map(writer -> writer.write("more").isCompletedExceptionally())
                    .containsExactly(false, true);
        });
    }

    @Test
    void aRefusalStopsABodyOfBytes() {
        Simulation.run(3, simulation -> {
            Server server = simulation.serve(p -> p.handle((channel, _) -> {
                channel.pauseReading();
                channel.write(Bytes.of("HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n"));
            }));
            var client = HttpClient.of(simulation.group(1));
            String url = "http://localhost:" + server.port();
            assertThat(client.send(Request.post(url).body(Bytes.copyOf(new byte[8 << 20])))
                            .join()
                            .status())
                    .isEqualTo(401);
            assertThat(client.send(Request.get(url)).join().status()).isEqualTo(401);
            server.shutdown(Duration.ZERO);
        });
    }

    @Test
    void anIdleConnectionIsClosedBeforeTheServersKeepAliveTimeout() {
        run(builder -> builder, (simulation, server, client) -> {
            var _ = client.send(Request.get(server.url("/")));
            var talk = server.last()
                    .say("HTTP/1.1 204 OK\r\nConnection: keep-alive\r\nKeep-Alive: timeout=5, max=100\r\n\r\n");
            simulation.advance(Duration.ofMillis(3500));
            assertThat(talk.ended).isFalse();
            simulation.advance(Duration.ofSeconds(1));
            assertThat(talk.ended).isTrue();
        });
    }

    @Test
    void cancellingADerivedFutureGivesTheCallUp() {
        run(builder -> builder, (_, server, client) -> {
            var status = client.stream(Request.get(server.url("/"))).thenApply(Response::status);
            assertThat(server.last().ended).isFalse();
            status.cancel(false);
            assertThat(server.last().ended).isTrue();
        });
    }

    @Test
    void redirectsAreBoundedAndCredentialsStayWithTheirOrigin() {
        run(builder -> builder.followRedirects(2), (simulation, server, client) -> {
            var other = new ScriptedServer(simulation);
            var call = client.send(Request.post(server.url("/a/b/c"))
                    .header("authorization", "secret")
                    .header("x-api-key", "secret")
                    .body("body"));
            assertThat(server.last().heard())
                    .startsWith("POST /a/b/c HTTP/1.1\r\nhost: ")
                    .contains("user-agent: Gyre\r\n");
            assertThat(server.last().say(redirect(307, "../d e?f")).heard())
                    .startsWith("POST /a/d%20e?f ")
                    .contains("secret")
                    .endsWith("body");
            server.last().say(redirect(303, other.url("/g")));
            assertThat(other.last().heard()).startsWith("GET /g ").doesNotContain("secret", "body");
            other.last().say(redirect(302, "/h"));
            assertThatThrownBy(call::join).hasMessageContaining("more than 2 redirects");
        });
    }

    @Test
    void aPlainRequestGoesToAnHttpProxyAsItIs() {
        Simulation.run(1, simulation -> {
            var proxy = new ScriptedServer(simulation);
            var selector = ProxySelector.of(InetSocketAddress.createUnresolved(
                    "localhost", URI.create(proxy.url("/")).getPort()));
            var client = HttpClient.builder(new Bootstrap(simulation.group(1)))
                    .proxies(selector, it -> it.credentials("u", "p"))
                    .build();
            var call = client.send(Request.get("http://b\u00e4ckerei.test/x"));
            assertThat(proxy.last().heard())
                    .startsWith("GET http://xn--bckerei-5wa.test/x HTTP/1.1\r\nhost: xn--bckerei-5wa.test\r\n")
                    .contains("proxy-authorization: Basic dTpw");
            proxy.last().say(OK);
            assertThat(call.join().text()).isEqualTo("ok");
        });
    }

    private static String redirect(int status, String location) {
        return "HTTP/1.1 " + status + " Moved\r\nLocation: " + location + "\r\nContent-Length: 0\r\n\r\n";
    }
}
