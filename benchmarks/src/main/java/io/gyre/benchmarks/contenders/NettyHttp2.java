package io.gyre.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http2.DefaultHttp2Connection;
import io.netty.handler.codec.http2.DefaultHttp2RemoteFlowController;
import io.netty.handler.codec.http2.Http2Connection;
import io.netty.handler.codec.http2.Http2ConnectionHandler;
import io.netty.handler.codec.http2.Http2ConnectionHandlerBuilder;
import io.netty.handler.codec.http2.Http2FrameAdapter;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.ReadOnlyHttp2Headers;
import io.netty.handler.codec.http2.UniformStreamByteDistributor;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.util.AsciiString;
import io.netty.util.collection.IntObjectHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** HTTP/2 by way of a frame listener, which is Netty's fastest interface, and without the tree of priorities. */
abstract class NettyHttp2 extends Http2FrameAdapter {
    static final ApplicationProtocolConfig ALPN = new ApplicationProtocolConfig(
            ApplicationProtocolConfig.Protocol.ALPN,
            ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
            ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
            "h2");
    private static final AsciiString OK = AsciiString.cached("200");

    final Http2ConnectionHandler codec;
    final ChannelHandlerContext context;

    private NettyHttp2(ChannelPipeline pipeline, boolean isServer) {
        var connection = new DefaultHttp2Connection(isServer);
        connection
                .remote()
                .flowController(
                        new DefaultHttp2RemoteFlowController(connection, new UniformStreamByteDistributor(connection)));
        codec = new Http2ConnectionHandlerBuilder()
                .connection(connection)
                .initialSettings(Http2Settings.defaultSettings().maxConcurrentStreams(Service.MAX_STREAMS))
                .validateHeaders(true)
                .frameListener(this)
                .build();
        context = pipeline.addLast(new Coalescer(), codec, NettyEcho.SHARED).context(codec);
    }

    static void serve(ChannelPipeline pipeline, boolean holds, @Nullable Executor business) {
        var _ = new Answering(pipeline, holds, business);
    }

    private static final class Answering extends NettyHttp2 {
        private static final ByteBuf HELLO =
                Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(Service.HELLO.getBytes(US_ASCII)));
        private static final Http2Headers HELLO_HEAD = head(AsciiString.of(Integer.toString(HELLO.readableBytes())));

        private final Http2Connection.@Nullable PropertyKey held;
        private final @Nullable Executor business;

        Answering(ChannelPipeline pipeline, boolean holds, @Nullable Executor business) {
            super(pipeline, true);
            held = holds ? codec.connection().newKey() : null;
            this.business = business;
        }

        private static Http2Headers head(CharSequence length) {
            return ReadOnlyHttp2Headers.serverHeaders(
                    false,
                    OK,
                    HttpHeaderNames.CONTENT_TYPE,
                    HttpHeaderValues.TEXT_PLAIN,
                    HttpHeaderNames.SERVER,
                    NettyHttp.NAME,
                    HttpHeaderNames.DATE,
                    NettyHttp.SOME_DATE,
                    HttpHeaderNames.CONTENT_LENGTH,
                    AsciiString.of(length));
        }

        @Override
        public void onHeadersRead(
                ChannelHandlerContext from,
                int stream,
                Http2Headers request,
                int parent,
                short weight,
                boolean exclusive,
                int padding,
                boolean ended) {
            if (held != null) {
                codec.connection().stream(stream).setProperty(held, request);
            } else if (!NettyHttp.PLAINTEXT.contentEquals(request.path())) {
                codec.encoder()
                        .writeHeaders(
                                context,
                                stream,
                                head(request.get(HttpHeaderNames.CONTENT_LENGTH)),
                                0,
                                false,
                                context.newPromise());
            } else if (business == null) {
                greet(stream);
            } else {
                business.execute(() -> context.executor().execute(() -> {
                    greet(stream);
                    context.channel().flush();
                }));
            }
        }

        private void greet(int stream) {
            codec.encoder().writeHeaders(context, stream, HELLO_HEAD, 0, false, context.newPromise());
            codec.encoder().writeData(context, stream, HELLO.duplicate(), 0, true, context.newPromise());
        }

        @Override
        public int onDataRead(ChannelHandlerContext from, int stream, ByteBuf data, int padding, boolean ended) {
            int taken = data.readableBytes() + padding;
            codec.encoder().writeData(context, stream, data.retainedSlice(), 0, ended, context.newPromise());
            return taken;
        }
    }

    /** A client whose calls complete with the length of the body, or -1 for another status than 200. */
    static final class Asking extends NettyHttp2 {
        private final IntObjectHashMap<Call> calls = new IntObjectHashMap<>();
        private final Http2Headers request = ReadOnlyHttp2Headers.clientHeaders(
                false,
                AsciiString.cached("GET"),
                NettyHttp.PLAINTEXT,
                AsciiString.cached("http"),
                AsciiString.cached(Setup.HOST));

        private static final class Call extends CompletableFuture<Integer> {
            int size;
        }

        Asking(ChannelPipeline pipeline) {
            super(pipeline, false);
        }

        CompletableFuture<Integer> call() {
            var call = new Call();
            int stream = codec.connection().local().incrementAndGetNextStreamId();
            calls.put(stream, call);
            codec.encoder().writeHeaders(context, stream, request, 0, true, context.newPromise());
            return call;
        }

        @Override
        public void onHeadersRead(
                ChannelHandlerContext from,
                int stream,
                Http2Headers response,
                int parent,
                short weight,
                boolean exclusive,
                int padding,
                boolean ended) {
            if (!OK.contentEquals(response.status())) {
                calls.get(stream).complete(-1);
            }
        }

        @Override
        public int onDataRead(ChannelHandlerContext from, int stream, ByteBuf data, int padding, boolean ended) {
            Call call = ended ? calls.remove(stream) : calls.get(stream);
            call.size += data.readableBytes();
            if (ended) {
                call.complete(call.size);
            }
            return data.readableBytes() + padding;
        }
    }

    /** Joins the codec's many small buffers, so that the transport has few to queue. */
    private static final class Coalescer extends ChannelDuplexHandler {
        private static final int BATCH_BYTES = 4096;

        private @Nullable ByteBuf batch;

        @Override
        public void write(ChannelHandlerContext below, Object message, ChannelPromise promise) {
            var bytes = (ByteBuf) message;
            if (batch != null && batch.readableBytes() + bytes.readableBytes() > BATCH_BYTES) {
                sendBatch(below);
            }
            if (batch == null && bytes.readableBytes() > BATCH_BYTES / 4) {
                below.write(bytes, promise);
                return;
            }
            batch = (batch != null ? batch : below.alloc().ioBuffer(BATCH_BYTES)).writeBytes(bytes);
            bytes.release();
            promise.trySuccess();
        }

        @Override
        public void flush(ChannelHandlerContext below) {
            sendBatch(below);
            below.flush();
        }

        private void sendBatch(ChannelHandlerContext below) {
            ByteBuf full = batch;
            batch = null;
            if (full != null) {
                below.write(full, below.voidPromise());
            }
        }
    }
}
