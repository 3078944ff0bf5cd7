package io.gyre.benchmarks.contenders;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.codec.MessageToByteEncoder;

/** Netty's stages for frames. Small frames go faster copied behind their header than through its stock prependers. */
final class NettyFrames {
    private NettyFrames() {}

    static ChannelPipeline addTo(ChannelPipeline pipeline, boolean large) {
        return pipeline.addLast(
                new LengthFieldBasedFrameDecoder((1 << 20) + Integer.BYTES, 0, Integer.BYTES, 0, Integer.BYTES),
                large ? new LengthFieldPrepender(Integer.BYTES) : new Prefixer());
    }

    static final class Prefixer extends MessageToByteEncoder<ByteBuf> {
        @Override
        protected void encode(ChannelHandlerContext context, ByteBuf frame, ByteBuf out) {
            out.writeInt(frame.readableBytes()).writeBytes(frame, frame.readerIndex(), frame.readableBytes());
        }
    }

    static final class Delimiter extends MessageToByteEncoder<ByteBuf> {
        @Override
        protected void encode(ChannelHandlerContext context, ByteBuf frame, ByteBuf out) {
            out.writeBytes(frame).writeByte(0);
        }
    }
}
