package io.gyre.http;

import static io.gyre.http.Visitor.CHUNKED;
import static io.gyre.http.Visitor.EXPECT;
import static io.gyre.http.Visitor.chunk;
import static io.gyre.http.Visitor.get;
import static io.gyre.http.Visitor.head;
import static io.gyre.http.Visitor.length;
import static io.gyre.http.Visitor.post;
import static io.gyre.http.Visitor.say;
import static io.gyre.http.Visitor.streaming;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ServerStreamingTest {
    private static final int SEEDS = 8;
    private static final Bytes BLOCK = Bytes.of("x".repeat(10_000));

    @Test
    void anUploadWaitsForItsReaderAndEndsWithItsTrailers() {
        Simulation.run(SEEDS, simulation -> {
            List<BodyStream> bodies = new ArrayList<>();
            var answer = new CompletableFuture<Answer>();
            var visitor = new Visitor(simulation, streaming(request -> {
                bodies.add(request.stream());
                return Answer.later(answer);
            }));
            visitor.send(head("POST /", CHUNKED), chunk(BLOCK.text()).repeat(150), "0\r\nSum: 1\r\n\r\n");
            simulation.advance(ofSeconds(200));
            long[] count = {0};
            var done = bodies.getFirst().forEach(piece -> count[0] += piece.size());
            assertThat(count[0]).as("read ahead").isBetween(1L, 128 * 1024L);
            simulation.runUntil(done::isDone);
            assertThat(count[0]).isEqualTo(1_500_000);
            assertThat(bodies.getFirst().trailers().get("sum")).isEqualTo("1");
            answer.complete(Response.ok());
            visitor.gets("200");
        });
    }

    @Test
    void aDownloadWaitsForItsClientAndEndsWithItsTrailers() {
        Simulation.run(SEEDS, simulation -> {
            var writer = new BodyWriter();
            var visitor = new Visitor(simulation, _ -> Response.ok().body(writer.stream())).send(get("/"));
            var produced = simulation.spawn(_ -> {
                for (int i = 0; i < 300; i++) {
                    writer.write(BLOCK).join();
                }
                writer.finish(Headers.of("Sum", "1", "Content-Length", "1"));
            });
            simulation.advance(ofSeconds(30));
            assertThat(produced).isNotDone();
            String text = visitor.read();
            assertThat(text.chars().filter(c -> c == 'x').count()).isEqualTo(3_000_000);
            assertThat(text).endsWith("x\r\n0\r\nSum: 1\r\n\r\n");
        });
    }

    @Test
    void a100ComesWhenTheBodyIsWantedAndARefusalWithoutOneCloses() {
        Simulation.run(SEEDS, simulation -> {
            String asking = head("POST /", EXPECT, length(2));
            new Visitor(simulation, Visitor::describe)
                    .send(get("/a"), asking)
                    .gets("200 /a", "100")
                    .send("ab")
                    .gets("200 /ab");
            new Visitor(simulation, streaming(_ -> Response.of(401)))
                    .send(asking)
                    .getsLast("401 close");
            var echoed =
                    new Visitor(simulation, streaming(request -> Response.ok().body(request.stream())));
            String heads = echoed.send(asking).read();
            assertThat(Visitor.summarise(heads + echoed.send("ab").read(), _ -> false))
                    .containsExactly("100", "200 ab");
        });
    }

    @Test
    void anIgnoredBodyIsDroppedUnlessItIsTooLongAndIsNeverTakenForARequest() {
        Simulation.run(
                SEEDS,
                simulation -> new Visitor(simulation, streaming(request -> say(request.path())))
                        .send(post("/a", get("/hidden").repeat(5000)), head("PUT /b", CHUNKED), chunk(get("/hidden")))
                        .send(chunk(""), get("/c"))
                        .gets("200 /a", "200 /b", "200 /c")
                        .send(post("/d", get("/hidden").repeat(40_000)), get("/e"))
                        .getsLast("200 /d"));
    }

    @Test
    void theRestOfABodyIsDroppedWhenItsReaderGivesUpWithAnError() {
        Simulation.run(
                SEEDS,
                simulation -> new Visitor(simulation, streaming(request -> {
                            request.stream().next();
                            return Response.of(request.hasPath("/up") ? 422 : 200);
                        }))
                        .send(post("/up", "x".repeat(300_000)), get("/"))
                        .gets("422", "200"));
    }

    @Test
    void everyFutureOfABodyFailsWhenTheConnectionDies() {
        List<Consumer<Visitor>> deaths = List.of(
                visitor -> visitor.peer.wire().reset(),
                visitor -> visitor.peer.close(),
                visitor -> visitor.server.shutdown(ofSeconds(1)),
                _ -> {});
        Simulation.run(SEEDS, simulation -> {
            for (Consumer<Visitor> death : deaths) {
                List<CompletableFuture<?>> futures = new ArrayList<>();
                var late = new CompletableFuture<Answer>();
                var http = streaming(request -> {
                    if (request.hasPath("/up")) {
                        futures.add(request.stream().collect(9));
                    }
                    return request.hasPath("/down") ? flood(futures) : Answer.later(late);
                });
                List<Visitor> visitors = List.of(
                        new Visitor(simulation, http).send(head("POST /up", CHUNKED), chunk("a")),
                        new Visitor(simulation, http).send(get("/down"), get("/down"), get("/late")));
                simulation.runUntilIdle();
                visitors.forEach(death);
                simulation.advance(ofSeconds(200));
                assertThat(late).isCancelled();
                assertThat(futures).hasSizeBetween(2, 3).allMatch(CompletableFuture::isCompletedExceptionally);
            }
        });
    }

    @Test
    void aBadChunkFailsTheStreamAndTheBodyOfAHeadIsCancelled() {
        Simulation.run(SEEDS, simulation -> {
            List<CompletableFuture<?>> futures = new ArrayList<>();
            var visitor = new Visitor(simulation, streaming(request -> {
                if (request.method().equals("HEAD")) {
                    return flood(futures);
                }
                futures.add(request.stream().collect(9));
                return Answer.later(futures.getLast().handle((_, _) -> Response.ok()));
            }));
            visitor.send(head("HEAD /"), head("POST /", CHUNKED), chunk("a"), "0\n\n");
            assertThat(Visitor.summarise(visitor.read(), number -> number == 0)).containsExactly("200", "400 close");
            assertThat(futures).hasSize(2).allMatch(CompletableFuture::isCompletedExceptionally);
        });
    }

    @Test
    void aResponseThatBreaksOffResetsTheConnection() {
        Simulation.run(SEEDS, simulation -> {
            var writer = new BodyWriter();
            writer.write("some");
            var visitor = new Visitor(simulation, _ -> Response.ok().body(writer.stream()));
            assertThat(visitor.send("GET / HTTP/1.0\r\n\r\n").read()).endsWith("some");
            writer.fail(new IOException("the source failed"));
            assertThat(visitor.read()).isEmpty();
            assertThat(visitor.peer.state()).isEqualTo(Peer.State.RESET);
        });
    }

    @Test
    void aStreamThatWasPartlyReadCannotPassTheNextResponseOffAsItsRest() {
        Simulation.run(SEEDS, simulation -> {
            var writer = new BodyWriter(4);
            writer.write("ab");
            writer.write("cd");
            writer.finish();
            writer.stream().next();
            var visitor = new Visitor(
                    simulation, request -> request.hasPath("/a") ? Response.ok().body(writer.stream()) : say("next"));
            assertThat(visitor.send(get("/a"), get("/b")).read()).doesNotContain("cdHTTP");
            assertThat(visitor.peer.state()).isEqualTo(Peer.State.RESET);
        });
    }

    @Test
    void aStreamThatIsCancelledTwiceIsStillNotItsSourcesFault() {
        BodyStream stream = new BodyWriter().stream();
        stream.cancel();
        stream.cancel();
        assertThat(stream.pipe.hasFailed()).isFalse();
        assertThat(stream.next()).isCompletedExceptionally();
    }

    @Test
    void anAnswerThatTheLoopWillNotTakeIsCancelled() {
        Simulation.run(SEEDS, simulation -> {
            var group = simulation.group(EventLoopGroup.builder().loops(1).maxPendingTasks(16));
            var late = new CompletableFuture<Answer>();
            var bootstrap = new ServerBootstrap(group).pipeline(HttpServer.of(_ -> Answer.later(late)));
            simulation.connect(bootstrap.bind(0).join()).write(get("/")).read();
            for (int i = 0; i < 16; i++) {
                group.next().execute(() -> {});
            }
            List<CompletableFuture<?>> waits = new ArrayList<>();
            late.complete(flood(waits));
            simulation.runUntilIdle();
            assertThat(waits.getFirst()).isCompletedExceptionally();
        });
    }

    /** A response whose producer is waiting for room. */
    private static Response flood(List<CompletableFuture<?>> waits) {
        var writer = new BodyWriter();
        for (int i = 0; i < 500; i++) {
            writer.write(BLOCK);
        }
        waits.add(writer.write(BLOCK));
        return Response.ok().body(writer.stream());
    }
}
