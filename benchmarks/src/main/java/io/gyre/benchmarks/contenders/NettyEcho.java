package io.gyre.benchmarks.contenders;

import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;

/** Sends back what it reads, without promises, and flushes once for each batch of reads. */
@Sharable
class NettyEcho extends ChannelInboundHandlerAdapter {
    static final NettyEcho SHARED = new NettyEcho();

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        context.write(message, context.voidPromise());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        context.flush();
    }

    /** The load ends each round by resetting its connections. */
    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}
