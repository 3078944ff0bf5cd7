package io.gyre.soak;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.http.Answer;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import io.gyre.websocket.Message;
import io.gyre.websocket.WebSocket;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/** The services that a {@link Crowd} visits, with default settings: HTTP, WebSocket, a room and frames, each also on TLS. */
final class CrowdServer {
    static final WebSocket SOCKETS = WebSocket.DEFAULT.compression(true);

    private final ChannelGroup<Message> room =
            WebSocket.group(ChannelGroup.Policy.DEFAULT.maxBacklogBytes(Long.MAX_VALUE / 2));
    private final EventLoop roomLoop;

    /** It belongs to the room's loop. */
    private long broadcasts;

    private CrowdServer(EventLoop roomLoop) {
        this.roomLoop = roomLoop;
    }

    /** Returns the servers for HTTP, HTTPS, frames and frames on TLS. */
    static List<Server> start(EventLoopGroup group, TlsIdentity identity) {
        ServerTls tls = ServerTls.of(identity);
        Initializer http = HttpServer.of(new CrowdServer(group.next())::handle);
        Initializer frames = p -> p.add(Codecs.lengthPrefixed()).respond((_, frame) -> frame);
        return Stream.of(http, frames)
                .flatMap(plain -> Stream.<Initializer>of(plain, p -> plain.initialize(p.add(tls.stage()))))
                .map(pipeline -> new ServerBootstrap(group)
                        .sendBufferBytes(64 * 1024)
                        .pipeline(pipeline)
                        .bind(Side.HOST, 0)
                        .join())
                .toList();
    }

    /** Bytes that differ for each size, and compress well. */
    static Bytes pattern(int size) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i++) {
            bytes[i] = (byte) ((i + size) % 251);
        }
        return Bytes.copyOf(bytes);
    }

    static String checksum(Bytes bytes) {
        var sum = new CRC32();
        sum.update(bytes.asByteBuffer());
        return Long.toString(sum.getValue());
    }

    private Answer handle(Request request) {
        return switch (request.path()) {
            case "/upload" -> Answer.offloaded(() -> Response.ofText(checksum(request.body())));
            case "/download" ->
                Response.ok().body(pattern(Integer.parseInt(Objects.requireNonNull(request.parameter("size")))));
            case "/echo" -> SOCKETS.accept(request, p -> p.offload(Channel::write));
            default -> SOCKETS.accept(request, p -> p.handle(this::speak));
        };
    }

    /** Whoever speaks joins the room, and all hear it with a number in front. */
    private void speak(Channel<Message> speaker, Message message) {
        room.add(speaker);
        if (message instanceof Message.Text(String text)) {
            roomLoop.execute(() -> room.broadcast(Message.text(++broadcasts + " " + text)));
        }
    }
}
