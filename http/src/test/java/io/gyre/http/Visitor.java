package io.gyre.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Server;
import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A bare client in a simulation, which shares no code with the server's parser. Each character is a byte. */
public final class Visitor {
    static final String CHUNKED = "Transfer-Encoding: chunked";
    static final String EXPECT = "Expect: 100-continue";

    private static final Pattern LENGTH = Pattern.compile("\r\ncontent-length: (\\d+)\r\n");

    final Server server;
    final Peer peer;

    Visitor(Simulation simulation, HttpServer http) throws IOException {
        server = simulation.serve(http);
        peer = simulation.connect(server);
    }

    Visitor(Simulation simulation, HttpHandler handler) throws IOException {
        this(simulation, HttpServer.of(handler));
    }

    /** A head, from a method and a target such as {@code GET /}. */
    public static String head(String start, String... fields) {
        return start + " HTTP/1.1\r\nHost: h\r\n" + String.join("\r\n", fields) + (fields.length > 0 ? "\r\n" : "")
                + "\r\n";
    }

    public static String get(String target) {
        return head("GET " + target);
    }

    public static String post(String target, String body) {
        return head("POST " + target, length(body.length())) + body;
    }

    public static String length(long bytes) {
        return "Content-Length: " + bytes;
    }

    static String chunk(String data) {
        return Integer.toHexString(data.length()) + "\r\n" + data + "\r\n";
    }

    /** A handler that tells what it got. */
    static Response describe(Request request) {
        return say(request.path() + request.text());
    }

    static Response say(String text) {
        return Response.ok().body(Bytes.of(text, ISO_8859_1));
    }

    static HttpServer streaming(HttpHandler handler) {
        return HttpServer.builder(handler).streaming(_ -> true).build();
    }

    Visitor send(String... texts) {
        peer.write(Bytes.of(String.join("", texts), ISO_8859_1));
        return this;
    }

    /** What has come, without the dates. */
    String read() {
        return peer.read().text(ISO_8859_1).replaceAll("date: [^\r]+ GMT\r\n", "");
    }

    /** Asserts what has come, as {@link #summarise} puts it, and that the connection is open. */
    Visitor gets(String... replies) {
        assertThat(summarise(read(), _ -> false)).containsExactly(replies);
        assertThat(peer.state()).isEqualTo(Peer.State.OPEN);
        return this;
    }

    /** As {@link #gets}, with a clean EOF after them. */
    void getsLast(String... replies) {
        assertThat(summarise(read(), _ -> false)).containsExactly(replies);
        assertThat(peer.state()).isEqualTo(Peer.State.EOF);
    }

    /** Each whole response's status, its body if it is no error, and "close" if it says so. Final ones are numbered. */
    static List<String> summarise(String text, IntPredicate answersHead) {
        List<String> replies = new ArrayList<>();
        for (int at = 0, number = 0; at < text.length(); ) {
            assertThat(text.startsWith("HTTP/1.1 ", at))
                    .as("a status line after %s", replies.size())
                    .isTrue();
            String head = text.substring(at, text.indexOf("\r\n\r\n", at) + 4);
            at += head.length();
            int status = Integer.parseInt(head.substring(9, 12));
            var body = new StringBuilder();
            if (status >= 200 && !answersHead.test(number++) && status != 204 && status != 304) {
                at = readBody(head, text, at, body);
            }
            replies.add(status
                    + (status >= 400 || body.isEmpty() ? "" : " " + body)
                    + (head.contains("\r\nconnection: close\r\n") ? " close" : ""));
        }
        return replies;
    }

    private static int readBody(String head, String text, int from, StringBuilder body) {
        if (!head.contains("\r\ntransfer-encoding: chunked\r\n")) {
            Matcher length = LENGTH.matcher(head);
            int end = length.find() ? from + Integer.parseInt(length.group(1)) : text.length();
            body.append(text, from, end);
            return end;
        }
        int at = from;
        for (int size = -1; size != 0; at += size + 2) {
            int lineEnd = text.indexOf("\r\n", at);
            size = Integer.parseInt(text, at, lineEnd, 16);
            at = lineEnd + 2;
            body.append(text, at, at + size);
            assertThat(text.substring(at + size, at + size + 2)).isEqualTo("\r\n");
        }
        return at;
    }
}
