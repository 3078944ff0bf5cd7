package io.gyre.benchmarks.contenders;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;

/** One direction of a proxy, which reads only as fast as the other channel writes. */
final class NettyPipe extends NettyEcho {
    private final Channel other;

    private NettyPipe(Channel other) {
        this.other = other;
    }

    static void connect(Channel accepted, NettyIo io, int port) {
        accepted.config().setAutoRead(false);
        ChannelFuture connecting =
                io.client(accepted.eventLoop()).handler(new NettyPipe(accepted)).connect(Setup.HOST, port);
        accepted.pipeline().addLast(new NettyPipe(connecting.channel()));
        connecting.addListener(_ -> accepted.config().setAutoRead(true));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        other.write(bytes, other.voidPromise());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        other.flush();
        context.channel().config().setAutoRead(other.isWritable());
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (context.channel().isWritable()) {
            other.config().setAutoRead(true);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        other.close();
    }
}
