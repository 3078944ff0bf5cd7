package io.gyre.http;

import static io.gyre.http.Visitor.EXPECT;
import static io.gyre.http.Visitor.describe;
import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.post;
import static io.gyre.http.Visitor.say;
import static io.gyre.http.Visitor.streaming;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ServerDeadlinesTest {
    private static final int SEEDS = 5;

    @Test
    void aSilentConnectionIsClosedAndATricklingHeadGetsA408() {
        Simulation.run(SEEDS, simulation -> {
            var silent = new Visitor(simulation, Visitor::describe).gets();
            var first = new Visitor(simulation, Visitor::describe).gets();
            var second =
                    new Visitor(simulation, Visitor::describe).send(get("/")).gets("200 /");
            for (int i = 0; i < 10; i++) {
                silent.gets();
                first.send("G").gets();
                simulation.advance(ofSeconds(1));
            }
            silent.getsLast();
            first.getsLast("408 close");
            for (int i = 0; i < 10; i++) {
                second.send("G").gets();
                simulation.advance(ofSeconds(1));
            }
            second.getsLast("408 close");
        });
    }

    @Test
    void idlenessCountsFromTheLastAnswerHoweverLongThatTook() {
        Simulation.run(SEEDS, simulation -> {
            var slow = new CompletableFuture<Answer>();
            var visitor = new Visitor(simulation, _ -> Answer.later(slow)).send(get("/"));
            simulation.advance(ofSeconds(500));
            slow.complete(Response.ok());
            visitor.gets("200");
            simulation.advance(ofSeconds(74));
            visitor.gets();
            simulation.advance(ofSeconds(2));
            visitor.getsLast();
        });
    }

    @Test
    void emptyLinesBetweenRequestsNeitherBeginAHeadNorKeepTheConnection() {
        Simulation.run(SEEDS, simulation -> {
            var visitor = new Visitor(simulation, Visitor::describe)
                    .send(post("/", "x"), "\r\n")
                    .gets("200 /x");
            simulation.advance(ofSeconds(60));
            visitor.send("GET /").gets();
            simulation.advance(ofSeconds(9));
            visitor.send(" HTTP/1.1\r\nHost: h\r\n\r\n").gets("200 /");
            for (int i = 0; i < 16; i++) {
                visitor.gets().send(i % 2 == 0 ? "\r" : "\n");
                simulation.advance(ofMillis(4900));
            }
            visitor.getsLast();
        });
    }

    @Test
    void aBodyMayBeSlowButNotSilentWhetherItIsCollectedStreamedOrDropped() {
        var http = HttpServer.builder(request -> request.hasPath("/dropped")
                        ? Response.ok()
                        : Answer.later(request.stream().collect(9).thenApply(Response.ok()::body)))
                .streaming(request -> !request.hasPath("/collected"))
                .minBodyRate(0)
                .build();
        Simulation.run(SEEDS, simulation -> {
            for (String path : List.of("/collected", "/streamed", "/dropped")) {
                String[] early = path.equals("/dropped") ? new String[] {"200"} : new String[0];
                var visitor = new Visitor(simulation, http)
                        .send(head("POST " + path, length(9)))
                        .gets(early);
                for (int i = 0; i < 3; i++) {
                    visitor.send("x");
                    simulation.advance(ofSeconds(74));
                    visitor.gets();
                }
                simulation.advance(ofSeconds(2));
                visitor.getsLast(early.length > 0 ? new String[0] : new String[] {"408 close"});
            }
        });
    }

    @Test
    void theTimeForABodyBeginsWithThe100() {
        Simulation.run(SEEDS, simulation -> {
            var go = new CompletableFuture<Void>();
            var visitor = new Visitor(
                    simulation,
                    streaming(request -> Answer.later(
                            go.thenCompose(_ -> request.stream().collect(9)).thenApply(Response.ok()::body))));
            visitor.send(head("POST /", EXPECT, length(1)));
            simulation.advance(ofSeconds(150));
            go.complete(null);
            visitor.gets("100");
            simulation.advance(ofSeconds(74));
            visitor.gets();
            simulation.advance(ofSeconds(2));
            visitor.getsLast("408 close");
        });
    }

    @Test
    void aBodyThatWasNeverAskedForHasADeadlineToo() {
        Simulation.run(SEEDS, simulation -> {
            var visitor = new Visitor(
                    simulation, streaming(request -> Response.of(403).body(request.stream())));
            assertThat(visitor.send(head("POST /", EXPECT, length(1))).read()).startsWith("HTTP/1.1 403");
            simulation.advance(ofSeconds(76));
            visitor.read();
            assertThat(visitor.peer.state()).isEqualTo(Peer.State.RESET);
        });
    }

    @Test
    void aHeadIsNotLateWhileTheServerItselfIsNotReading() {
        String large = "x".repeat(2_000_000);
        Simulation.run(SEEDS, simulation -> {
            var slow = new CompletableFuture<Answer>();
            var visitor = new Visitor(
                    simulation, request -> request.hasPath("/slow") ? Answer.later(slow) : describe(request));
            visitor.send(get("/slow"), "GET /b HT").gets();
            slow.complete(say(large));
            simulation.runUntilIdle();
            visitor.send("TP/1.1\r\nHost: h\r\n\r\n");
            simulation.advance(ofSeconds(30));
            assertThat(visitor.read().replace(large, "")).endsWith("/b").doesNotContain("408");
        });
    }

    @Test
    void aHandlerThatHasAnsweredMayReadSlowlyButNotStop() {
        Simulation.run(SEEDS, simulation -> {
            List<BodyStream> bodies = new ArrayList<>();
            var visitor = new Visitor(simulation, streaming(request -> {
                bodies.add(request.stream());
                request.stream().next();
                return Response.of(202);
            }));
            visitor.send(post("/", "x".repeat(2_000_000))).gets("202");
            for (int i = 0; i < 4; i++) {
                simulation.advance(ofSeconds(50));
                for (int read = 0; read < 200_000; simulation.runUntilIdle()) {
                    read += bodies.getFirst().next().join().size();
                }
                visitor.gets();
            }
            simulation.advance(ofSeconds(76));
            visitor.getsLast();
        });
    }
}
