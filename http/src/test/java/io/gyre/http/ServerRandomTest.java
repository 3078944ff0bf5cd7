package io.gyre.http;

import static io.gyre.http.Visitor.CHUNKED;
import static io.gyre.http.Visitor.chunk;
import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.say;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** Pipelines of mixed requests, cut and timed by the seed, against every kind of answer. */
class ServerRandomTest {
    @Test
    void everyRequestGetsItsOwnAnswerInOrder() {
        Simulation.run(Integer.getInteger("seeds", 150), simulation -> {
            RandomGenerator random = simulation.random();
            var http = HttpServer.builder(request -> answer(simulation, request))
                    .streaming(request -> request.header("streamed") != null)
                    .maxPipelined(random.nextInt(1, 6))
                    .build();
            var input = new StringBuilder();
            List<String> expected = new ArrayList<>();
            List<Boolean> heads = new ArrayList<>();
            for (int i = random.nextInt(1, 25); i > 0; i--) {
                String method = List.of("GET", "GET", "HEAD", "POST", "PUT").get(random.nextInt(5));
                String body = method.startsWith("P") ? letters(random) : "";
                boolean ignored = random.nextInt(5) == 0;
                boolean hinted = random.nextInt(5) == 0;
                String target = "/" + i + "?" + (ignored ? "ignored&" : "") + (hinted ? "hinted" : "");
                input.append(request(method + " " + target, body, random));
                heads.add(method.equals("HEAD"));
                expected.addAll(hinted ? List.of("103") : List.of());
                expected.add(heads.getLast() ? "200" : "200 /" + i + (ignored ? "" : body));
            }
            boolean spoilt = random.nextBoolean();
            input.append(spoilt ? head("GET /", "bad") + get("/never") : head("GET /end", "Connection: close"));
            expected.add(spoilt ? "400 close" : "200 /end close");

            var visitor = new Visitor(simulation, http);
            var output = new StringBuilder();
            for (int at = 0, end; at < input.length(); at = end) {
                end = Math.min(input.length(), at + random.nextInt(1, 2 << random.nextInt(17)));
                visitor.send(input.substring(at, end));
                switch (random.nextInt(4)) {
                    case 0 -> output.append(visitor.peer.readText());
                    case 1 -> simulation.advance(ofMillis(random.nextInt(20)));
                    default -> simulation.step(random.nextInt(1, 5));
                }
            }
            if (random.nextBoolean()) {
                visitor.peer.shutdownOutput();
            }
            for (int i = 0; i < 200 && visitor.peer.state() == Peer.State.OPEN; i++) {
                simulation.advance(ofMillis(20));
                output.append(visitor.peer.readText());
            }
            assertThat(Visitor.summarise(output.toString(), number -> number < heads.size() && heads.get(number)))
                    .isEqualTo(expected);
            assertThat(visitor.peer.state()).isEqualTo(Peer.State.EOF);
        });
    }

    private static String letters(RandomGenerator random) {
        int size = random.nextInt(random.nextInt(8) == 0 ? 150_000 : 50);
        return "abcdefg".repeat(size / 7 + 1).substring(0, size);
    }

    private static String request(String start, String body, RandomGenerator random) {
        String before = random.nextInt(8) == 0 ? "\r\n" : "";
        String field =
                List.of("Streamed: yes", "Streamed: yes", "Upgrade: no", "A: b").get(random.nextInt(4));
        if (random.nextBoolean()) {
            return before + head(start, field, length(body.length())) + body;
        }
        var text = new StringBuilder(before + head(start, field, CHUNKED));
        for (int at = 0, end; at < body.length(); at = end) {
            end = random.nextInt(at, body.length()) + 1;
            text.append(chunk(body.substring(at, end)));
        }
        return text + (random.nextBoolean() ? chunk("") : "0\r\nA: b\r\n\r\n");
    }

    private static Answer answer(Simulation simulation, Request request) {
        RandomGenerator random = simulation.random();
        Answer answer;
        if (request.parameter("ignored") != null) {
            answer = deliver(simulation, request.path());
        } else {
            answer = Answer.later(request.stream()
                    .collect(Integer.MAX_VALUE)
                    .thenApply(body -> deliver(simulation, request.path() + body.text())));
        }
        Answer whole = request.parameter("hinted") == null ? answer : Answer.interim(Response.of(103), answer);
        return random.nextBoolean()
                ? whole
                : Answer.offloaded(simulation.executor(), () -> {
                    simulation.sleep(ofMillis(random.nextInt(30)));
                    return whole;
                });
    }

    private static Response deliver(Simulation simulation, String text) {
        RandomGenerator random = simulation.random();
        if (random.nextBoolean()) {
            return say(text);
        }
        var writer = random.nextBoolean() ? new BodyWriter() : new BodyWriter(text.length());
        int cut = random.nextInt(text.length());
        writer.write(text.substring(0, cut));
        simulation.executor().execute(() -> {
            simulation.sleep(ofMillis(random.nextInt(30)));
            writer.write(text.substring(cut));
            writer.finish();
        });
        return Response.ok().body(writer.stream());
    }
}
