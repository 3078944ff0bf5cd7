package io.gyre.examples;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.ChannelPipeline.Ready;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpHandler;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.micrometer.LoopMeters;
import io.gyre.stage.Idle;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;

/** What the http and https examples serve. */
final class Site implements HttpHandler {
    private static final Bytes HELLO = Bytes.of("Hello, World!");
    private static final Headers PLAIN = Headers.of("content-type", "text/plain", "server", "Gyre");
    private static final Headers BINARY = Headers.of("content-type", "application/octet-stream", "server", "Gyre");
    private static final Bytes PATTERN = pattern(64 * 1024);
    private static final WebSocket ECHO = WebSocket.DEFAULT.compression(true).maxMessageBytes(16 * 1024 * 1024);
    private static final WebSocket CHAT = WebSocket.DEFAULT.maxMessageBytes(4096);

    private final ChannelGroup<Message> room = WebSocket.group();
    private final Response chatPage =
            Response.ok().header("content-type", "text/html; charset=utf-8").body(resource("chat.html"));

    private final PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    private Site(EventLoopGroup workers) {
        new LoopMeters(workers).bindTo(meters);
    }

    static HttpServer server(EventLoopGroup workers) {
        return HttpServer.builder(new Site(workers))
                .streaming(request -> request.hasPath("/"))
                .build();
    }

    @Override
    public Answer handle(Request request) {
        if (request.hasPath("/plaintext")) {
            return Response.ok().headers(PLAIN).body(HELLO);
        }
        String path = request.path();
        if (path.startsWith("/bytes/")) {
            return bytes(path.substring("/bytes/".length()));
        }
        return switch (path) {
            case "/" -> Response.ok().headers(BINARY).body(request.stream());
            case "/ws" -> ECHO.accept(request, p -> p.handle((channel, message) -> channel.write(message)));
            case "/chat" -> request.headers().contains("upgrade") ? CHAT.accept(request, this::join) : chatPage;
            case "/metrics" ->
                Answer.offloaded(() -> Response.ok()
                        .header("content-type", "text/plain; version=0.0.4; charset=utf-8")
                        .body(meters.scrape()));
            default -> Response.ofText(404, "Try /plaintext, /bytes/100, /, /ws, /chat or /metrics.\n");
        };
    }

    private static Response bytes(String count) {
        try {
            return Response.ok().headers(BINARY).body(PATTERN.slice(0, Integer.parseInt(count)));
        } catch (NumberFormatException | IndexOutOfBoundsException e) {
            return Response.ofText(404, "Ask for up to " + PATTERN.size() + " bytes.\n");
        }
    }

    private static Bytes pattern(int size) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i++) {
            bytes[i] = (byte) (i % 251);
        }
        return Bytes.copyOf(bytes);
    }

    private Ready<Message> join(ChannelPipeline<Message, Message> pipeline) {
        String name = "guest " + pipeline.connection().id();
        return pipeline.add(Idle.<Message, Message>heartbeat(
                        Message.Ping.EMPTY, Duration.ofSeconds(30), Duration.ofSeconds(90)))
                .handle(new ChannelHandler<>() {
                    @Override
                    public void onOpen(Channel<Message> channel) {
                        room.add(channel);
                        channel.write(Message.text("You are " + name + "."));
                    }

                    @Override
                    public void onRead(Channel<Message> channel, Message message) {
                        if (message instanceof Message.Text(String text)) {
                            room.broadcast(Message.text(name + ": " + text));
                        }
                        if (!room.isWritable()) {
                            channel.pauseReading();
                            room.drained().thenRun(channel::resumeReading);
                        }
                    }
                });
    }

    private static Bytes resource(String name) {
        try (InputStream in = Objects.requireNonNull(Site.class.getResourceAsStream(name), name)) {
            return Bytes.from(in::transferTo);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
