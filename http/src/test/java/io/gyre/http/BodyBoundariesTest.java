package io.gyre.http;

import static io.gyre.http.Visitor.EXPECT;
import static io.gyre.http.Visitor.describe;
import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.post;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.codec.Codecs;
import io.gyre.testkit.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Heads are parsed from a copy of the input that reaches across small bodies, and large bodies bypass the input. */
class BodyBoundariesTest {
    private static final int SEEDS = 10;
    private static final String DECOY = get("/decoy");

    @Test
    void aBodyIsNoRequestAfterAPauseA100OrBeingDropped() {
        Simulation.run(SEEDS, simulation -> {
            var slow = new CompletableFuture<Answer>();
            var http = HttpServer.builder(request -> switch (request.path()) {
                        case "/slow" -> Answer.later(slow);
                        case "/dropped" -> Response.of(403);
                        default -> describe(request);
                    })
                    .streaming(request -> request.hasPath("/dropped"))
                    .build();
            String gathered = decoys(3000);
            var visitor = new Visitor(simulation, http)
                    .send(get("/slow"), post("/held", gathered), post("/dropped", DECOY))
                    .send(head("POST /eager", EXPECT, length(DECOY.length())), DECOY, get("/last"))
                    .gets();
            slow.complete(Response.ok());
            visitor.gets("200", "200 /held" + gathered, "403", "100", "200 /eager" + DECOY, "200 /last");
        });
    }

    @Test
    void whatFollowsTheBodyOfAnUpgradeGoesToTheNewPipelineAlone() {
        Simulation.run(SEEDS, simulation -> {
            List<String> seen = new ArrayList<>();
            new Visitor(simulation, request -> {
                        seen.add(request.target() + request.text());
                        return Answer.switching(
                                Response.of(101), p -> p.add(Codecs.lines()).handle((_, line) -> seen.add(line)));
                    })
                    .send(head("POST /", "Upgrade: lines", length(4)), "body", DECOY)
                    .gets("101");
            assertThat(seen).containsExactly("/body", "GET /decoy HTTP/1.1", "Host: h", "");
        });
    }

    @Test
    void aGatheredBodyMayBeSlowButNotSilentOrCutShort() {
        Simulation.run(3, simulation -> {
            var http = HttpServer.builder(Visitor::describe).minBodyRate(10).build();
            var whole = new Visitor(simulation, http);
            var silent = new Visitor(simulation, http);
            var cut = new Visitor(simulation, http);
            var all = List.of(whole, silent, cut);
            all.forEach(visitor -> visitor.send(head("POST /", length(3001))));
            for (int i = 0; i < 3; i++) {
                all.forEach(visitor -> visitor.send("x".repeat(1000)));
                simulation.advance(ofSeconds(74));
                all.forEach(Visitor::gets);
            }
            whole.send("!", get("/next")).gets("200 /" + "x".repeat(3000) + "!", "200 /next");
            cut.peer.shutdownOutput();
            cut.getsLast("400 close");
            simulation.advance(ofSeconds(2));
            silent.getsLast("408 close");
        });
    }

    private static String decoys(int size) {
        return DECOY.repeat(size / DECOY.length() + 1).substring(0, size);
    }
}
