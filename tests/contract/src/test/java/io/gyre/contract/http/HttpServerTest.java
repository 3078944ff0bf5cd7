package io.gyre.contract.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.http.Answer;
import io.gyre.http.BodyWriter;
import io.gyre.http.HttpServer;
import io.gyre.http.Outcome;
import io.gyre.http.Response;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;

/** The ways to confuse an HTTP server about where a message ends. The http module has many more, in simulation. */
class HttpServerTest {
    private static final String HOST = " HTTP/1.1\r\nHost: h\r\n";
    private static final String CHUNKED = "Transfer-Encoding: chunked\r\n";
    private static final Pattern STATUS = Pattern.compile("HTTP/1.1 (\\d{3}) ");

    private final List<String> handled = new CopyOnWriteArrayList<>();

    @OnEveryTransport
    void aResetEndsAStreamedResponseWhileTheNextRequestsBodyIsDue(Rig rig) throws Exception {
        var body = new BodyWriter();
        var outcome = new CompletableFuture<Outcome>();
        Socket client = rig.connect(rig.serve(HttpServer.of(request -> {
            request.outcome().thenAccept(outcome::complete);
            return Response.ok().body(body.stream());
        })));
        Wire.write(client, get("/first") + "POST /second" + HOST + "Content-Length: 5\r\n\r\nab");
        assertThat(Wire.readLine(client)).contains("200");
        Wire.reset(client);
        assertThat(Rig.await(outcome).completed()).isFalse();
        assertThat(body.write("unwanted")).isCompletedExceptionally();
    }

    @OnEveryTransport
    void ambiguousFramingAndBadFieldsGetA400AndNothingAfterThemIsHandled(Rig rig) throws Exception {
        Server server = rig.serve(HttpServer.of(request -> {
            handled.add(request.path());
            return Response.ok();
        }));
        List<String> heads = List.of(
                HOST + "Content-Length: 5\r\nContent-Length: 6\r\n",
                HOST + "Content-Length: 5\r\n" + CHUNKED,
                HOST + "Transfer-Encoding: chunked, gzip\r\n",
                " HTTP/1.0\r\n" + CHUNKED,
                HOST + "A : b\r\n",
                HOST + " A: b\r\n",
                HOST + "A: \1\r\n",
                HOST + "A: b\r\n\tc\r\n");
        for (String head : heads) {
            String input = "\r\n" + get("/before") + "POST /bad" + head + "\r\n0\r\n\r\n" + get("/after");
            assertThat(statuses(exchange(rig, server, input))).as(head).containsExactly(200, 400);
        }
        assertThat(handled).hasSameSizeAs(heads).containsOnly("/before");
    }

    @OnEveryTransport
    void aBadChunkFailsTheBodyThatTheHandlerIsReading(Rig rig) throws Exception {
        List<CompletableFuture<Bytes>> bodies = new CopyOnWriteArrayList<>();
        Server server = rig.serve(HttpServer.builder(request -> {
                    bodies.add(request.stream().collect(100));
                    return Answer.later(bodies.getLast().thenApply(Response.ok()::body));
                })
                .streaming(_ -> true)
                .build());
        for (String chunk : List.of("1\na\r\n", "1\r\nab", "10000000000000001\r\na\r\n")) {
            String input = "POST /" + HOST + CHUNKED + "\r\n1\r\na\r\n" + chunk + "0\r\n\r\n";
            assertThat(statuses(exchange(rig, server, input))).as(chunk).containsExactly(400);
        }
        assertThat(bodies).hasSize(3).allMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void onlyTheGetHasABodyAndASplitHeaderIsNeverWritten(Rig rig) throws Exception {
        Server server = rig.serve(HttpServer.of(request -> switch (request.path()) {
            case "/hinted" -> Answer.interim(Response.of(103), Response.ofText("<body>"));
            case "/split" -> Response.ok().header("x", request.parameter("x"));
            default -> Response.ofText("<body>");
        }));
        String output =
                exchange(rig, server, "HEAD /hinted" + HOST + "\r\n" + get("/") + get("/split?x=%0d%0aplanted:%201"));
        assertThat(statuses(output)).containsExactly(103, 200, 200, 500);
        assertThat(output)
                .containsOnlyOnce("<body>")
                .contains("<body>HTTP/1.1 500")
                .doesNotContain("planted");
    }

    @OnEveryTransport
    void slowFastAndMalformedRequestsAreAnsweredInOrderAndReadingPausesAtTheDepth(Rig rig) throws Exception {
        var slow = new CompletableFuture<Answer>();
        Socket client = rig.connect(rig.serve(HttpServer.builder(request -> {
                    handled.add(request.path());
                    return request.hasPath("/slow") ? Answer.later(slow) : Response.of(201);
                })
                .maxPipelined(2)
                .build()));
        Wire.write(client, get("/slow") + get("/fast") + get("/deep") + "malformed\r\n\r\n");
        Rig.await("two requests are handled", () -> handled.size() >= 2);
        Rig.assertSleeps(rig.loop());
        assertThat(handled).containsExactly("/slow", "/fast");
        slow.complete(Response.ok());
        assertThat(statuses(Wire.readToEof(client))).containsExactly(200, 201, 201, 400);
    }

    @OnEveryTransport
    void whatComesInTheSamePacketAsAnUpgradeIsDeliveredOnce(Rig rig) throws Exception {
        Server server = rig.serve(HttpServer.builder(_ -> Answer.switching(
                        Response.of(101),
                        p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write("<" + line + ">"))))
                .offload()
                .build());
        assertThat(exchange(rig, server, "GET /" + HOST + "Upgrade: lines\r\n\r\none\ntwo\n"))
                .isEqualTo("HTTP/1.1 101 Switching Protocols\r\n\r\n<one>\n<two>\n");
    }

    @OnEveryTransport
    void aClientThatSendsAllOfARefusedBodyStillReadsThe413(Rig rig) throws Exception {
        int size = 2_000_000;
        Server server = rig.serve(HttpServer.of(_ -> Response.ok()));
        String input = "POST /" + HOST + "Content-Length: " + size + "\r\n\r\n" + "x".repeat(size);
        assertThat(statuses(exchange(rig, server, input))).containsExactly(413);
    }

    private static String get(String target) {
        return "GET " + target + HOST + "\r\n";
    }

    private static String exchange(Rig rig, Server server, String input) throws IOException {
        try (Socket client = rig.connect(server)) {
            Wire.write(client, input);
            client.shutdownOutput();
            return Wire.readToEof(client);
        }
    }

    private static List<Integer> statuses(String output) {
        return STATUS.matcher(output)
                .results()
                .map(found -> Integer.valueOf(found.group(1)))
                .toList();
    }
}
