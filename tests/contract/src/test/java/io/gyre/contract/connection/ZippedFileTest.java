package io.gyre.contract.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Server;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.fixtures.XorStage;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.io.TempDir;

/** Regions of a file that is not on a disk. */
class ZippedFileTest {
    private static final byte[] CONTENT = Wire.random(700_000, 1);

    @TempDir
    Path folder;

    @OnEveryTransport
    void regionsInsideAZipAreSentInOrderWithoutATemporaryCopy(Rig rig) throws Exception {
        FileRegion region = FileRegion.of(zipped(rig));
        var accepted = Accepted.raw(rig, rig.server());
        FileTime before = FileTime.fromMillis(0);
        Files.setLastModifiedTime(folder, before);
        for (Payload part :
                List.of(Bytes.of("<"), region, Bytes.of("|"), region.slice(100_001, 400_000), Bytes.of(">"))) {
            accepted.channel().write(part);
        }
        accepted.channel().close();
        assertThat(accepted.peer().getInputStream().readAllBytes())
                .isEqualTo(Packets.join(
                        Packets.text("<"),
                        CONTENT,
                        Packets.text("|"),
                        Arrays.copyOfRange(CONTENT, 100_001, 400_000),
                        Packets.text(">")));
        assertThat(Files.getLastModifiedTime(folder)).isEqualTo(before);
    }

    @OnEveryTransport
    void aByteStageIsGivenThemToo(Rig rig) throws Exception {
        FileRegion region = FileRegion.of(zipped(rig)).slice(1, CONTENT.length);
        Server server = rig.serve(p -> p.add(new XorStage()).add(new XorStage()).handle((channel, in) -> {
            in.clear();
            channel.write(region);
        }));
        assertThat(Packets.exchange(rig.connect(server), new byte[1]))
                .isEqualTo(Arrays.copyOfRange(CONTENT, 1, CONTENT.length));
    }

    @OnEveryTransport
    void aZipThatHasBeenClosedAbortsTheChannelWithTheFilesName(Rig rig) throws Exception {
        FileRegion region = FileRegion.of(zipped(rig));
        region.path().getFileSystem().close();
        var accepted = Accepted.raw(rig, rig.server());
        accepted.channel().write(region);
        CloseReason reason = Rig.await(accepted.channel().connection().closed());
        assertThat(reason.cause()).isInstanceOf(FileSystemException.class).hasMessageContaining("app.js");
        assertThat(reason.unsent()).isTrue();
    }

    /** Half the setups get an entry that is not compressed. */
    private Path zipped(Rig rig) throws IOException {
        Path jar = folder.resolve("app.jar");
        try (var zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            var entry = new ZipEntry("app.js");
            if (rig.setup.cramped) {
                var checksum = new CRC32();
                checksum.update(CONTENT);
                entry.setMethod(ZipEntry.STORED);
                entry.setSize(CONTENT.length);
                entry.setCrc(checksum.getValue());
            }
            zip.putNextEntry(entry);
            zip.write(CONTENT);
        }
        return rig.closeLater(FileSystems.newFileSystem(jar)).getPath("app.js");
    }
}
