import org.jspecify.annotations.NullMarked;

/** Gyre's buffers, event loops, channels, pipelines and codecs, with the NIO transport. */
@NullMarked
@SuppressWarnings("module") // the modules named below are built after this one
module io.gyre.core {
    requires transitive org.jspecify;
    requires static com.github.luben.zstd_jni;
    requires static jdk.jfr;
    requires jdk.net;
    requires org.jctools.core.jdk11;

    exports io.gyre.buffer;
    exports io.gyre.channel;
    exports io.gyre.client;
    exports io.gyre.codec;
    exports io.gyre.compression;
    exports io.gyre.loop;
    exports io.gyre.stage;
    exports io.gyre.stats;
    exports io.gyre.udp;
    exports io.gyre.spi.loop to
            io.gyre.grpc,
            io.gyre.http,
            io.gyre.testkit;
    exports io.gyre.spi.memory to
            io.gyre.boringssl,
            io.gyre.grpc,
            io.gyre.http,
            io.gyre.tls;
    exports io.gyre.spi.stream to
            io.gyre.grpc,
            io.gyre.http;
    exports io.gyre.spi.transport to
            io.gyre.http,
            io.gyre.linux,
            io.gyre.testkit;

    uses io.gyre.spi.transport.TransportProvider;
}
