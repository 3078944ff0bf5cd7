package io.gyre.contract.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdInputStream;
import com.github.luben.zstd.ZstdOutputStream;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.compression.Compression;
import io.gyre.contract.support.Echoer;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Simulation;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.InflaterInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The stages, against the libraries' own streams. */
class CompressionTest {
    private static byte[] pack(Compression format, byte[] plain) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (OutputStream out = switch (format) {
            case GZIP -> new GZIPOutputStream(packed);
            case DEFLATE -> new DeflaterOutputStream(packed);
            case ZSTD -> new ZstdOutputStream(packed).setChecksum(true);
        }) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    private static byte[] unpack(Compression format, byte[] packed) throws IOException {
        var source = new ByteArrayInputStream(packed);
        try (InputStream in = switch (format) {
            case GZIP -> new GZIPInputStream(source);
            case DEFLATE -> new InflaterInputStream(source);
            case ZSTD -> new ZstdInputStream(source);
        }) {
            return in.readAllBytes();
        }
    }

    private static Initializer frames(Compression format, ChannelHandler<Bytes, Bytes> handler) {
        return p -> p.add(format.stage()).add(Codecs.lengthPrefixed()).handle(handler);
    }

    @OnEveryTransport
    void framesComeBackInAStreamThatIsWhole(Rig rig) throws Exception {
        byte[] plain = Packets.join(
                Packets.frames("a"), Packets.frame(Wire.random(100_000, 1)), Packets.frame(new byte[900_000]));
        for (Compression format : Compression.values()) {
            byte[] answer = Packets.exchange(rig, frames(format, new Echoer<>()), pack(format, plain));
            assertThat(unpack(format, answer)).isEqualTo(plain);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aStreamThatIsCutAnywhereIsTruncatedAndOneThatIsSpoiltIsBad(Compression format) throws Exception {
        var rig = new Rig(Setup.NIO);
        byte[] packed = pack(format, Packets.frames("hello"));
        for (int length = 1; length < packed.length; length++) {
            var handler = new Echoer<Bytes>();
            Packets.exchange(rig, frames(format, handler), Arrays.copyOf(packed, length));
            assertThat(handler.reason().kind()).as("after %d bytes", length).isEqualTo(Kind.TRUNCATED);
        }
        packed[packed.length - 1]++;
        var handler = new Echoer<Bytes>();
        Packets.exchange(rig, frames(format, handler), packed);
        assertThat(handler.reason().kind()).isEqualTo(Kind.BAD_INPUT);
    }

    @ParameterizedTest
    @EnumSource
    void eachMessageIsAnsweredWhileTheStreamIsOpen(Compression format) {
        Simulation.run(5, simulation -> {
            Server server = simulation.serve(frames(format, Channel::write));
            List<Bytes> heard = new CopyOnWriteArrayList<>();
            Channel<Bytes> client = simulation.connect(
                    server,
                    p -> p.add(format.stage()).add(Codecs.lengthPrefixed()).handle((_, frame) -> heard.add(frame)));
            for (String word : List.of("one", "two")) {
                client.write(Bytes.of(word));
                simulation.runUntil(() -> heard.contains(Bytes.of(word)));
            }
            assertThat(heard).hasSize(2);
        });
    }

    @Test
    void idleStreamsAreNotTakenForStalledOnes() {
        Simulation.run(1, simulation -> {
            Server server = new ServerBootstrap(
                            simulation.group(EventLoopGroup.builder().loops(1).maxBufferedBytes(256 << 10)))
                    .pipeline(frames(Compression.GZIP, Channel::write))
                    .bind(0)
                    .join();
            for (int i = 0; i < 100; i++) {
                simulation
                        .<Bytes>connect(
                                server,
                                p -> p.add(Compression.GZIP.stage())
                                        .add(Codecs.lengthPrefixed())
                                        .handle((_, _) -> {}))
                        .write(Bytes.of("hi"));
            }
            simulation.advance(Duration.ofMinutes(1));
            assertThat(server.connections()).isEqualTo(100);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aBombIsInflatedNoFurtherThanTheLimitOnUnreadInput(Compression format) throws Exception {
        var rig = new Rig(Setup.NIO);
        var most = new AtomicInteger();
        var handler = new Recorder<Buffer, Payload>() {
            @Override
            public void onRead(Channel<Payload> channel, Buffer in) {
                most.set(in.size());
            }
        };
        Server server = Rig.bind(rig.server()
                .maxUnreadInputBytes(1 << 20)
                .pipeline(p -> p.add(format.stage()).handle(handler)));
        rig.connect(server).getOutputStream().write(pack(format, new byte[30 << 20]));
        assertThat(handler.reason().kind()).isEqualTo(Kind.LIMIT_EXCEEDED);
        assertThat(most.get()).isBetween(1 << 19, 2 << 20);
    }
}
