package io.gyre.benchmarks;

import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import io.gyre.tls.ServerTls;
import io.gyre.tls.TlsIdentity;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;

/** Echoes over TLS, with one boss loop and one worker. It prints its port, and ends when its input does. */
public final class StormServer {
    private StormServer() {}

    /** Takes the contender's name and a PEM file. */
    public static void main(String[] args) throws Exception {
        Path pem = Path.of(args[1]);
        System.out.println(args[0].equals("netty") ? netty(pem) : gyre(pem));
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    private static int gyre(Path pem) throws IOException {
        var tls = ServerTls.of(TlsIdentity.pem(pem));
        var bootstrap = new ServerBootstrap(new EventLoopGroup(1), new EventLoopGroup(1));
        return bootstrap
                .admission(tls.admission())
                .pipeline(p -> p.handle((channel, bytes) -> channel.write(bytes)))
                .bind("127.0.0.1", 0)
                .join()
                .port();
    }

    private static int netty(Path pem) throws Exception {
        var tls = SslContextBuilder.forServer(pem.toFile(), pem.toFile())
                .sslProvider(SslProvider.OPENSSL)
                .build();
        var listener = new io.netty.bootstrap.ServerBootstrap()
                .group(
                        new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()),
                        new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory()))
                .channel(EpollServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(io.netty.channel.Channel channel) {
                        channel.pipeline().addLast(tls.newHandler(channel.alloc()), new NettyEcho());
                    }
                })
                .bind("127.0.0.1", 0)
                .sync()
                .channel();
        return ((InetSocketAddress) listener.localAddress()).getPort();
    }

    private static final class NettyEcho extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            context.writeAndFlush(bytes);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }
}
