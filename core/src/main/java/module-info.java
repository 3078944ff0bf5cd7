import org.jspecify.annotations.NullMarked;

/** Gyre's buffers, event loops, channels, pipelines and codecs, with the NIO transport. */
@NullMarked
@SuppressWarnings("module") // the modules named below are built after this one
module io.gyre.core {
    requires transitive org.jspecify;
    requires static jdk.jfr;
    requires org.jctools.core.jdk11;

    exports io.gyre.buffer;
    exports io.gyre.channel;
    exports io.gyre.client;
    exports io.gyre.codec;
    exports io.gyre.loop;
    exports io.gyre.stage;
    exports io.gyre.stats;
    exports io.gyre.udp;
    exports io.gyre.memory to
            io.gyre.tls;
    exports io.gyre.transport to
            io.gyre.linux,
            io.gyre.testkit;
    exports io.gyre.reactor to
            io.gyre.testkit;

    uses io.gyre.transport.TransportProvider;
}
