package io.gyre.benchmarks.contenders;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.compression.Compression;
import io.gyre.compression.Decoder;
import io.gyre.compression.Encoder;
import io.gyre.http.Multipart;
import io.gyre.http.Request;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.compression.JdkZlibEncoder;
import io.netty.handler.codec.compression.ZlibWrapper;
import io.netty.handler.codec.compression.ZstdDecoder;
import io.netty.handler.codec.compression.ZstdEncoder;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.cookie.ServerCookieDecoder;
import io.netty.handler.codec.http.multipart.DefaultHttpDataFactory;
import io.netty.handler.codec.http.multipart.HttpPostMultipartRequestDecoder;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Buffers, compression and HTTP's parsers without sockets, for JMH. */
@State(Scope.Benchmark)
public class ParserBenchmarks {
    private static final int RECORDS = 20;
    private static final int MESSAGE_BYTES = 1024;
    private static final String COOKIES = "session=8f14e45fceea167a5a36dedd4bea2543; theme=dark; consent=yes";
    private static final String MULTIPART = "multipart/form-data; boundary=----WebKitFormBoundary7MA4YWxkTrZu0gW";

    /** Whose code it is. */
    @Param("GYRE")
    public Contender contender = Contender.GYRE;

    private final Buffer buffer = new Buffer();
    private final Buffer packed = new Buffer();
    private final ByteBuf byteBuf = ByteBufAllocator.DEFAULT.directBuffer();
    private final Encoder gzipEncoder = Compression.GZIP.encoder();
    private final Decoder gzipDecoder = Compression.GZIP.decoder();
    private final Encoder zstdEncoder = Compression.ZSTD.encoder();
    private final Decoder zstdDecoder = Compression.ZSTD.decoder();
    private final EmbeddedChannel nettyZstd = new EmbeddedChannel(new ZstdEncoder(), new ZstdDecoder());
    private final EmbeddedChannel nettyGzip = new EmbeddedChannel(
            new JdkZlibEncoder(ZlibWrapper.GZIP, Service.GZIP_LEVEL), new JdkZlibDecoder(ZlibWrapper.GZIP, 0));
    private final byte[] text = json(1024 * MESSAGE_BYTES);
    private final Request form = Request.post("/")
            .header("cookie", COOKIES)
            .form(IntStream.range(0, 10)
                    .boxed()
                    .collect(Collectors.toMap(i -> "field" + i, i -> "some text, number " + i)));
    private final HttpHeaders nettyHeaders = new DefaultHttpHeaders().add("cookie", COOKIES);
    private final byte[] formBytes = form.body().toArray();
    private final byte[] uploadBytes = upload();
    private final Request upload =
            Request.post("/").header("content-type", MULTIPART).body(Bytes.copyOf(uploadBytes));
    private int textAt;

    /** Text of the sort that is worth compressing. */
    public static byte[] json(int size) {
        String rows = new SplittableRandom(size)
                .ints(size / 32, 0, 1_000_000)
                .mapToObj(
                        id -> "{\"id\":" + id + ",\"name\":\"user" + id % 977 + "\",\"active\":" + (id % 2 == 0) + "},")
                .collect(Collectors.joining());
        return Arrays.copyOf(rows.getBytes(UTF_8), size);
    }

    private static byte[] upload() {
        byte[] file = new byte[256 * 1024];
        new SplittableRandom(1).nextBytes(file);
        String boundary = "--" + MULTIPART.substring(MULTIPART.indexOf('=') + 1);
        String part = boundary + "\r\nContent-Disposition: form-data; name=";
        return (part + "\"a\"\r\n\r\ntext\r\n" + part + "\"f\"; filename=\"f.bin\"\r\n\r\n"
                        + new String(file, ISO_8859_1) + "\r\n" + boundary + "--\r\n")
                .getBytes(ISO_8859_1);
    }

    /** Writes numbers, and reads them back. */
    @Benchmark
    public long fields() {
        long sum = 0;
        if (contender == Contender.GYRE) {
            for (int i = 0; i < RECORDS; i++) {
                buffer.writeMediumLE(i).writeShortLE(i).writeIntLE(i);
            }
            while (!buffer.isEmpty()) {
                sum += buffer.readUnsignedMediumLE() + buffer.readUnsignedShortLE() + buffer.readUnsignedIntLE();
            }
            buffer.clear();
            return sum;
        }
        for (int i = 0; i < RECORDS; i++) {
            byteBuf.writeMediumLE(i).writeShortLE(i).writeIntLE(i);
        }
        while (byteBuf.isReadable()) {
            sum += byteBuf.readUnsignedMediumLE() + byteBuf.readUnsignedShortLE() + byteBuf.readUnsignedIntLE();
        }
        byteBuf.clear();
        return sum;
    }

    /** Compresses a stream's next message, and inflates that. */
    @Benchmark
    public int gzip() throws IOException {
        return roundTrip(gzipEncoder, gzipDecoder, nettyGzip);
    }

    /** The same in zstd. */
    @Benchmark
    public int zstd() throws IOException {
        return roundTrip(zstdEncoder, zstdDecoder, nettyZstd);
    }

    private int roundTrip(Encoder encoder, Decoder decoder, EmbeddedChannel netty) throws IOException {
        textAt = (textAt + MESSAGE_BYTES) % text.length;
        if (contender == Contender.GYRE) {
            encoder.encode(buffer.write(text, textAt, MESSAGE_BYTES), packed);
            while (!packed.isEmpty()) {
                decoder.decode(packed, buffer);
            }
            int size = buffer.size();
            buffer.skip(size);
            return size;
        }
        netty.writeOutbound(Unpooled.wrappedBuffer(text, textAt, MESSAGE_BYTES));
        for (ByteBuf piece; (piece = netty.readOutbound()) != null; ) {
            netty.writeInbound(piece);
        }
        return netty.releaseInbound() ? 1 : 0;
    }

    /** Parses a request's cookies. */
    @Benchmark
    public Object cookies() {
        return contender == Contender.GYRE
                ? form.cookies()
                : ServerCookieDecoder.LAX.decodeAll(nettyHeaders.get(HttpHeaderNames.COOKIE));
    }

    /** Finds the last of them. */
    @Benchmark
    public @Nullable String cookie() {
        if (contender == Contender.GYRE) {
            return form.cookie("consent");
        }
        for (var cookie : ServerCookieDecoder.LAX.decodeAll(nettyHeaders.get(HttpHeaderNames.COOKIE))) {
            if (cookie.name().equals("consent")) {
                return cookie.value();
            }
        }
        return null;
    }

    /** Parses a form. */
    @Benchmark
    public Object form() {
        return contender == Contender.GYRE
                ? form.form()
                : new QueryStringDecoder(new String(formBytes, UTF_8), false).parameters();
    }

    /** Finds the parts of an upload, whose content Gyre also copies out. */
    @Benchmark
    public long multipart() throws IOException {
        if (contender == Contender.GYRE) {
            long bytes = 0;
            Multipart parts = Multipart.of(upload);
            for (Multipart.Part part; (part = parts.next()) != null; ) {
                bytes += part.name().length() + part.inputStream().transferTo(OutputStream.nullOutputStream());
            }
            return bytes;
        }
        var request = new DefaultFullHttpRequest(
                HttpVersion.HTTP_1_1, HttpMethod.POST, "/", Unpooled.wrappedBuffer(uploadBytes));
        request.headers().set("content-type", MULTIPART);
        var parts = new HttpPostMultipartRequestDecoder(new DefaultHttpDataFactory(false), request);
        int count = parts.getBodyHttpDatas().size();
        parts.destroy();
        return count;
    }
}
