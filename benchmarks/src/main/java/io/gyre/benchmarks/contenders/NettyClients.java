package io.gyre.benchmarks.contenders;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.pool.AbstractChannelPoolHandler;
import io.netty.channel.pool.ChannelPool;
import io.netty.channel.pool.SimpleChannelPool;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.FutureListener;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Netty as a client, on one loop. Its calls have no deadlines, and it flushes once for each batch. */
final class NettyClients {
    private static final int LARGE_BYTES = 8192;

    private final EventLoopGroup group;
    private final Bootstrap bootstrap;
    private final Calling calling;
    private final Tally answers;
    private final ByteBuf frame;
    private final HttpHeaders headers;

    NettyClients(NettyIo io, Calling calling, int port, Tally answers) {
        this.calling = calling;
        this.answers = answers;
        group = io.group(1);
        bootstrap = io.client(group).remoteAddress(Setup.HOST, port);
        frame = Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeZero(calling.bytes()));
        headers = new DefaultHttpHeaders().set(HttpHeaderNames.HOST, AsciiString.cached(Setup.HOST + ":" + port));
    }

    void start() throws InterruptedException {
        if (calling.service() == Service.H2) {
            for (int i = 0; i < calling.connections(); i++) {
                Channel channel =
                        bootstrap.handler(NettyEcho.SHARED).connect().sync().channel();
                group.execute(() -> {
                    channel.pipeline().remove(NettyEcho.SHARED);
                    calling.repeat(new NettyHttp2.Asking(channel.pipeline())::call, this::isRight, answers);
                    channel.flush();
                });
            }
            return;
        }
        var pool = new SimpleChannelPool(bootstrap, new AbstractChannelPoolHandler() {
            @Override
            public void channelCreated(Channel channel) {
                build(channel.pipeline());
            }
        });
        for (int i = 0; i < calling.connections(); i++) {
            if (calling.style() == Calling.Style.HTTP_POOL) {
                group.execute(() -> calling.repeat(() -> callPooled(pool), this::isRight, answers));
                continue;
            }
            Channel channel = pool.acquire().sync().getNow();
            Replies replies = channel.pipeline().get(Replies.class);
            switch (calling.style()) {
                case HANDLER -> group.execute(channel.pipeline().get(Batches.class)::send);
                case BLOCKING -> Thread.startVirtualThread(() -> block(replies));
                default ->
                    group.execute(() -> {
                        calling.repeat(replies::call, this::isRight, answers);
                        channel.flush();
                    });
            }
        }
    }

    private void build(ChannelPipeline pipeline) {
        if (calling.service() == Service.HTTP) {
            pipeline.addLast(new HttpClientCodec(), new HttpObjectAggregator(1 << 20));
        } else {
            NettyFrames.addTo(pipeline, calling.bytes() >= LARGE_BYTES);
        }
        Channel channel = pipeline.channel();
        pipeline.addLast(calling.style() == Calling.Style.HANDLER ? new Batches(channel) : new Replies(channel));
    }

    private CompletableFuture<Integer> callPooled(ChannelPool pool) {
        var result = new CompletableFuture<Integer>();
        pool.acquire().addListener((FutureListener<Channel>) acquired -> {
            Channel channel = acquired.getNow();
            channel.pipeline().get(Replies.class).call().thenAccept(size -> {
                pool.release(channel);
                result.complete(size);
            });
            channel.flush();
        });
        return result;
    }

    private void block(Replies replies) {
        while (true) {
            List<CompletableFuture<Integer>> calls = new ArrayList<>();
            for (int i = 0; i < calling.depth(); i++) {
                calls.add(replies.call());
            }
            replies.channel.flush();
            calls.forEach(call -> Tally.check(isRight(call.join())));
            answers.add(calling.depth());
        }
    }

    private boolean isRight(int size) {
        return size == (calling.service() != Service.ECHO ? Service.HELLO.length() : calling.bytes());
    }

    private Object request() {
        if (calling.service() != Service.HTTP) {
            return calling.bytes() >= LARGE_BYTES ? frame.duplicate() : frame;
        }
        return new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1,
                HttpMethod.GET,
                "/plaintext",
                Unpooled.EMPTY_BUFFER,
                headers,
                EmptyHttpHeaders.INSTANCE);
    }

    /** Releases an answer, and returns its size, or -1 for a failure. */
    private static int sizeOf(Object answer) {
        int size = answer instanceof FullHttpResponse response
                ? (response.status().code() == 200 ? response.content().readableBytes() : -1)
                : ((ByteBuf) answer).readableBytes();
        ReferenceCountUtil.release(answer);
        return size;
    }

    private final class Batches extends NettyEcho {
        private final Channel channel;
        private int missing;

        Batches(Channel channel) {
            this.channel = channel;
        }

        void send() {
            missing = calling.depth();
            for (int i = 0; i < missing; i++) {
                channel.write(request(), channel.voidPromise());
            }
            channel.flush();
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object answer) {
            Tally.check(isRight(sizeOf(answer)));
            if (--missing == 0) {
                answers.add(calling.depth());
                send();
            }
        }
    }

    private final class Replies extends NettyEcho {
        final Channel channel;
        private final Queue<CompletableFuture<Integer>> waiting =
                calling.style() == Calling.Style.BLOCKING ? new ConcurrentLinkedQueue<>() : new ArrayDeque<>();

        Replies(Channel channel) {
            this.channel = channel;
        }

        CompletableFuture<Integer> call() {
            var reply = new CompletableFuture<Integer>();
            waiting.add(reply);
            channel.write(request(), channel.voidPromise());
            return reply;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object answer) {
            waiting.remove().complete(sizeOf(answer));
        }
    }
}
