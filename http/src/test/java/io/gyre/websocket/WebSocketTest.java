package io.gyre.websocket;

import static io.gyre.websocket.Frames.frame;
import static io.gyre.websocket.Frames.hex;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Server;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.ScriptedServer;
import io.gyre.http.UpgradeRefusedException;
import io.gyre.stage.Idle;
import io.gyre.testkit.Peer;
import io.gyre.testkit.Simulation;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Handshakes, closes and groups, in simulations. */
class WebSocketTest {
    private static final String HANDSHAKE = """
            GET / HTTP/1.1\r
            Host: own.test\r
            Upgrade: WebSocket\r
            Connection: keep-alive, Upgrade\r
            Sec-WebSocket-Version: 13\r
            Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r
            """;
    private static final WebSocket.Stages<Message> ECHO = p -> p.handle(Channel::write);

    private Simulation simulation;
    private HttpClient client;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Accept: */*                           | 101 | s3pPLMBiTxaQ9kYGzzhZRbK+xOo=
            Origin: http://own.test               | 101 | upgrade: websocket
            Origin: https://friend.test           | 101 | upgrade: websocket
            Origin: https://own.test.evil.test    | 403 | origin
            Origin: http://own.test:8080          | 403 | origin
            Origin: null                          | 403 | origin
            Sec-WebSocket-Version: 8              | 426 | sec-websocket-version: 13
            Sec-WebSocket-Key: again              | 400 | key
            Sec-WebSocket-Protocol: v1, V2        | 101 | sec-websocket-protocol: V2
            Sec-WebSocket-Extensions: x, permessage-deflate; client_max_window_bits | 101 | client_no_context_takeover
            """)
    void aServerJudgesAHandshakeByItsFields(String field, int status, String said) {
        var settings =
                WebSocket.DEFAULT.protocols("V2", "v1").compression(true).allowOrigins("https://friend.test"::equals);
        simulate(
                1,
                _ -> assertThat(simulation
                                .connect(serve(settings, ECHO))
                                .write(HANDSHAKE + field + "\r\n\r\n")
                                .readText())
                        .startsWith("HTTP/1.1 " + status)
                        .contains(said));
    }

    @Test
    void aServerDeflatesOnlyOnTermsThatItCanKeep() {
        simulate(1, _ -> {
            Server server = serve(WebSocket.DEFAULT.compression(true), ECHO);
            for (String terms : List.of("", "; server_max_window_bits=10", "; unknown", "; server_max_window_bits=7")) {
                Peer peer = simulation.connect(server);
                String response = peer.write(
                                HANDSHAKE + "Sec-WebSocket-Extensions: permessage-deflate" + terms + "\r\n\r\n")
                        .readText();
                assertThat(response.contains("deflate")).isEqualTo(terms.isEmpty() || terms.endsWith("10"));
                assertThat(peer.write(frame(0x82, Bytes.copyOf(new byte[200])))
                                .read()
                                .get(0))
                        .isEqualTo((byte) (terms.isEmpty() ? 0xc2 : 0x82));
            }
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Sec-WebSocket-Protocol: v1                   |
            Sec-WebSocket-Accept: another                | does not answer
            Sec-WebSocket-Protocol: v9                   | subprotocol
            Sec-WebSocket-Extensions: x                  | extension
            Sec-WebSocket-Extensions: permessage-deflate | extension
            """)
    void aClientChecksTheServersHandshakeAndReadsAFrameThatCameWithIt(String field, String flaw) {
        simulate(10, _ -> {
            var server = new ScriptedServer(simulation);
            var side = new Side();
            var opening = WebSocket.DEFAULT
                    .protocols("v1")
                    .compression(true)
                    .connect(client, server.url("/"), p -> p.handle(side));
            String key = server.last().heard().replaceFirst("(?s).*sec-websocket-key: (\\S+).*", "$1");
            String proof = Base64.getEncoder()
                    .encodeToString(MessageDigest.getInstance("SHA-1")
                            .digest((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").getBytes(ISO_8859_1)));
            server.last()
                    .say(Bytes.of(
                            "HTTP/1.1 101 \r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
                                    + proof + "\r\n" + field + "\r\n\r\n\u0081\u0002hi",
                            ISO_8859_1));
            if (flaw == null) {
                assertThat(opening.resultNow().connection().get(WebSocket.PROTOCOL))
                        .isEqualTo("v1");
                assertThat(side.seen).containsExactly(Message.text("hi"));
            } else {
                assertThat(opening.exceptionNow())
                        .isInstanceOf(BadInputException.class)
                        .hasMessageContaining(flaw);
                assertThat(server.last().ended).isTrue();
            }
        });
    }

    @Test
    void byDefaultAnotherOriginIsRefused() {
        simulate(1, _ -> {
            Request foreign = Request.get(urlOf(serve(WebSocket.DEFAULT, ECHO))).header("origin", "https://other.test");
            assertThatThrownBy(WebSocket.DEFAULT.connect(client, foreign, ECHO)::join)
                    .hasCauseInstanceOf(UpgradeRefusedException.class)
                    .hasMessageContaining("403");
        });
    }

    @Test
    void eachWayToEndGivesThePeerItsCodeAfterEarlierMessages() {
        assertEndsWith(new Message.Close(1000, ""), (channel, _) -> channel.close());
        assertEndsWith(new Message.Close(1001, ""), (_, server) -> server.shutdown(ofSeconds(5)));
        assertEndsWith(new Message.Close(4000, "é"), (channel, _) -> {
            channel.write(new Message.Close(4000, "é"));
            channel.write(Message.text("too late"));
        });
        assertEndsWith(new Message.Close(1005, ""), (channel, _) -> channel.write(new Message.Close(1005, "")));
        assertEndsWith(new Message.Close(1011, ""), (_, _) -> {
            throw new IllegalStateException("thrown on purpose");
        });
    }

    @Test
    void anOffloadedHandlerAnswersAllThatCameBeforeTheCloseOrTheBadFrame() {
        simulate(30, _ -> {
            Server server = serve(
                    WebSocket.DEFAULT,
                    p -> p.offload((channel, message) -> {
                        simulation.sleep(ofSeconds(1));
                        channel.write(message);
                    }));
            boolean bad = simulation.seed() % 2 == 0;
            Peer peer = open(server)
                    .write(frame(0x81, hex("61")))
                    .write(frame(0x82, hex("62")))
                    .write(bad ? frame(0x81, hex("ff")) : frame(0x88, hex("0fa0")));
            simulation.advance(ofSeconds(3));
            assertThat(peer.read()).isEqualTo(hex("810161 820162 8802" + (bad ? "03ef" : "0fa0")));
            assertThat(peer.state()).isEqualTo(Peer.State.EOF);
        });
    }

    @Test
    void anEndWithoutACloseFrameIsTruncation() {
        simulate(5, _ -> {
            var side = new Side();
            open(serve(WebSocket.DEFAULT, p -> p.handle(side))).shutdownOutput().read();
            assertThat(side.seen).isEmpty();
            assertThat(side.reason.kind()).isEqualTo(Kind.TRUNCATED);
        });
    }

    @Test
    void aHeartbeatKeepsALivePeerAndFindsADeadOne() {
        simulate(5, _ -> {
            var side = new Side();
            Server server = serve(
                    WebSocket.DEFAULT,
                    p -> p.add(Idle.<Message, Message>heartbeat(Message.Ping.EMPTY, ofSeconds(30), ofSeconds(90)))
                            .handle(side));
            var socket = WebSocket.DEFAULT.connect(client, urlOf(server), ECHO).join();
            simulation.advance(ofSeconds(310));
            assertThat(side.seen).hasSize(10).containsOnly(new Message.Pong(Bytes.EMPTY));
            simulation.wire(socket.connection()).stall();
            simulation.advance(ofSeconds(200));
            assertThat(side.reason.kind()).isEqualTo(Kind.TIMED_OUT);
        });
    }

    @Test
    void aPeerThatPingsAndDoesNotReadIsHeldBack() {
        simulate(2, _ -> {
            var side = new Side();
            Peer peer = open(serve(WebSocket.DEFAULT, p -> p.handle(side)));
            Bytes ping = frame(0x89, Bytes.copyOf(new byte[125]));
            for (int i = 0; i < 10_000; i++) {
                peer.write(ping);
            }
            peer.write(frame(0x81, hex("61")));
            simulation.runUntilIdle();
            assertThat(side.seen).isEmpty();
            assertThat(peer.read().size()).isEqualTo(10_000 * 127);
            assertThat(side.seen).containsExactly(Message.text("a"));
        });
    }

    @Test
    void aCloseCannotBeBroadcast() {
        simulate(1, _ -> {
            var group = WebSocket.group();
            var side = new Side();
            Peer peer = open(serve(WebSocket.DEFAULT, p -> p.handle(side)));
            group.add(side.channel);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> group.broadcast(new Message.Close(1000, "")))
                    .withMessageContaining("members()");
            group.broadcast(Message.text("a"));
            assertThat(peer.read()).isEqualTo(hex("810161"));
        });
    }

    @Test
    void valuesThatCannotBeSentCannotBeMade() {
        assertThatIllegalArgumentException().isThrownBy(() -> new Message.Close(1006, ""));
        assertThatIllegalArgumentException().isThrownBy(() -> new Message.Close(1005, "why"));
        assertThatIllegalArgumentException().isThrownBy(() -> new Message.Close(1000, "é".repeat(62)));
        assertThatIllegalArgumentException().isThrownBy(() -> new Message.Ping(Bytes.copyOf(new byte[126])));
        assertThatIllegalArgumentException().isThrownBy(() -> WebSocket.DEFAULT.protocols("a, b"));
        assertThatIllegalArgumentException().isThrownBy(() -> WebSocket.DEFAULT.maxFrameBytes(0));
    }

    private void assertEndsWith(Message.Close expected, BiConsumer<Channel<Message>, Server> end) {
        simulate(4, _ -> {
            var server = new Server[1];
            ChannelHandler<Message, Message> ending = (channel, message) -> {
                channel.write(message);
                end.accept(channel, server[0]);
            };
            server[0] =
                    serve(WebSocket.DEFAULT, p -> simulation.seed() % 2 == 0 ? p.offload(ending) : p.handle(ending));
            var side = new Side();
            WebSocket.DEFAULT
                    .connect(client, urlOf(server[0]), p -> p.handle(side))
                    .join()
                    .write(Message.text("a"));
            simulation.runUntilIdle();
            assertThat(side.seen).containsExactly(Message.text("a"), expected, "eof");
            assertThat(side.reason.isOrderly()).as("%s", side.reason).isTrue();
        });
    }

    private void simulate(int seeds, Simulation.Scenario scenario) {
        Simulation.run(seeds, running -> {
            simulation = running;
            client = HttpClient.of(simulation.group(1));
            scenario.run(simulation);
        });
    }

    private Server serve(WebSocket settings, WebSocket.Stages<Message> stages) {
        return simulation.serve(HttpServer.of(request -> settings.accept(request, stages)));
    }

    private Peer open(Server server) throws IOException {
        Peer peer = simulation.connect(server).write(HANDSHAKE + "\r\n");
        assertThat(peer.readText()).startsWith("HTTP/1.1 101 ");
        return peer;
    }

    private static String urlOf(Server server) {
        return "ws://localhost:" + server.port();
    }

    private static final class Side implements ChannelHandler<Message, Message> {
        final List<Object> seen = new ArrayList<>();
        Channel<Message> channel;
        CloseReason reason;

        @Override
        public void onOpen(Channel<Message> opened) {
            channel = opened;
        }

        @Override
        public void onRead(Channel<Message> from, Message message) {
            seen.add(message);
        }

        @Override
        public void onEvent(Channel<Message> from, Event event) {
            seen.add(event);
        }

        @Override
        public void onEof(Channel<Message> from) {
            seen.add("eof");
            from.close();
        }

        @Override
        public void onClose(Channel<Message> from, CloseReason why) {
            reason = why;
        }
    }
}
