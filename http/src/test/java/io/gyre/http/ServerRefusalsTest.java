package io.gyre.http;

import static io.gyre.http.Visitor.CHUNKED;
import static io.gyre.http.Visitor.EXPECT;
import static io.gyre.http.Visitor.chunk;
import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.post;
import static io.gyre.http.Visitor.say;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.testkit.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ServerRefusalsTest {
    record Refusal(int status, String input) {
        @Override
        public String toString() {
            return status + " " + Bytes.of(input);
        }
    }

    static Stream<Refusal> refusals() {
        String chunked = head("POST /", CHUNKED);
        Stream<String> bad = Stream.of(
                head("POST /", length(1), length(2)),
                head("POST /", "Content-Length: 1, 1"),
                head("POST /", "Content-Length: +1"),
                head("POST /", "Content-Length:"),
                head("POST /", "Content-Length: 18446744073709551617"),
                head("POST /", length(0), CHUNKED),
                head("POST /", CHUNKED, length(5)),
                head("POST /", CHUNKED, CHUNKED),
                head("POST /", CHUNKED + ", gzip"),
                head("POST /", CHUNKED + "\u00a0"),
                head("POST /", "Transfer-Encoding:"),
                "POST / HTTP/1.0\r\n" + CHUNKED + "\r\n\r\n",
                head("GET /", "A : b"),
                head("GET /", "A: b", " folded"),
                head("GET /", ": b"),
                head("GET /", "\u00c1: b"),
                head("GET /", "A: b\0"),
                head("GET /", "A: b\177"),
                head("GET /", "A: b\rC: d"),
                head("GET /", "A: b\nC: d"),
                head("GET /", "Host: again"),
                "GET / HTTP/1.1\nHost: h\r\n\n",
                "GET / HTTP/1.1\r\nHost: h\r\n\n",
                "GET / HTTP/1.1\r\n\r\n",
                "GET / HTTP/1.1\r\nHost: a/b\r\n\r\n",
                "GET / http/1.1\r\n\r\n",
                "GET /\r\n\r\n",
                head(" GET /"),
                head("GET  /"),
                head("GET /a\tb"),
                head("GET a"),
                head("GET *"),
                head("GET http://user@h/"),
                head("CONNECT /"),
                head("CONNECT h:1", length(1)),
                chunked + "1\na\r\n0\r\n\r\n",
                chunked + "1\r\na\n0\r\n\r\n",
                chunked + "1\r\nab\r\n0\r\n\r\n",
                chunked + "1;a=\"\n\"\r\na\r\n0\r\n\r\n",
                chunked + "1 \r\na\r\n0\r\n\r\n",
                chunked + "0x1\r\na\r\n0\r\n\r\n",
                chunked + "-1\r\n",
                chunked + "10000000000000001\r\na\r\n0\r\n\r\n",
                chunked + "1;" + "a".repeat(5000),
                chunked + ("1" + ";a".repeat(2000) + "\r\nx\r\n").repeat(9) + "0\r\n\r\n",
                chunked + "0\r\n\n",
                chunked + "0\r\nA: b\n\r\n",
                chunked + "0\r\n");
        return Stream.concat(
                bad.map(input -> new Refusal(400, input)),
                Stream.of(
                        new Refusal(413, post("/", "x".repeat(11))),
                        new Refusal(413, head("POST /", EXPECT, length(11))),
                        new Refusal(413, chunked + chunk("123456").repeat(2)),
                        new Refusal(414, get("/" + "x".repeat(100))),
                        new Refusal(414, get("/" + "x".repeat(9000))),
                        new Refusal(417, head("GET /", "Expect: more")),
                        new Refusal(431, head("GET /", "A: " + "x".repeat(200))),
                        new Refusal(431, chunked + "0\r\nA: " + "x".repeat(200) + "\r\n\r\n"),
                        new Refusal(501, head("POST /", "Transfer-Encoding: gzip, chunked")),
                        new Refusal(505, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void badInputIsAnsweredInItsTurnAndNothingAfterItIsHandled(Refusal refusal) {
        Simulation.run(3, simulation -> {
            List<String> seen = new ArrayList<>();
            var slow = new CompletableFuture<Answer>();
            var visitor = new Visitor(simulation, cramped(request -> {
                seen.add(request.target());
                return Answer.later(slow);
            }));
            visitor.send(get("/before"), refusal.input, get("/after").repeat(200))
                    .gets();
            simulation.advance(ofSeconds(30));
            slow.complete(say("slow"));
            visitor.getsLast("200 slow", refusal.status + " close");
            assertThat(seen).containsExactly("/before");
        });
    }

    @Test
    void whatIsExactlyAtALimitIsAdmitted() {
        String padding = "A: " + "x".repeat(200 - head("GET /", "A: ").length());
        Simulation.run(
                5,
                simulation -> new Visitor(simulation, cramped(_ -> Response.ok()))
                        .send(get("/" + "x".repeat(99)), post("/", "x".repeat(10)), head("GET /", padding))
                        .send(head("POST /", CHUNKED), chunk("12345").repeat(2), chunk(""))
                        .gets("200", "200", "200", "200")
                        .send(head("GET /", padding + "x"))
                        .getsLast("431 close"));
    }

    @Test
    void aRequestThatIsCutShortIsNotHandled() {
        Simulation.run(5, simulation -> {
            for (String cut : List.of("GET / HT", head("POST /", length(2)) + "a", head("POST /", CHUNKED) + "0\r\n")) {
                var visitor = new Visitor(simulation, Visitor::describe).send(cut);
                visitor.peer.shutdownOutput();
                visitor.getsLast("400 close");
            }
        });
    }

    @Test
    void aRequestIsAnsweredEvenIfTheTestForStreamingThrows() {
        var http = HttpServer.builder(Visitor::describe)
                .streaming(request -> request.path().equals("/up"))
                .build();
        Simulation.run(
                5,
                simulation -> new Visitor(simulation, http)
                        .send(get("/a"), post("/%zz", "x"), get("/b"))
                        .getsLast("200 /a", "400 close"));
    }

    private static HttpServer cramped(HttpHandler handler) {
        return HttpServer.builder(handler)
                .maxTargetBytes(100)
                .maxHeadBytes(200)
                .maxBodyBytes(10)
                .build();
    }
}
