package io.gyre.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.DefaultFileRegion;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.ChannelMatchers;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.DatagramPacket;
import io.netty.handler.codec.DelimiterBasedFrameDecoder;
import io.netty.handler.codec.Delimiters;
import io.netty.handler.codec.FixedLengthFrameDecoder;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.websocketx.WebSocketServerProtocolHandler;
import io.netty.handler.codec.protobuf.ProtobufVarint32FrameDecoder;
import io.netty.handler.codec.protobuf.ProtobufVarint32LengthFieldPrepender;
import io.netty.handler.codec.string.StringDecoder;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.timeout.IdleStateHandler;
import io.netty.handler.traffic.ChannelTrafficShapingHandler;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.EventExecutorGroup;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;

/** Netty, as an expert would tune it. */
final class NettyServers implements Servers {
    private final NettyIo io;
    private final SslProvider engine;
    private final Setup setup;
    private final EventLoopGroup workers;
    private final EventLoopGroup boss;
    private final EventExecutorGroup business;
    private final ChannelGroup members;
    private final NettyGateway gateway;

    NettyServers(NettyIo io, SslProvider engine, Setup setup) {
        this.engine = engine;
        this.io = io;
        this.setup = setup;
        workers = io.group(setup.loops());
        boss = setup.boss() ? io.group(1) : workers;
        business = new DefaultEventExecutorGroup(setup.loops());
        members = new DefaultChannelGroup(workers.next());
        gateway = new NettyGateway(io.client(workers).remoteAddress(Setup.HOST, setup.upstreamPort()));
    }

    @Override
    public int bind(Service service) throws IOException, InterruptedException {
        if (service.isGrpc()) {
            NettyServerBuilder grpc = io.grpcServer(workers);
            if (service.isSecure()) {
                grpc.sslContext(GrpcSslContexts.configure(
                                SslContextBuilder.forServer(
                                        setup.pem(service).toFile(),
                                        setup.pem(service).toFile()),
                                SslProvider.OPENSSL)
                        .build());
            }
            return GrpcEnds.serve(grpc, service);
        }
        ChannelFuture binding = service == Service.UDP
                ? io.datagrams(workers).handler(new DatagramEcho()).bind(Setup.HOST, 0)
                : io.server(new ServerBootstrap().group(boss, workers))
                        .childHandler(initializer(service))
                        .bind(Setup.HOST, 0);
        return ((InetSocketAddress) binding.sync().channel().localAddress()).getPort();
    }

    private ChannelInitializer<Channel> initializer(Service service) throws IOException {
        SslContext tls = !service.isSecure()
                ? null
                : SslContextBuilder.forServer(
                                setup.pem(service).toFile(), setup.pem(service).toFile())
                        .sslProvider(engine)
                        .applicationProtocolConfig(service == Service.H2_TLS ? NettyHttp2.ALPN : null)
                        .build();
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) throws IOException {
                if (tls != null) {
                    channel.pipeline().addLast(tls.newHandler(channel.alloc()));
                }
                build(service, channel, channel.pipeline());
            }
        };
    }

    private void build(Service service, Channel channel, ChannelPipeline pipeline) throws IOException {
        switch (service) {
            case ECHO, TLS_ECHO, TLS_RSA_ECHO, UDP -> pipeline.addLast(new NettyEcho());
            case FRAMES, LARGE_FRAMES ->
                NettyFrames.addTo(pipeline, service == Service.LARGE_FRAMES).addLast(NettyEcho.SHARED);
            case STAGES ->
                NettyFrames.addTo(pipeline.addLast(new IdleStateHandler(300, 0, 0)), false)
                        .addLast(new NettyFrames.Converter(), NettyEcho.SHARED);
            case LIMITED ->
                NettyFrames.addTo(pipeline.addLast(new ChannelTrafficShapingHandler(0, Service.UNREACHED_RATE)), false)
                        .addLast(NettyEcho.SHARED);
            case OFFLOAD, BLOCKING -> offload(NettyFrames.addTo(pipeline, false), new NettyEcho());
            case LINES ->
                pipeline.addLast(
                        new LineBasedFrameDecoder(65_536),
                        new StringDecoder(UTF_8),
                        new NettyFrames.Lines(),
                        new NettyEcho());
            case DELIMITED ->
                pipeline.addLast(
                        new DelimiterBasedFrameDecoder(1 << 20, Delimiters.nulDelimiter()),
                        new NettyFrames.Delimiter(),
                        new NettyEcho());
            case VARINT ->
                pipeline.addLast(
                        new ProtobufVarint32FrameDecoder(),
                        new ProtobufVarint32LengthFieldPrepender(),
                        new NettyEcho());
            case FIXED -> pipeline.addLast(new FixedLengthFrameDecoder(Service.SMALL_BYTES), new NettyEcho());
            case FOREIGN_WRITES -> NettyFrames.addTo(pipeline, false).addLast(new ForeignWrites());
            case BROADCAST ->
                pipeline.addLast(new LengthFieldBasedFrameDecoder(1 << 20, 0, Integer.BYTES), new Broadcast());
            case TASK_FLOOD -> {
                Service.flood(channel.eventLoop(), channel::isOpen);
                pipeline.addLast(new NettyEcho());
            }
            case PROXY -> NettyPipe.connect(channel, io, setup.upstreamPort());
            case FILE -> pipeline.addLast(new FileSender(setup.file().toFile(), Files.size(setup.file())));
            case SMALL_FILE -> pipeline.addLast(new FileSender(setup.file().toFile(), Service.SMALL_FILE_BYTES));
            case HTTP_GATEWAY -> {
                NettyHttp.addTo(pipeline);
                pipeline.addLast(gateway.newFront());
            }
            case H2, H2_TLS, H2_HELD -> NettyHttp2.serve(pipeline, service == Service.H2_HELD, null);
            case H2_OFFLOAD ->
                NettyHttp2.serve(pipeline.addLast(new FlushConsolidationHandler(256, true)), false, business);
            case HTTP, HTTPS, HTTP_STREAMED, HTTP_FILTERED -> {
                NettyHttp.addTo(pipeline);
                pipeline.addLast(new NettyHttp());
            }
            case HTTP_GZIP -> NettyWeb.compress(pipeline);
            case HTTP_FILES -> NettyWeb.serve(pipeline, setup.folder());
            case HTTP_OFFLOAD -> {
                NettyHttp.addTo(pipeline);
                offload(pipeline, new NettyHttp());
            }
            case GRPC, GRPC_OFFLOAD, GRPC_TLS -> throw new IllegalArgumentException(service + " has no pipeline");
            case WEBSOCKET, WEBSOCKET_BYTES ->
                pipeline.addLast(
                        new HttpServerCodec(),
                        new HttpObjectAggregator(1024),
                        new WebSocketServerProtocolHandler("/", null, false, 1 << 20),
                        new NettyEcho());
        }
    }

    @SuppressWarnings("deprecation") // it is how Netty offloads a handler, and has no successor
    private void offload(ChannelPipeline pipeline, ChannelHandler handler) {
        pipeline.addFirst(new FlushConsolidationHandler(256, true)).addLast(business, handler);
    }

    private final class ForeignWrites extends NettyEcho {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var frame = (ByteBuf) message;
            business.execute(() -> {
                frame.retain(Service.FOREIGN_COPIES - 1);
                for (int i = 0; i < Service.FOREIGN_COPIES; i++) {
                    context.write(frame, context.voidPromise());
                }
                context.flush();
            });
        }
    }

    /** The frame keeps its header, so it is not encoded again for each member. */
    private final class Broadcast extends NettyEcho {
        @Override
        public void channelRead(ChannelHandlerContext context, Object frame) {
            if (members.add(context.channel())) {
                super.channelRead(context, frame);
            } else {
                members.writeAndFlush(frame, ChannelMatchers.all(), true);
            }
        }
    }

    private static final class FileSender extends NettyEcho {
        private final File file;
        private final long size;

        FileSender(File file, long size) {
            this.file = file;
            this.size = size;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object request) {
            ReferenceCountUtil.release(request);
            super.channelRead(context, new DefaultFileRegion(file, 0, size));
        }
    }

    private static final class DatagramEcho extends NettyEcho {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            var datagram = (DatagramPacket) message;
            super.channelRead(context, new DatagramPacket(datagram.content(), datagram.sender()));
        }
    }
}
