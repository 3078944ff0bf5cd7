package io.gyre.benchmarks.contenders;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.Client;
import io.gyre.channel.Initializer;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.grpc.GyreServerBuilder;
import io.gyre.http.Answer;
import io.gyre.http.Headers;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.ResponseCompression;
import io.gyre.http.ReverseProxy;
import io.gyre.http.StaticFiles;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import io.gyre.stage.Idle;
import io.gyre.stage.Pipe;
import io.gyre.stage.RateLimit;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsEngine;
import io.gyre.tls.TlsIdentity;
import io.gyre.udp.UdpBootstrap;
import io.gyre.websocket.WebSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Gyre, with its default settings and its ordinary API. */
final class GyreServers implements Servers {
    private static final Bytes HELLO = Bytes.of(Service.HELLO);
    private static final Headers PLAIN = Headers.of("content-type", "text/plain", "server", "Gyre");

    private final TlsEngine engine;
    private final Setup setup;
    private final EventLoopGroup workers;
    private final EventLoopGroup boss;

    GyreServers(TransportKind transport, TlsEngine engine, Setup setup) {
        this.engine = engine;
        this.setup = setup;
        workers = EventLoopGroup.builder()
                .transport(transport)
                .loops(setup.loops())
                .build();
        boss = setup.boss()
                ? EventLoopGroup.builder().transport(transport).loops(1).build()
                : workers;
    }

    @Override
    public int bind(Service service) throws IOException {
        if (service == Service.UDP) {
            var udp = new UdpBootstrap(workers).handle((channel, datagram) -> channel.write(datagram));
            return udp.bind(Setup.HOST, 0).join().localAddress().getPort();
        }
        if (service.isGrpc()) {
            var grpc = GyreServerBuilder.forAddress(new InetSocketAddress(InetAddress.ofLiteral(Setup.HOST), 0))
                    .group(workers);
            return GrpcEnds.serve(service.isSecure() ? grpc.tls(tls(service)) : grpc, service);
        }
        var bootstrap = new ServerBootstrap(boss, workers).pipeline(pipeline(service));
        if (service.isSecure()) {
            bootstrap.admission(tls(service).admission());
        }
        return bootstrap.bind(Setup.HOST, 0).join().port();
    }

    private ServerTls tls(Service service) throws IOException {
        return ServerTls.builder(TlsIdentity.pem(setup.pem(service)))
                .engine(engine)
                .build();
    }

    private Initializer pipeline(Service service) throws IOException {
        return switch (service) {
            case ECHO, TLS_ECHO, TLS_RSA_ECHO -> p -> p.handle((channel, bytes) -> channel.write(bytes));
            case FRAMES, LARGE_FRAMES -> p -> p.add(Codecs.lengthPrefixed()).handle(Channel::write);
            case STAGES ->
                p -> p.add(Idle.READ.closeAfter(Duration.ofMinutes(5)))
                        .add(Codecs.lengthPrefixed())
                        .<Bytes, Bytes>map(frame -> frame, frame -> frame)
                        .handle(Channel::write);
            case LIMITED ->
                p -> p.add(RateLimit.perSecond(Service.UNREACHED_RATE).reads())
                        .add(Codecs.lengthPrefixed())
                        .handle(Channel::write);
            case OFFLOAD -> p -> p.add(Codecs.lengthPrefixed()).offload(Channel::write);
            case BLOCKING ->
                p -> p.add(Codecs.lengthPrefixed()).blocking(channel -> {
                    for (Bytes frame = channel.receive(); frame != null; frame = channel.receive()) {
                        channel.send(frame);
                    }
                });
            case LINES -> p -> p.add(Codecs.lines()).handle(Channel::write);
            case DELIMITED -> p -> p.add(Codecs.delimited(Bytes.of("\0"))).handle(Channel::write);
            case VARINT -> p -> p.add(Codecs.varintPrefixed()).handle(Channel::write);
            case FIXED -> p -> p.add(Codecs.fixedLength(Service.SMALL_BYTES)).handle(Channel::write);
            case FOREIGN_WRITES -> foreignWrites(Executors.newSingleThreadExecutor());
            case BROADCAST -> broadcast(ChannelGroup.of(Codecs::lengthPrefixed));
            case TASK_FLOOD ->
                p -> {
                    CompletableFuture<?> closed = p.connection().closed();
                    Service.flood(p.connection().loop(), () -> !closed.isDone());
                    return p.handle((channel, bytes) -> channel.write(bytes));
                };
            case PROXY -> proxy(new Bootstrap(workers).pipeline(Pipe::waiting));
            case FILE -> file(FileRegion.of(setup.file()));
            case SMALL_FILE -> file(FileRegion.of(setup.file()).slice(0, Service.SMALL_FILE_BYTES));
            case HTTP, HTTPS -> HttpServer.of(GyreServers::answer);
            case HTTP_FILTERED ->
                HttpServer.builder(GyreServers::answer)
                        .filter((request, next) -> next.apply(request))
                        .build();
            case HTTP_GZIP ->
                HttpServer.builder(GyreServers::answer)
                        .filter(ResponseCompression.DEFAULT)
                        .build();
            case HTTP_FILES -> HttpServer.of(StaticFiles.of(setup.folder()));
            case WEBSOCKET_BYTES ->
                HttpServer.of(request -> WebSocket.DEFAULT.acceptBytes(
                        request, p -> p.handle((channel, bytes) -> channel.write(bytes))));
            case HTTP_GATEWAY ->
                ReverseProxy.to(HttpClient.of(workers), "http://" + Setup.HOST + ":" + setup.upstreamPort())
                        .server()
                        .build();
            case H2, H2_TLS ->
                HttpServer.builder(GyreServers::answer)
                        .maxStreams(Service.MAX_STREAMS)
                        .build();
            case H2_HELD -> HttpServer.of(_ -> Answer.later(new CompletableFuture<>()));
            case HTTP_OFFLOAD, H2_OFFLOAD ->
                HttpServer.builder(GyreServers::answer).offload().build();
            case HTTP_STREAMED ->
                HttpServer.builder(request -> Response.ok().headers(PLAIN).body(request.stream()))
                        .streaming(_ -> true)
                        .build();
            case WEBSOCKET ->
                HttpServer.of(request -> WebSocket.DEFAULT.accept(request, p -> p.handle(Channel::write)));
            case UDP, GRPC, GRPC_OFFLOAD, GRPC_TLS -> throw new IllegalArgumentException(service + " has no pipeline");
        };
    }

    private static Response answer(Request request) {
        return Response.ok().headers(PLAIN).body(request.hasPath("/plaintext") ? HELLO : request.body());
    }

    private static Initializer foreignWrites(Executor writer) {
        return p -> p.add(Codecs.lengthPrefixed())
                .handle((channel, frame) -> writer.execute(() -> {
                    for (int i = 0; i < Service.FOREIGN_COPIES; i++) {
                        channel.write(frame);
                    }
                }));
    }

    private static Initializer broadcast(ChannelGroup<Bytes> group) {
        return p -> p.add(Codecs.lengthPrefixed()).handle((channel, frame) -> {
            if (group.add(channel)) {
                channel.write(frame);
            } else {
                group.broadcast(frame);
            }
        });
    }

    private Initializer proxy(Client<Payload> upstream) {
        return p -> p.handle(Pipe.to(upstream.on(p.connection().loop()).connect(Setup.HOST, setup.upstreamPort())));
    }

    private static Initializer file(FileRegion file) {
        return p -> p.handle((channel, request) -> {
            request.clear();
            channel.write(file);
        });
    }
}
