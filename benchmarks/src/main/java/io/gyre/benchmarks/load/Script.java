package io.gyre.benchmarks.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.gyre.benchmarks.contenders.ParserBenchmarks;
import io.gyre.benchmarks.contenders.Service;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.compression.Compression;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * What the load says to a server, and what it expects.
 *
 * @param service who answers it
 * @param greeting a request to switch protocols that goes first, or nothing
 * @param request one request
 * @param reply its reply, which over HTTP follows the head of a 200
 * @param answers how many answers one reply counts for
 */
public record Script(Service service, Bytes greeting, Bytes request, Bytes reply, int answers) {
    private static final String GET = "GET /plaintext HTTP/1.1\r\nHost: localhost\r\n";
    private static final String FEW_HEADERS = """
            User-Agent: scoreboard/1.0 (X11; Linux)
            Accept: text/plain,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.7
            Connection: keep-alive
            """;
    private static final String BROWSER_HEADERS = """
            Connection: keep-alive
            Cache-Control: max-age=0
            sec-ch-ua: "Chromium";v="140", "Not=A?Brand";v="24"
            sec-ch-ua-mobile: ?0
            sec-ch-ua-platform: "Linux"
            Upgrade-Insecure-Requests: 1
            User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36
            Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8
            Sec-Fetch-Site: same-origin
            Sec-Fetch-Mode: navigate
            Sec-Fetch-Dest: document
            Accept-Encoding: gzip, deflate, br, zstd
            Accept-Language: en-GB,en;q=0.9
            Cookie: session=8f14e45fceea167a5a36dedd4bea2543; theme=dark; consent=yes
            """;
    private static final String UPGRADE = """
            GET / HTTP/1.1
            Host: localhost
            Upgrade: websocket
            Connection: Upgrade
            Sec-WebSocket-Version: 13
            Sec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==

            """;
    private static final int MASK = 0x1b2c3d4e;

    /** A message of the given size, framed as the service wants it, that comes back. */
    public static Script echo(Service service, int size) {
        Bytes payload = letters(size);
        var out = new Buffer();
        switch (service) {
            case LINES -> out.write(payload).writeByte('\n');
            case DELIMITED -> out.write(payload).writeByte(0);
            case VARINT -> out.writeByte(Objects.checkIndex(size, 0x80)).write(payload);
            case FRAMES, LARGE_FRAMES, STAGES, LIMITED, OFFLOAD, BLOCKING, FOREIGN_WRITES, BROADCAST ->
                out.writeInt(size).write(payload);
            default -> out.write(payload);
        }
        Bytes message = out.readBytes(out.size());
        int copies = service == Service.FOREIGN_WRITES ? Service.FOREIGN_COPIES : 1;
        return new Script(service, Bytes.EMPTY, message, repeat(message, copies), copies);
    }

    /** One byte, for which a file of {@link #letters} comes. */
    public static Script file(Service service, int size) {
        return new Script(
                service,
                Bytes.EMPTY,
                Bytes.of("?"),
                service == Service.SMALL_FILE ? letters(size).slice(0, Service.SMALL_FILE_BYTES) : letters(size),
                1);
    }

    /** A GET with four headers. */
    public static Script get(Service service) {
        return get(service, FEW_HEADERS);
    }

    /** A GET with fifteen headers as a browser sends them, and further ones of the same sort up to a total. */
    public static Script browse(Service service, int headers) {
        return get(
                service,
                IntStream.range(15, headers)
                        .mapToObj(number ->
                                "X-Header-" + number + ": " + letters(32).text() + "\n")
                        .collect(Collectors.joining("", BROWSER_HEADERS, "")));
    }

    /** A POST whose body comes back. */
    public static Script post(Service service, int size) {
        Bytes body = letters(size);
        String head = "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + size + "\r\n\r\n";
        return new Script(service, Bytes.EMPTY, Bytes.of(head + body.text()), body, 1);
    }

    /** A GET for a file of {@link #letters}. */
    public static Script page(int size) {
        return new Script(
                Service.HTTP_FILES,
                Bytes.EMPTY,
                crlf("GET /" + Service.PAGE + " HTTP/1.1\nHost: localhost\nAccept-Encoding: gzip, br\n\n"),
                letters(size),
                1);
    }

    /** A POST whose body comes back in gzip. Whatever its length is, it ends with the same checksum. */
    public static Script gzip(int size) {
        Bytes body = Bytes.copyOf(ParserBenchmarks.json(size));
        var packed = new Buffer();
        try (var encoder = Compression.GZIP.encoder()) {
            encoder.finish(new Buffer().write(body), packed);
        }
        String head =
                "POST / HTTP/1.1\r\nHost: localhost\r\nAccept-Encoding: gzip\r\nContent-Length: " + size + "\r\n\r\n";
        return new Script(
                Service.HTTP_GZIP, Bytes.EMPTY, Bytes.of(head + body.text()), packed.readBytes(packed.size()), 1);
    }

    /** A unary gRPC call whose message of protobuf has a text of up to 125 letters, which comes back. */
    public static Script grpc(Service service, int size) {
        var out = new Buffer()
                .writeByte(0)
                .writeInt(2 + size)
                .writeByte(0x0a)
                .writeByte(Objects.checkIndex(size, 126))
                .write(letters(size));
        Bytes body = out.readBytes(out.size());
        String head =
                "POST /grpc.testing.SimpleService/UnaryRpc HTTP/1.1\r\nHost: localhost\r\ncontent-type: application/grpc\r\nte: trailers\r\n\r\n";
        return new Script(service, Bytes.EMPTY, Bytes.of(head + body.text()), body, 1);
    }

    /** A binary WebSocket message of up to 65,535 bytes that comes back. */
    public static Script webSocket(Service service, int size) {
        Bytes payload = letters(size);
        Buffer request = frameHeader(size, 0x80).writeInt(MASK);
        for (int i = 0; i < size; i++) {
            request.writeByte(payload.get(i) ^ Integer.rotateLeft(MASK, Byte.SIZE * (i + 1)));
        }
        Buffer reply = frameHeader(size, 0).write(payload);
        return new Script(service, crlf(UPGRADE), request.readBytes(request.size()), reply.readBytes(reply.size()), 1);
    }

    /** The same random letters for each size, so that bytes out of place are noticed. */
    public static Bytes letters(int size) {
        var out = new Buffer();
        new SplittableRandom(size).ints(size, 'a', 'z' + 1).forEach(out::writeByte);
        return out.readBytes(size);
    }

    static Bytes repeat(Bytes bytes, int times) {
        return Bytes.of(bytes.text(ISO_8859_1).repeat(times), ISO_8859_1);
    }

    boolean isHttp() {
        return service.name().startsWith("HTTP");
    }

    boolean isSecure() {
        return service.isSecure();
    }

    private static Script get(Service service, String headers) {
        return new Script(
                service, Bytes.EMPTY, Bytes.of(GET + crlf(headers + "\n").text()), Bytes.of(Service.HELLO), 1);
    }

    private static Bytes crlf(String lines) {
        return Bytes.of(lines.replace("\n", "\r\n"));
    }

    private static Buffer frameHeader(int size, int maskBit) {
        Buffer header = new Buffer().writeByte(0x82);
        return size < 126
                ? header.writeByte(maskBit | size)
                : header.writeByte(maskBit | 126).writeShort(size);
    }
}
