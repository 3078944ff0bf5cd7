package io.gyre.examples;

import static io.gyre.fixtures.Program.PATIENCE_SECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.fixtures.Program;
import io.gyre.http.HttpClient;
import io.gyre.http.Request;
import io.gyre.loop.EventLoopGroup;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.net.URI;
import java.net.http.WebSocket.Listener;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The http example and the WebSocket client against other implementations. */
@Timeout(180)
class WebSocketPeersTest {
    private static final String TEXT = "naïve € 😀 ".repeat(20_000);

    private static ExampleProcess http;
    private static EventLoopGroup group;
    private static HttpClient client;

    private final BlockingQueue<Object> heard = new LinkedBlockingQueue<>();

    @BeforeAll
    static void start() throws Exception {
        http = new ExampleProcess("http --port 0");
        group = new EventLoopGroup(1);
        client = HttpClient.of(group);
    }

    @AfterAll
    static void stop() throws Exception {
        try (var _ = http;
                var _ = group;
                var _ = client) {
            assertThat(http.output()).doesNotContain("WARNING", "SEVERE");
        }
    }

    @Test
    void theJdksClientGetsItsMessagesPingAndCloseBack() throws Exception {
        var listener = new Listener() {
            private final StringBuilder text = new StringBuilder();

            @Override
            public void onOpen(java.net.http.WebSocket socket) {
                socket.request(Long.MAX_VALUE);
            }

            @Override
            public CompletionStage<?> onText(java.net.http.WebSocket socket, CharSequence part, boolean last) {
                text.append(part);
                return last ? hear(text.toString()) : null;
            }

            @Override
            public CompletionStage<?> onBinary(java.net.http.WebSocket socket, ByteBuffer part, boolean last) {
                return part.hasRemaining() ? hear(Bytes.copyOf(part)) : null;
            }

            @Override
            public CompletionStage<?> onPong(java.net.http.WebSocket socket, ByteBuffer bytes) {
                return hear("pong " + Bytes.copyOf(bytes).text());
            }

            @Override
            public CompletionStage<?> onClose(java.net.http.WebSocket socket, int code, String reason) {
                return hear(code);
            }

            private CompletionStage<?> hear(Object what) {
                heard.add(what);
                return null;
            }
        };
        try (var jdk = java.net.http.HttpClient.newHttpClient()) {
            var socket = jdk.newWebSocketBuilder()
                    .buildAsync(URI.create(http.url("ws", "/ws")), listener)
                    .join();
            socket.sendText(TEXT, false).join();
            socket.sendPing(Bytes.of("p").asByteBuffer()).join();
            socket.sendText("!", true).join();
            socket.sendBinary(Bytes.of("b").asByteBuffer(), true).join();
            socket.sendClose(4000, "bye").join();
            assertThat(List.of(next(), next(), next(), next()))
                    .containsExactly("pong p", TEXT + "!", Bytes.of("b"), 4000);
        }
    }

    @Test
    void npmsClientIsEchoedWithCompression() throws Exception {
        try (var node = Program.start("node", script(), installWs(), http.url("ws", "/ws"))) {
            assertThat(node.exitCode()).as(node.output()).isZero();
            assertThat(node.output()).contains("closed with 4001, compressed: true");
        }
    }

    @Test
    void npmsServerEchoesOurClientWithCompression() throws Exception {
        byte[] noise = new byte[70_000];
        new Random(1).nextBytes(noise);
        try (var node = Program.start("node", script(), installWs())) {
            var socket = open(
                    WebSocket.DEFAULT.compression(true).protocols("v1").maxFrameBytes(500),
                    "ws://127.0.0.1:" + node.awaitOutput("port (\\d+)\\."));
            for (Message message : List.of(
                    Message.text(""), Message.text(TEXT), Message.text(TEXT), Message.binary(Bytes.copyOf(noise)))) {
                socket.write(message);
                assertThat(next()).isEqualTo(message);
            }
            socket.write(new Message.Close(4002, "bye"));
            assertThat(node.awaitOutput("closed with (.*)\\.")).isEqualTo("4002 bye in v1, compressed: true");
        }
    }

    @Test
    void markupTypedIntoTheChatPageStaysText() throws Exception {
        String markup = "<b>bold</b><img src=x onerror=document.title=1>";
        try (var chromium = Chromium.start("about:blank")) {
            String tools = chromium.awaitOutput("DevTools listening on ws://([\\d.:]+)/");
            String tab = client.send(Request.of("PUT", "http://" + tools + "/json/new"))
                    .join()
                    .text();
            var page = open(WebSocket.DEFAULT, tab.replaceFirst("(?s).*\"(ws://[^\"]+)\".*", "$1"));
            call(page, "Page.navigate", "{\"url\":\"" + http.url("http", "/chat") + "\"}");
            awaitTruth(page, "document.activeElement.tagName == 'INPUT' && !!document.querySelector('li')");
            call(page, "Input.insertText", "{\"text\":\"" + markup + "\"}");
            call(page, "Input.dispatchKeyEvent", "{\"type\":\"keyDown\",\"key\":\"Enter\",\"text\":\"\\r\"}");
            awaitTruth(page, "document.querySelectorAll('li').length == 2");
            assertThat(evaluate(page, "document.querySelectorAll('li *').length"))
                    .contains("\"value\":0");
            assertThat(evaluate(page, "document.querySelectorAll('li')[1].innerText.endsWith(': " + markup + "')"))
                    .contains("\"value\":true");
        }
    }

    private void awaitTruth(Channel<Message> page, String expression) throws Exception {
        long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
        while (!evaluate(page, expression).contains("\"value\":true")) {
            assertThat(deadline - System.nanoTime())
                    .as("time left for %s", expression)
                    .isPositive();
            Thread.sleep(20);
        }
    }

    private String evaluate(Channel<Message> page, String expression) throws Exception {
        return call(page, "Runtime.evaluate", "{\"expression\":\"" + expression + "\"}");
    }

    /** One call in Chromium's DevTools protocol. No events are enabled, so the next message is the reply. */
    private String call(Channel<Message> page, String method, String parameters) throws Exception {
        page.write(Message.text("{\"id\":1,\"method\":\"" + method + "\",\"params\":" + parameters + "}"));
        return ((Message.Text) next()).text();
    }

    private Channel<Message> open(WebSocket settings, String url) {
        return settings.connect(client, url, p -> p.handle((_, message) -> heard.add(message)))
                .join();
    }

    private Object next() throws InterruptedException {
        Object next = heard.poll(PATIENCE_SECONDS, SECONDS);
        assertThat(next).as("the next message").isNotNull();
        return next;
    }

    private String script() throws Exception {
        return Path.of(getClass().getResource("ws-peer.js").toURI()).toString();
    }

    private static String installWs() throws Exception {
        Path folder = Path.of("target", "npm").toAbsolutePath();
        Path library = folder.resolve("node_modules/ws");
        if (!Files.exists(library)) {
            try (var npm = Program.start(
                    "npm",
                    "install",
                    "--prefix=" + folder,
                    "--no-save",
                    "--no-package-lock",
                    "--no-audit",
                    "--no-fund",
                    "--no-update-notifier",
                    "--ignore-scripts",
                    "--prefer-offline",
                    "--fetch-retries=0",
                    "--fetch-timeout=20000",
                    "ws@8.18.3")) {
                Program.needs(npm.exitCode() == 0, "npm's ws, but npm said: " + npm.output());
            }
        }
        return library.toString();
    }
}
