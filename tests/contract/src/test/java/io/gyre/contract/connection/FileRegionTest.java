package io.gyre.contract.connection;

import static io.gyre.contract.support.Bulk.KIB;
import static io.gyre.contract.support.Bulk.MIB;
import static io.gyre.contract.support.Rig.await;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelGroup;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Codec;
import io.gyre.channel.DetachedCodec;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.Descriptors;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.XorStage;
import io.gyre.spi.transport.OpenFile;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.Socket;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Files as output. The simulation's {@code LargeOutputTest} has the finer points of sending them through byte stages.
 */
class FileRegionTest {
    private static final long HUGE = 5L << 30;

    @TempDir
    private Path folder;

    private interface Mishap {
        void befall(Path file) throws IOException;
    }

    /** Sends a file after its length. */
    private static final class FileFrames extends Codec<Bytes, FileRegion> {
        @Override
        protected Bytes decode(Buffer in) {
            return null;
        }

        @Override
        protected void encode(FileRegion region, Buffer out) {
            out.writeInt((int) region.size());
            endWith(region);
        }
    }

    @OnEveryTransport
    void regionsOfEverySizeKeepTheirPlaceAmongOtherWrites(Rig rig) throws Exception {
        Bytes content = Bulk.noise(Bulk.scaled(rig, 2 * MIB));
        FileRegion file = file(content);
        var accepted = Accepted.raw(rig, OffLoop.narrowServer(rig));
        Channel<Payload> channel = accepted.channel();
        accepted.onLoop(() -> {
            channel.write(content.slice(0, 10));
            channel.write(file.slice(10, 10));
            for (int i = 10; i < 310; i++) {
                channel.write(i % 3 == 0 ? content.slice(i, i + 1) : file.slice(i, i + 1));
            }
        });
        channel.write(file.slice(300, 50_000).slice(10, 49_700));
        channel.write(content.slice(50_000, 100_000));
        var receipt = channel.send(file.slice(100_000, content.size() - 1));
        accepted.onLoop(() -> channel.write(content.slice(content.size() - 1, content.size())));
        assertThat(channel.isWritable()).isFalse();
        assertThat(receipt).isNotDone();
        channel.close();

        Bulk.expectThenEof(accepted.peer(), content);
        await(receipt);
        assertThat(openFiles()).isZero();
    }

    @OnEveryTransport
    void positionsPastFourGibibytesAreRight(Rig rig) throws Exception {
        Bytes end = Bulk.noise(100 * KIB);
        FileRegion file = sparse(end);
        var accepted = Accepted.raw(rig, rig.server());
        accepted.channel().write(file.slice(HUGE - end.size(), HUGE - 10));
        accepted.channel().write(file.slice(HUGE - 10, HUGE));
        Bulk.expect(accepted.peer(), end);
    }

    @OnEveryTransport
    void hugeRegionsPassNoLimitAndAnAbortClosesTheirFile(Rig rig) throws Exception {
        FileRegion file = sparse(Bytes.of("end"));
        var group = rig.group(builder -> builder.maxBufferedBytes(2 * MIB));
        for (int stages = 0; stages <= 2; stages++) {
            var accepted = staged(rig, rig.server(group, group).maxQueuedOutputBytes(KIB), stages);
            Channel<Payload> channel = accepted.channel();
            var receipt = channel.send(file);
            for (int i = 0; i < 3; i++) {
                assertThat(accepted.peer().getInputStream().readNBytes(50_000)).hasSize(50_000);
                channel.write(file);
                channel.write(Bytes.of("small"));
            }
            accepted.onLoop(() -> {
                assertThat(channel.isOpen()).as("%s", accepted.handler().closed).isTrue();
                assertThat(channel.isWritable()).isFalse();
                assertThat(Internals.chargedBytes(accepted.loop())).isLessThan(MIB);
            });
            assertThat(openFiles() > 0).isEqualTo(Descriptors.areListed());

            channel.abort();
            accepted.handler().assertEnded(Kind.ABORTED, true);
            // The loop shares a descriptor until its turn ends, which may be just after the close.
            accepted.onLoop(() -> {});
            assertThat(openFiles()).isZero();
            assertThatThrownBy(() -> await(receipt)).hasCauseInstanceOf(ChannelClosedException.class);
        }
    }

    @OnEveryTransport
    void aFileGoesThroughByteStagesThoughACloseIsRightBehindIt(Rig rig) throws Exception {
        Bytes content = Bulk.noise(Bulk.scaled(rig, 700 * KIB));
        FileRegion file = file(content);
        for (int stages = 1; stages <= 2; stages++) {
            var accepted = staged(rig, rig.server(), stages);
            accepted.onLoop(() -> {
                accepted.channel().write(file);
                accepted.channel().close();
            });
            // The second stage undoes the first.
            byte[] received = accepted.peer().getInputStream().readAllBytes();
            Bulk.assertSame(stages == 1 ? new XorStage.Keystream().apply(received) : received, content);
        }
    }

    @OnEveryTransport
    void aHalfSentFileGoesAlongToTheWorker(Rig rig) throws Exception {
        Bytes content = Bulk.noise(Bulk.scaled(rig, MIB));
        FileRegion file = file(content);
        var worker = new Probe<String, String>();
        Socket peer = rig.connect(Rig.bind(rig.server(rig.group(), rig.group(builder -> builder))
                .sendBufferBytes(64 * KIB)
                .admission(p -> p.handle((channel, in) -> {
                    in.clear();
                    channel.write(file);
                    channel.admit();
                }))
                .pipeline(p -> p.add(Codecs.lines()).handle(worker))));
        Wire.write(peer, "!");
        worker.channel().write("behind");
        Bulk.expect(peer, content);
        assertThat(Wire.readLine(peer)).isEqualTo("behind");
    }

    @OnEveryTransport
    void aCodecEndsAMessageWithAFileAlsoInABroadcast(Rig rig) throws Exception {
        Bytes content = Bulk.noise(40 * KIB);
        FileRegion file = file(content);
        var group = ChannelGroup.<FileRegion>of(FileFrames::new);
        var first = new Probe<Bytes, FileRegion>();
        var second = new Probe<Bytes, FileRegion>();
        Socket plain = rig.connect(rig.serve(p -> p.add(new FileFrames()).handle(first)));
        Socket scrambled = rig.connect(
                rig.serve(p -> p.add(new XorStage()).add(new FileFrames()).handle(second)));
        group.add(first.channel());
        group.add(second.channel());
        group.broadcast(file);
        for (var member : group.members()) {
            member.write(file.slice(0, 3));
            member.close();
        }
        byte[] expected = Packets.join(
                Packets.frame(content.toArray()),
                Packets.frame(content.slice(0, 3).toArray()));
        Bulk.expectThenEof(plain, Bytes.copyOf(expected));
        Bulk.expectThenEof(scrambled, Bytes.copyOf(new XorStage.Keystream().apply(expected)));
    }

    @OnEveryTransport
    void aFileThatIsNoLongerWhatItWasAbortsTheChannel(Rig rig) throws Exception {
        for (int stages = 0; stages <= 1; stages++) {
            assertAborts(rig, stages, 40 * KIB, Files::delete, "NoSuchFile");
            assertAborts(rig, stages, 40 * KIB, this::replace, "replaced");
            assertAborts(rig, stages, 40 * KIB, path -> resize(path, 20 * KIB), "shrank");
            assertAborts(rig, stages, 100, path -> resize(path, 99), "shrank");
        }
    }

    @OnEveryTransport
    void aFileThatShrinksWhileItIsBeingSentAbortsTheChannel(Rig rig) throws Exception {
        FileRegion file = sparse(Bytes.of("end"));
        var accepted = Accepted.raw(rig, OffLoop.narrowServer(rig));
        accepted.channel().write(file);
        accepted.channel().close();
        assertThat(accepted.peer().getInputStream().read()).isZero();
        resize(file.path(), 0);
        Bulk.readToReset(accepted.peer());
        accepted.handler().assertEnded(Kind.ERROR, true);
        assertThat(accepted.handler().reason().message()).contains("shrank");
    }

    @Test
    void manyTinyRegionsShareTheLoop() throws Exception {
        var rig = new Rig(Setup.NIO);
        FileRegion file = file(Bytes.of("x"));
        var accepted = Accepted.raw(rig, rig.server());
        var turns = Rig.callOn(rig.loop(), () -> {
            long before = Internals.turns(rig.loop());
            for (int i = 0; i < 1000; i++) {
                accepted.channel().write(file);
            }
            return accepted.channel().drained().thenApply(_ -> Internals.turns(rig.loop()) - before);
        });
        Bulk.expect(accepted.peer(), Bytes.of("x".repeat(1000)));
        assertThat(await(turns)).isGreaterThan(10);
    }

    @Test
    void aRegionIsOfOneRegularFile() throws Exception {
        assertThatThrownBy(() -> FileRegion.of(folder)).hasMessageContaining("not a regular file");
        assertThatThrownBy(() -> FileRegion.of(folder.resolve("absent"))).isInstanceOf(NoSuchFileException.class);
        FileRegion file = file(Bytes.of("abc"));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> file.slice(1, 4));
        var out = new Buffer();
        new DetachedCodec<>(new FileFrames()).encode(file.slice(1, 3), out);
        assertThat(out.readBytes(out.size()).toArray()).isEqualTo(Packets.frames("bc"));

        // A new file often gets the number of the one just deleted, and differs only by its time of creation.
        Object created = Files.getAttribute(file.path(), "creationTime");
        do {
            Files.delete(file.path());
            Files.writeString(file.path(), "xyz");
        } while (Files.getAttribute(file.path(), "creationTime").equals(created));
        assertThatThrownBy(() -> file.open().close()).hasMessageContaining("replaced");
        assertThat(FileRegion.of(file.path())).isNotEqualTo(file);
    }

    @Test
    void aFileThatIsReplacedJustAsATransportOpensItIsNotSent() throws Exception {
        FileRegion region = file(Bytes.of("abc"));
        var closed = new ArrayList<Integer>();
        try (var file = new OpenFile(region)) {
            replace(region.path());
            assertThatThrownBy(() -> file.adopt(7, closed::add)).hasMessageContaining("replaced");
            assertThat(file.descriptor()).isNegative();
        }
        assertThat(closed).containsExactly(7);
    }

    @OnEveryTransport
    void aRegionThatManySendAtOnceOutlastsTheFirstToEnd(Rig rig) throws Exception {
        FileRegion file = sparse(Bytes.of("end"));
        FileRegion end = file.slice(HUGE - 50_000, file.size());
        var group = rig.group(builder -> builder);
        var first = staged(rig, rig.server(group, group), 0);
        var second = staged(rig, rig.server(group, group), 0);
        first.onLoop(() -> {
            first.channel().write(end);
            first.channel().write(file);
            for (int i = 0; i < 3; i++) {
                second.channel().write(end);
            }
        });
        assertThat(first.peer().getInputStream().readNBytes(60_000)).hasSize(60_000);
        first.channel().abort();
        for (int i = 0; i < 3; i++) {
            assertThat(second.peer().getInputStream().readNBytes((int) end.size()))
                    .endsWith('e', 'n', 'd');
        }
        Rig.await("the file is closed", () -> openFiles() == 0);

        Files.delete(file.path());
        second.channel().write(end);
        assertThat(second.handler().reason().toString()).contains("NoSuchFileException");
    }

    private void assertAborts(Rig rig, int stages, int size, Mishap mishap, String why) throws Exception {
        FileRegion file = file(Bulk.noise(size));
        mishap.befall(file.path());
        var accepted = staged(rig, rig.server(), stages);
        var receipt = accepted.channel().send(file);
        accepted.channel().close();
        assertThat(Bulk.readToReset(accepted.peer())).hasSizeLessThan(size);
        accepted.handler().assertEnded(Kind.ERROR, true);
        assertThat(accepted.handler().reason().cause()).isInstanceOf(FileSystemException.class);
        assertThat(accepted.handler().reason().message())
                .contains(why, file.path().toString());
        assertThatThrownBy(() -> await(receipt)).hasMessageContaining(why);
    }

    private static Accepted<Buffer, Payload> staged(Rig rig, ServerBootstrap bootstrap, int stages) throws Exception {
        var handler = new Probe<Buffer, Payload>();
        bootstrap.sendBufferBytes(rig.setup.cramped ? 32 * KIB : 128 * KIB).pipeline(p -> {
            var top = p;
            for (int i = 0; i < stages; i++) {
                top = top.add(new XorStage());
            }
            return top.handle(handler);
        });
        return Accepted.open(rig, bootstrap, handler);
    }

    private FileRegion file(Bytes content) throws IOException {
        return FileRegion.of(Files.write(Files.createTempFile(folder, "", ""), content.toArray()));
    }

    private FileRegion sparse(Bytes end) throws IOException {
        Path path = folder.resolve("sparse");
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(HUGE - end.size());
            file.write(end.toArray());
        }
        return FileRegion.of(path);
    }

    private void replace(Path path) throws IOException {
        Files.move(Files.copy(path, folder.resolve("copy")), path, REPLACE_EXISTING);
    }

    private static void resize(Path path, long size) throws IOException {
        try (var file = new RandomAccessFile(path.toFile(), "rw")) {
            file.setLength(size);
        }
    }

    private long openFiles() {
        return Descriptors.open().stream()
                .filter(descriptor -> descriptor.target().startsWith(folder + "/"))
                .count();
    }
}
