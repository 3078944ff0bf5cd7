package io.gyre.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.testkit.Simulation;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class WebSocketBytesTest extends OverBothVersions {
    private static final Initializer ECHO = p -> p.add(Codecs.lines()).handle((channel, line) -> channel.write(line));

    @Test
    void aCodecRunsOnTopWhereverTheMessagesEnd() {
        run(HttpServer.builder(request -> WebSocket.DEFAULT.acceptBytes(request, ECHO)), () -> {
            List<String> heard = new CopyOnWriteArrayList<>();
            Channel<Message> socket = WebSocket.DEFAULT
                    .connect(
                            client,
                            url.replace("http", "ws"),
                            p -> p.handle((_, message) ->
                                    heard.add(((Message.Binary) message).bytes().text())))
                    .join();
            List.of("o", "", "ne\ntwo\nthr", "ee\n").forEach(piece -> socket.write(Message.binary(Bytes.of(piece))));
            simulation.runUntil(() -> String.join("", heard).length() == 14);
            assertThat(String.join("", heard)).isEqualTo("one\ntwo\nthree\n");
            socket.write(Message.text("not bytes"));
            socket.connection().closed().join();
        });
    }

    @Test
    void theFramingStaysThroughAnUpgradeAndAnAdmission() {
        Initializer login = p -> p.add(Codecs.lines()).handle((channel, _) -> channel.admit());
        Simulation.run(5, running -> {
            Server admitting = new ServerBootstrap(running.group(1), running.group(1))
                    .admission(HttpServer.of(request -> WebSocket.DEFAULT.acceptBytes(request, login)))
                    .pipeline(p -> p.add(Codecs.lines()).handle((channel, _) -> channel.upgradeTo(ECHO)))
                    .bind(0)
                    .join();
            try (var http = HttpClient.of(running.group(1))) {
                List<String> heard = new CopyOnWriteArrayList<>();
                Channel<String> socket = WebSocket.DEFAULT
                        .connectBytes(
                                http,
                                Request.get("ws://localhost:" + admitting.port()),
                                p -> p.add(Codecs.lines()).handle((_, line) -> heard.add(line)))
                        .join();
                List.of("login", "upgrade", "a", "b".repeat(50_000)).forEach(socket::write);
                running.runUntil(() -> heard.size() == 2);
                assertThat(heard).containsExactly("a", "b".repeat(50_000));
                socket.close();
                assertThat(socket.connection().closed().join().kind()).isEqualTo(Kind.CLOSED);
            }
        });
    }
}
