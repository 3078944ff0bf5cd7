package io.gyre.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.Server;
import io.gyre.http.internal.http2.ErrorCode;
import io.gyre.http.internal.http2.HpackDecoder;
import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A bare end of an HTTP/2 connection in a simulation. It shares only HPACK's decoder with Gyre. Each character is a byte. */
final class Http2Peer {
    static final int DATA = 0;
    static final int HEADERS = 1;
    static final int PRIORITY = 2;
    static final int RESET = 3;
    static final int SETTINGS = 4;
    static final int PING = 6;
    static final int GOAWAY = 7;
    static final int WINDOW_UPDATE = 8;
    static final int CONTINUATION = 9;
    static final int END = 1;
    static final int ACK = 1;
    static final int END_HEADERS = 4;
    static final int TABLE_SIZE = 1;
    static final int MAX_STREAMS = 3;
    static final int INITIAL_WINDOW = 4;
    static final String PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

    /** A header block comes as one, and has its fields as lines. */
    record Frame(int type, int flags, int stream, String payload, List<String> fields) {
        int number(int index) {
            return ByteBuffer.wrap(payload.getBytes(ISO_8859_1)).getInt(index);
        }

        @Override
        public String toString() {
            String end = (flags & END) == 0 ? "" : " end";
            return switch (type) {
                case DATA -> stream + " data " + (payload.length() > 20 ? payload.length() + " bytes" : payload) + end;
                case HEADERS -> stream + " " + fields.getFirst() + end;
                case RESET -> stream + " reset " + ErrorCode.of(number(0));
                case PING -> (flags & ACK) == 0 ? "ping" : "pong";
                case GOAWAY -> "goaway " + number(0) + " " + ErrorCode.of(number(4));
                default -> "type " + type;
            };
        }
    }

    /** All that has come. */
    final List<Frame> heard = new ArrayList<>();

    Server server;
    Peer peer;
    private final Consumer<String> out;
    private final Supplier<String> in;
    private final HpackDecoder hpack = new HpackDecoder(4096);
    private final Buffer unread = new Buffer();
    private String block = "";
    private int blockFlags;

    private Http2Peer(Consumer<String> out, Supplier<String> in) {
        this.out = out;
        this.in = in;
    }

    /** A client, with settings as numbers and values in turn. */
    static Http2Peer visit(Simulation simulation, Server server, int... settings) throws IOException {
        Peer peer = simulation.connect(server);
        var client = new Http2Peer(
                text -> peer.write(Bytes.of(text, ISO_8859_1)),
                () -> peer.read().text(ISO_8859_1));
        client.server = server;
        client.peer = peer;
        client.out.accept(PREFACE);
        return client.settings(settings).frame(SETTINGS, ACK, 0, "");
    }

    static Http2Peer visit(Simulation simulation, HttpHandler handler, int... settings) throws IOException {
        return visit(simulation, simulation.serve(HttpServer.of(handler)), settings);
    }

    /** A server that has yet to send its settings. */
    static Http2Peer answer(ScriptedServer.Talk talk) {
        return new Http2Peer(
                text -> talk.say(Bytes.of(text, ISO_8859_1)), () -> talk.heard().replace(PREFACE, ""));
    }

    Http2Peer frame(int type, int flags, int stream, String payload) {
        out.accept(frameOf(type, flags, stream, payload));
        return this;
    }

    static String frameOf(int type, int flags, int stream, String payload) {
        return number(payload.length() << 8 | type) + (char) flags + number(stream) + payload;
    }

    Http2Peer raw(String bytes) {
        out.accept(bytes);
        return this;
    }

    Http2Peer settings(int... idsAndValues) {
        var payload = new StringBuilder();
        for (int i = 0; i < idsAndValues.length; i += 2) {
            payload.append(number(idsAndValues[i]).substring(2)).append(number(idsAndValues[i + 1]));
        }
        return frame(SETTINGS, 0, 0, payload.toString());
    }

    Http2Peer get(int stream, String path, String... fields) {
        return frame(HEADERS, END | END_HEADERS, stream, request("GET", path) + literals(fields));
    }

    Http2Peer post(int stream, String path, String... fields) {
        return frame(HEADERS, END_HEADERS, stream, request("POST", path) + literals(fields));
    }

    Http2Peer headers(int stream, boolean end, String... fields) {
        return frame(HEADERS, END_HEADERS | (end ? END : 0), stream, literals(fields));
    }

    Http2Peer data(int stream, String bytes, boolean end) {
        for (int at = 0; at == 0 || at < bytes.length(); at += 16_384) {
            int to = Math.min(bytes.length(), at + 16_384);
            frame(DATA, end && to == bytes.length() ? END : 0, stream, bytes.substring(at, to));
        }
        return this;
    }

    Http2Peer reset(int stream, ErrorCode code) {
        return frame(RESET, 0, stream, number(List.of(ErrorCode.values()).indexOf(code)));
    }

    Http2Peer credit(int stream, int bytes) {
        return frame(WINDOW_UPDATE, 0, stream, number(bytes));
    }

    Http2Peer goAway(int lastStream) {
        return frame(GOAWAY, 0, 0, number(lastStream) + number(0));
    }

    static String request(String method, String path) {
        return literals(":method: " + method, ":scheme: http", ":authority: h", ":path: " + path);
    }

    /** Fields such as {@code a: b}, without tables or Huffman's code. */
    static String literals(String... fields) {
        return Arrays.stream(fields).map(field -> "\0" + nameAndValue(field)).collect(Collectors.joining());
    }

    /** A field that goes into the table, where the newest has the index 62. */
    static String indexing(String field) {
        return "@" + nameAndValue(field);
    }

    private static String nameAndValue(String field) {
        String[] parts = field.split(": ", 2);
        return string(parts[0]) + string(parts[1]);
    }

    private static String string(String text) {
        var length = new StringBuilder().append((char) Math.min(text.length(), 127));
        for (int rest = text.length() - 127; rest >= 0; rest = rest < 128 ? -1 : rest / 128) {
            length.append((char) (rest < 128 ? rest : rest % 128 + 128));
        }
        return length + text;
    }

    static String number(int value) {
        return new String(ByteBuffer.allocate(4).putInt(value).array(), ISO_8859_1);
    }

    /** The frames that have come since the last call. */
    List<Frame> read() {
        int before = heard.size();
        unread.writeString(in.get(), ISO_8859_1);
        while (unread.size() >= 9 && unread.size() >= 9 + (unread.getInt(0) >>> 8)) {
            int first = unread.readInt();
            int type = first & 0xff;
            int flags = unread.readByte();
            int stream = unread.readInt();
            String payload = unread.readString(first >>> 8, ISO_8859_1);
            assertThat(payload.length()).isLessThanOrEqualTo(16_384);
            if (type != HEADERS && type != CONTINUATION) {
                heard.add(new Frame(type, flags, stream, payload, List.of()));
                continue;
            }
            block += payload;
            blockFlags = type == HEADERS ? flags : blockFlags;
            if ((flags & END_HEADERS) != 0) {
                List<String> fields = new ArrayList<>();
                hpack.decode(block.getBytes(ISO_8859_1), field -> fields.add(field.name() + ": " + field.value()));
                heard.add(new Frame(HEADERS, blockFlags, stream, block, fields));
                block = "";
            }
        }
        return List.copyOf(heard.subList(before, heard.size()));
    }

    /** What has come, but for settings and credits. */
    List<String> news() {
        return read().stream()
                .filter(frame -> frame.type != SETTINGS && frame.type != WINDOW_UPDATE)
                .map(Frame::toString)
                .toList();
    }

    Http2Peer gets(String... frames) {
        assertThat(news()).containsExactly(frames);
        return this;
    }

    Frame last(int type) {
        read();
        return heard.stream().filter(frame -> frame.type == type).toList().getLast();
    }

    /** The sum of the window updates for a stream. */
    long creditOf(int stream) {
        read();
        return heard.stream()
                .filter(frame -> frame.type == WINDOW_UPDATE && frame.stream == stream)
                .mapToLong(frame -> frame.number(0))
                .sum();
    }

    int dataOf(int stream) {
        read();
        return heard.stream()
                .filter(frame -> frame.type == DATA && frame.stream == stream)
                .mapToInt(frame -> frame.payload.length())
                .sum();
    }
}
