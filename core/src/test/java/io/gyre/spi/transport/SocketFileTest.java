package io.gyre.spi.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketFileTest {
    /** The test that a system without Unix file modes has to make do with. */
    @Test
    void theBasicAttributesTellASocketFromFilesFoldersAndLinks(@TempDir Path folder) throws Exception {
        Path socket = folder.resolve("socket");
        try (var listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(socket));
        }
        assertThat(looksLikeSocket(socket)).isTrue();
        assertThat(looksLikeSocket(folder)).isFalse();
        assertThat(looksLikeSocket(Files.createFile(folder.resolve("empty")))).isFalse();
        assertThat(looksLikeSocket(Files.createSymbolicLink(folder.resolve("link"), socket)))
                .isFalse();
    }

    private static boolean looksLikeSocket(Path path) throws IOException {
        return SocketFile.looksLikeSocket(
                Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS));
    }
}
