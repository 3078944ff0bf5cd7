package io.gyre.benchmarks.contenders;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.handler.codec.http.HttpClientCodec;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@link Service#HTTP_GATEWAY} on one loop. It streams, and has no deadlines, failover or pipelining. */
final class NettyGateway {
    private static final List<AsciiString> HOP_BY_HOP =
            names("connection keep-alive proxy-connection proxy-authenticate proxy-authorization te upgrade");
    private static final List<AsciiString> CLAIMS =
            names("forwarded x-forwarded-for x-forwarded-proto x-forwarded-host");

    private final Bootstrap bootstrap;
    private final ArrayDeque<Back> idle = new ArrayDeque<>();

    NettyGateway(Bootstrap bootstrap) {
        this.bootstrap = bootstrap;
    }

    ChannelHandler newFront() {
        return new Front();
    }

    private static List<AsciiString> names(String words) {
        return Stream.of(words.split(" ")).map(AsciiString::cached).toList();
    }

    private static void dropHopByHop(HttpHeaders headers) {
        headers.getAll(HttpHeaderNames.CONNECTION).forEach(headers::remove);
        HOP_BY_HOP.forEach(headers::remove);
    }

    private final class Front extends NettyEcho {
        private @Nullable Back back;
        private @Nullable String client;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpRequest request) {
                if (client == null) {
                    client = ((InetSocketAddress) context.channel().remoteAddress())
                            .getAddress()
                            .getHostAddress();
                }
                HttpHeaders headers = request.headers();
                String host = headers.get(HttpHeaderNames.HOST);
                dropHopByHop(headers);
                headers.set(CLAIMS.get(0), "for=" + client + ";host=\"" + host + "\";proto=http")
                        .set(CLAIMS.get(1), client)
                        .set(CLAIMS.get(2), "http")
                        .set(CLAIMS.get(3), host);
                back = idle.isEmpty() ? new Back() : idle.removeLast();
                back.front = context.channel();
            }
            Channel upstream = Objects.requireNonNull(back).channel;
            upstream.write(message, upstream.voidPromise());
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            if (back != null && back.channel.isActive()) {
                back.channel.flush();
            }
        }
    }

    private final class Back extends NettyEcho {
        final Channel channel;

        @Nullable
        Channel front;

        Back() {
            channel = bootstrap
                    .clone()
                    .handler(new ChannelInitializer<>() {
                        @Override
                        protected void initChannel(Channel upstream) {
                            upstream.pipeline().addLast(new HttpClientCodec(4096, 64 * 1024, 64 * 1024), Back.this);
                        }
                    })
                    .connect()
                    .channel();
        }

        @Override
        public void channelActive(ChannelHandlerContext context) {
            context.flush();
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (message instanceof HttpResponse response) {
                dropHopByHop(response.headers());
            }
            Objects.requireNonNull(front).write(message, front.voidPromise());
            if (message instanceof LastHttpContent) {
                idle.add(this);
            }
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {
            if (front != null) {
                front.flush();
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            idle.remove(this);
        }
    }
}
