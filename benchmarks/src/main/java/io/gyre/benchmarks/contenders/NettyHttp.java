package io.gyre.benchmarks.contenders;

import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_LENGTH;
import static io.netty.handler.codec.http.HttpHeaderNames.CONTENT_TYPE;
import static io.netty.handler.codec.http.HttpHeaderNames.DATE;
import static io.netty.handler.codec.http.HttpHeaderNames.SERVER;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.ReferenceCountUtil;

/** {@link Service#HTTP} without an aggregator, and without checks on its own headers. A body goes back as it comes. */
final class NettyHttp extends NettyEcho {
    private static final byte[] HELLO = Service.HELLO.getBytes(US_ASCII);
    private static final AsciiString HELLO_LENGTH = AsciiString.cached(Integer.toString(HELLO.length));
    static final AsciiString PLAINTEXT = AsciiString.cached("/plaintext");
    static final AsciiString NAME = AsciiString.cached("peer");
    static final AsciiString SOME_DATE = AsciiString.cached("Thu, 01 Jan 1970 00:00:00 GMT");
    private static final HttpHeadersFactory HEADERS =
            DefaultHttpHeadersFactory.headersFactory().withValidation(false);

    private static final HttpHeaders HELLO_HEADERS = headers(HELLO_LENGTH);

    private boolean echoing;

    private static HttpHeaders headers(CharSequence length) {
        return HEADERS.newHeaders()
                .set(CONTENT_TYPE, HttpHeaderValues.TEXT_PLAIN)
                .set(SERVER, NAME)
                .set(DATE, SOME_DATE)
                .set(CONTENT_LENGTH, length);
    }

    static void addTo(ChannelPipeline pipeline) {
        pipeline.addLast(new HttpRequestDecoder(4096, 64 * 1024, 64 * 1024), new HttpResponseEncoder());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest request) {
            echoing = !request.uri().equals("/plaintext");
            HttpHeaders headers = echoing ? headers(request.headers().get(CONTENT_LENGTH)) : HELLO_HEADERS;
            super.channelRead(
                    context,
                    echoing
                            ? new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, headers)
                            : new DefaultFullHttpResponse(
                                    HttpVersion.HTTP_1_1,
                                    HttpResponseStatus.OK,
                                    Unpooled.wrappedBuffer(HELLO),
                                    headers,
                                    EmptyHttpHeaders.INSTANCE));
        } else if (echoing) {
            super.channelRead(context, message);
        } else if (message != LastHttpContent.EMPTY_LAST_CONTENT) {
            ReferenceCountUtil.release(message);
        }
    }
}
