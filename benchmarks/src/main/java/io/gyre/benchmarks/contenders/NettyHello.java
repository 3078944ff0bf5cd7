package io.gyre.benchmarks.contenders;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.LineBasedFrameDecoder;
import io.netty.handler.codec.string.LineEncoder;
import io.netty.handler.codec.string.StringDecoder;

/** As {@link GyreHello}, with Netty. */
public final class NettyHello {
    private NettyHello() {}

    /** Takes the port and the contender's name. */
    public static void main(String[] args) throws InterruptedException {
        NettyIo io = NettyIo.of(Contender.valueOf(args[1]));
        io.server(new ServerBootstrap().group(io.group(1)))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(
                                        new LineBasedFrameDecoder(65_536),
                                        new StringDecoder(),
                                        new LineEncoder(),
                                        new NettyEcho());
                    }
                })
                .bind(Setup.HOST, Integer.parseInt(args[0]))
                .sync();
    }
}
