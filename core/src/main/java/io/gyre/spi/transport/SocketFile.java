package io.gyre.spi.transport;

import io.gyre.internal.log.Log;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The file of a listening Unix socket. The kernel leaves it behind, where it would block the next start. */
public final class SocketFile {
    private static final int TYPE_BITS = 0xf000;
    private static final int SOCKET_TYPE = 0xc000;

    private final Path path;
    private final @Nullable Object identity;

    /** For a socket that has just been bound. */
    public SocketFile(UnixDomainSocketAddress address) {
        path = address.getPath().toAbsolutePath();
        identity = identityOf(path);
    }

    /** Removes a socket's file if nobody listens on it any more. Any other file stays, and binding then fails. */
    public static void removeIfStale(UnixDomainSocketAddress address) {
        try {
            if (isSocket(address.getPath()) && isRefused(address)) {
                Files.delete(address.getPath());
            }
        } catch (IOException notKnownToBeStale) {
            // If something is in the way, binding will say so.
        }
    }

    /** Removes the file, unless another has taken its place. The socket is closed afterwards. */
    public void remove() {
        try {
            if (Objects.equals(identity, identityOf(path))) {
                Files.deleteIfExists(path);
            }
        } catch (IOException e) {
            Log.warn("Could not remove the socket file " + path, e);
        }
    }

    private static boolean isSocket(Path path) throws IOException {
        if (path.getFileSystem().supportedFileAttributeViews().contains("unix")) {
            return ((int) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE_BITS) == SOCKET_TYPE;
        }
        return looksLikeSocket(attributesOf(path));
    }

    /** Windows says no more of a socket's file than that it is of another kind, and empty. */
    static boolean looksLikeSocket(BasicFileAttributes file) {
        return file.isOther() && !file.isDirectory() && file.size() == 0;
    }

    private static BasicFileAttributes attributesOf(Path path) throws IOException {
        return Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    }

    private static boolean isRefused(UnixDomainSocketAddress address) throws IOException {
        try (var probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            probe.configureBlocking(false);
            probe.connect(address);
            return false;
        } catch (ConnectException refused) {
            return true;
        }
    }

    private static @Nullable Object identityOf(Path path) {
        try {
            BasicFileAttributes file = attributesOf(path);
            // Windows has no keys.
            return file.fileKey() != null ? file.fileKey() : file.creationTime();
        } catch (IOException gone) {
            return null;
        }
    }
}
