package io.gyre.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.buffer.Bytes;
import io.gyre.examples.RespCommands;
import io.gyre.http.internal.http1.WholeMessages;
import io.gyre.stage.ProxyHeader;
import io.gyre.stage.ProxyProtocol;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;

/** The decoders that have a grammar, with samples of it. */
final class Protocols {
    private static final int MAX_CHUNK_LINE_BYTES = 4096;

    /** Each head may cost a copy of 4 KiB, and the rarer parts of these grammars use regular expressions. */
    private static final int WEIGHT = 16;

    private static final List<String> REQUEST_LINES = List.of(
            "GET / HTTP/1.1",
            "POST /a?b=%20 HTTP/1.1",
            "\r\nPUT http://h:1/ HTTP/1.1",
            "OPTIONS * HTTP/1.1",
            "CONNECT h:1 HTTP/1.1",
            "HEAD /\377 HTTP/1.0");
    private static final List<String> STATUS_LINES =
            List.of("HTTP/1.1 200 OK", "HTTP/1.1 404", "HTTP/1.1 103 ", "\r\nHTTP/1.1 304 \377", "HTTP/1.0 200 OK");
    private static final List<String> FIELDS = List.of(
            "A:",
            "b: \t\377 ",
            "Connection: close",
            "Connection: keep-alive",
            "Expect: 100-continue",
            "Upgrade: x",
            "Content-Length: 0");

    private Protocols() {}

    static Decoder<?, ?> httpRequests(Choices choices) {
        int target = 16 + choices.size(Decoder.SIZE_BITS);
        int limit = 64 + choices.size(Decoder.SIZE_BITS);
        return http(Decoder.of(() -> WholeMessages.requests(target, limit), limit, MAX_CHUNK_LINE_BYTES), REQUEST_LINES)
                .with(more -> text("GET /" + "x".repeat(target + more.between(-2, 0)) + " HTTP/1.0\r\n\r\n"));
    }

    static Decoder<?, ?> httpResponses(Choices choices) {
        String method = choices.oneOf(List.of("GET", "GET", "HEAD"));
        int limit = 64 + choices.size(Decoder.SIZE_BITS);
        return http(
                Decoder.of(() -> WholeMessages.responses(method, limit), limit, MAX_CHUNK_LINE_BYTES), STATUS_LINES);
    }

    static Decoder<?, ?> proxyHeaders() {
        return Decoder.of(ProxyProtocol::codec, 0xffff, 16)
                .messages(size -> {
                    var address = new InetSocketAddress(InetAddress.ofLiteral(size % 2 == 0 ? "1.2.3.4" : "::1"), size);
                    return new ProxyHeader(address, address, Map.of(2, text("x".repeat(size))));
                })
                .words(
                        "PROXY TCP4 1.2.3.4 5.6.7.8 1 65535\r\n",
                        "PROXY TCP6 ::1 1:2::ffff:1.2.3.4 0 2\r\n",
                        "PROXY UNKNOWN\r\n",
                        "\r\n\r\n\0\r\nQUIT\n\40\0\0\0",
                        "\r\n\r\n\0\r\nQUIT\n\41\21\0\23aaaabbbbccdd\3\0\4sums")
                .weighing(WEIGHT);
    }

    static Decoder<?, ?> resp() {
        return Decoder.of(RespCommands::codec, RespCommands.MAX_BYTES, 2)
                .words("PING\r\n", "SET \"a b\" 'c'\n", "*1\r\n", "*0\r\n", "$1\r\na\r\n", "$16777217\r\n", "\r\n")
                .with(more -> {
                    int size = more.size(Decoder.SIZE_BITS) - 1;
                    return text("*2\r\n$3\r\nGET\r\n$" + size + "\r\n" + "x".repeat(size) + "\r\n");
                })
                .weighing(WEIGHT);
    }

    private static Decoder<?, ?> http(Decoder<?, ?> decoder, List<String> firstLines) {
        return decoder.with(more -> text(head(firstLines, more) + "\r\n"))
                .with(more -> text((head(firstLines, more) + "\r\n").replace("\r\n", "\n")))
                .with(more -> {
                    String data = data(more);
                    return text(head(firstLines, more) + "Content-Length: " + data.length() + "\r\n\r\n" + data);
                })
                .with(more -> text(head(firstLines, more) + "Transfer-Encoding: chunked\r\n\r\n" + chunks(more)))
                .with(more -> text(head(firstLines, more) + "Cookie: " + data(more) + "\r\n\r\n"))
                .words("\r\n", "\n", "\r", "A: b\r\n", "1\r\na\r\n", "0\r\n\r\n", "fffffffffffffff\r\n")
                .weighing(WEIGHT);
    }

    private static String head(List<String> firstLines, Choices choices) {
        var head = new StringBuilder(choices.oneOf(firstLines)).append("\r\nHost: h\r\n");
        for (int left = choices.between(0, 2); left > 0; left--) {
            head.append(choices.oneOf(FIELDS)).append("\r\n");
        }
        return head.toString();
    }

    private static String chunks(Choices choices) {
        var chunks = new StringBuilder();
        for (int left = choices.between(0, 3); left > 0; left--) {
            String data = data(choices);
            String extension = choices.oneOf(List.of("", "", ";a", " ; a = \"\\\"\""));
            chunks.append(Integer.toHexString(data.length()) + extension + "\r\n" + data + "\r\n");
        }
        return chunks + "0\r\n" + choices.oneOf(List.of("", "A: b\r\n")) + "\r\n";
    }

    private static String data(Choices choices) {
        return Decoders.filler(choices.size(Decoder.SIZE_BITS)).text();
    }

    private static Bytes text(String text) {
        return Bytes.of(text, ISO_8859_1);
    }
}
