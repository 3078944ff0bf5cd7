package io.gyre.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandler.Sharable;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.codec.MessageToByteEncoder;

/** Netty's stages for frames. Small frames go faster copied behind their header than through its stock prependers. */
final class NettyFrames {
    private static final int LARGE_BYTES = 8 * 1024;
    private static final Prefixer PREFIXER = new Prefixer();

    private NettyFrames() {}

    static ChannelPipeline addTo(ChannelPipeline pipeline, boolean large) {
        return pipeline.addLast(
                new LengthFieldBasedFrameDecoder((1 << 20) + Integer.BYTES, 0, Integer.BYTES, 0, Integer.BYTES),
                large ? new LengthFieldPrepender(Integer.BYTES) : PREFIXER);
    }

    @Sharable
    static final class Prefixer extends MessageToByteEncoder<ByteBuf> {
        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) throws Exception {
            if (message instanceof ByteBuf frame && frame.readableBytes() >= LARGE_BYTES) {
                context.write(
                        context.alloc().ioBuffer(Integer.BYTES).writeInt(frame.readableBytes()), context.voidPromise());
                context.write(frame, promise);
            } else {
                super.write(context, message, promise);
            }
        }

        @Override
        protected ByteBuf allocateBuffer(ChannelHandlerContext context, ByteBuf frame, boolean direct) {
            return context.alloc().ioBuffer(Integer.BYTES + frame.readableBytes());
        }

        @Override
        protected void encode(ChannelHandlerContext context, ByteBuf frame, ByteBuf out) {
            out.writeInt(frame.readableBytes()).writeBytes(frame, frame.readerIndex(), frame.readableBytes());
        }
    }

    /** Stands for a stage that converts messages. Netty would skip one that overrides nothing. */
    static final class Converter extends ChannelDuplexHandler {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            context.fireChannelRead(message);
        }

        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            context.write(message, promise);
        }
    }

    /** The stock encoder of lines goes a character at a time. */
    static final class Lines extends ChannelOutboundHandlerAdapter {
        @Override
        public void write(ChannelHandlerContext context, Object line, ChannelPromise promise) {
            byte[] bytes = ((String) line).getBytes(UTF_8);
            context.write(
                    context.alloc().ioBuffer(bytes.length + 1).writeBytes(bytes).writeByte('\n'), promise);
        }
    }

    static final class Delimiter extends MessageToByteEncoder<ByteBuf> {
        @Override
        protected ByteBuf allocateBuffer(ChannelHandlerContext context, ByteBuf frame, boolean direct) {
            return context.alloc().ioBuffer(frame.readableBytes() + 1);
        }

        @Override
        protected void encode(ChannelHandlerContext context, ByteBuf frame, ByteBuf out) {
            out.writeBytes(frame).writeByte(0);
        }
    }
}
