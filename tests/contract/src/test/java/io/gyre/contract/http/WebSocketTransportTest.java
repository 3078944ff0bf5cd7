package io.gyre.contract.http;

import static io.gyre.contract.support.Rig.await;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;

/** WebSocket over real sockets. Frames are in hex, and those of the bare client are masked with zeros. */
class WebSocketTransportTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final String HANDSHAKE = """
            GET / HTTP/1.1\r
            Host: a\r
            Upgrade: websocket\r
            Connection: upgrade\r
            Sec-WebSocket-Version: 13\r
            Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r
            Sec-WebSocket-Extensions: permessage-deflate\r
            \r
            """;
    private static final WebSocket SETTINGS = WebSocket.DEFAULT.compression(true);
    private static final String CLOSE = "8882 00000000 03e8";

    @OnEveryTransport
    void framesThatComeWithTheUpgradeAreAnsweredOnceAndWithTheRightCode(Rig rig) throws Exception {
        Server server = rig.serve(HttpServer.of(request -> SETTINGS.accept(request, p -> p.handle(Channel::write))));
        assertAnswer(rig, server, "8181 00000000 61" + CLOSE, "810161 880203e8");

        String halfACharacter = "0182 00000000 e282";
        assertAnswer(
                rig,
                server,
                halfACharacter + "8981 00000000 70 8081 00000000 ac" + CLOSE,
                "8a0170 8103e282ac 880203e8");
        assertAnswer(rig, server, halfACharacter + CLOSE, "880203e8");
        assertAnswer(rig, server, halfACharacter + "8081 00000000 61", "880203ef");
        assertAnswer(rig, server, halfACharacter + "8181 00000000 61", "880203ea");

        // 1005 and 1006 stand for no code and for no Close frame, and are never sent.
        assertAnswer(rig, server, "8880 00000000", "8800");
        assertAnswer(rig, server, "8882 00000000 03ed", "880203ea");
        assertAnswer(rig, server, "8882 00000000 03ee", "880203ea");
        assertAnswer(rig, server, "", "880203e9");

        // What follows the first 2 MiB cannot be inflated, so a server that got that far would say 1007.
        try (var deflater = new Deflater(Deflater.BEST_SPEED, true)) {
            byte[] bomb = new byte[30_000];
            deflater.setInput(new byte[2 << 20]);
            int size = deflater.deflate(bomb, 0, bomb.length, Deflater.SYNC_FLUSH);
            String frame = "c2fe" + HEX.toHexDigits((short) (size + 1)) + "00000000" + HEX.formatHex(bomb, 0, size);
            assertAnswer(rig, server, frame + "ff", "880203f1");
        }
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void clientsOfEachKindHearBroadcastsAndAnOffloadedEchoInOrder(Rig rig) throws Exception {
        var room = WebSocket.group();
        var workers = rig.group(builder -> builder.loops(2));
        var http = HttpServer.of(request -> SETTINGS.maxFrameBytes(30_000)
                .accept(
                        request,
                        p -> p.offload((channel, message) -> {
                            room.add(channel);
                            channel.write(message);
                        })));
        Server server = Rig.bind(rig.server(rig.group(), workers).pipeline(http));
        HttpClient client = rig.closeLater(HttpClient.builder(rig.client()).build());
        byte[] noise = new byte[100_000];
        new Random(1).nextBytes(noise);
        List<Message> messages =
                List.of(Message.text(""), Message.binary(Bytes.copyOf(noise)), Message.text("€".repeat(50_000)));

        var members = new ArrayList<Recorder<Message, Message>>();
        for (WebSocket settings : List.of(WebSocket.DEFAULT, SETTINGS, SETTINGS.maxFrameBytes(100))) {
            var member = new Recorder<Message, Message>();
            var socket = await(settings.connect(client, "ws://127.0.0.1:" + server.port(), p -> p.handle(member)));
            messages.forEach(socket::write);
            assertThat(List.of(member.next(), member.next(), member.next())).isEqualTo(messages);
            members.add(member);
        }
        messages.forEach(room::broadcast);
        for (var member : members) {
            assertThat(List.of(member.next(), member.next(), member.next())).isEqualTo(messages);
            member.channel().close();
            assertThat(member.reason().isOrderly()).isTrue();
        }
        await("the room is empty", () -> room.size() == 0);
        assertThat(rig.warnings).isEmpty();
    }

    private static void assertAnswer(Rig rig, Server server, String sent, String expected) throws Exception {
        Socket socket = rig.connect(server);
        String frames = new String(HEX.parseHex(sent.replace(" ", "")), ISO_8859_1);
        socket.getOutputStream().write((HANDSHAKE + frames).getBytes(ISO_8859_1));
        socket.shutdownOutput();
        String[] answer = new String(socket.getInputStream().readAllBytes(), ISO_8859_1).split("\r\n\r\n", 2);
        assertThat(answer[0]).startsWith("HTTP/1.1 101 ");
        assertThat(HEX.formatHex(answer[1].getBytes(ISO_8859_1))).isEqualTo(expected.replace(" ", ""));
    }
}
