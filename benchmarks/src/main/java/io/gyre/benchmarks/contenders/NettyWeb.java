package io.gyre.benchmarks.contenders;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.DefaultFileRegion;
import io.netty.handler.codec.DateFormatter;
import io.netty.handler.codec.compression.StandardCompressionOptions;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpContentCompressor;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Date;

/** Netty's side of {@link Service#HTTP_GZIP} and {@link Service#HTTP_FILES}. */
final class NettyWeb {
    private NettyWeb() {}

    static void compress(ChannelPipeline pipeline) {
        NettyHttp.addTo(pipeline);
        pipeline.addLast(
                new HttpContentCompressor(0, StandardCompressionOptions.gzip(Service.GZIP_LEVEL, 15, 8)),
                new HttpObjectAggregator(1 << 20),
                new NettyEcho() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object message) {
                        var response = new DefaultFullHttpResponse(
                                HttpVersion.HTTP_1_1, HttpResponseStatus.OK, ((FullHttpRequest) message).content());
                        response.headers()
                                .set(HttpHeaderNames.CONTENT_TYPE, "text/plain")
                                .setInt(
                                        HttpHeaderNames.CONTENT_LENGTH,
                                        response.content().readableBytes());
                        super.channelRead(context, response);
                    }
                });
    }

    /** It looks for no precompressed variant. */
    static void serve(ChannelPipeline pipeline, Path folder) throws IOException {
        Path root = folder.toRealPath();
        NettyHttp.addTo(pipeline);
        pipeline.addLast(new NettyEcho() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object message) {
                if (message instanceof HttpRequest request) {
                    try {
                        send(
                                context,
                                root.resolve(new QueryStringDecoder(request.uri())
                                                .path()
                                                .substring(1))
                                        .toRealPath());
                    } catch (IOException e) {
                        context.close();
                    }
                }
            }

            @SuppressWarnings("JavaUtilDate") // Netty's formatter takes nothing else
            private void send(ChannelHandlerContext context, Path file) throws IOException {
                if (!file.startsWith(root)) {
                    throw new IOException("outside the root");
                }
                var attributes = Files.readAttributes(file, BasicFileAttributes.class);
                long modified = attributes.lastModifiedTime().toMillis();
                var head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
                head.headers()
                        .set(HttpHeaderNames.CONTENT_TYPE, "text/plain")
                        .set(HttpHeaderNames.DATE, NettyHttp.SOME_DATE)
                        .set(HttpHeaderNames.ETAG, "\"" + Long.toHexString(modified) + "\"")
                        .set(HttpHeaderNames.LAST_MODIFIED, DateFormatter.format(new Date(modified)))
                        .set(HttpHeaderNames.CONTENT_LENGTH, attributes.size());
                super.channelRead(context, head);
                super.channelRead(context, new DefaultFileRegion(file.toFile(), 0, attributes.size()));
                super.channelRead(context, LastHttpContent.EMPTY_LAST_CONTENT);
            }
        });
    }
}
