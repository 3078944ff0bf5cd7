package io.gyre.buffer;

import io.gyre.internal.Bridge;
import io.gyre.spi.transport.OpenFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Part of a file, to be written to a channel. It is an immutable value and holds no descriptor: the file is opened when
 * its turn comes, and closed when it has been sent. If by then it has been removed, replaced or shortened, the channel
 * is aborted with a reason that says so. Any thread may use it; the factories ask the file system for the size.
 */
public final class FileRegion implements Payload {
    static {
        Bridge.offer(OpenFile.Check.class, FileRegion::checkSameFile);
    }

    private final Path path;
    private final long position;
    private final long size;
    private final Identity identity;

    /** A key alone is not enough: a new file often gets that of one just deleted. */
    private record Identity(@Nullable Object key, FileTime created) {
        Identity(BasicFileAttributes attributes) {
            this(attributes.fileKey(), attributes.creationTime());
        }
    }

    private FileRegion(Path path, long position, long size, Identity identity) {
        this.path = path;
        this.position = position;
        this.size = size;
        this.identity = identity;
    }

    /** All of a regular file, as long as it is now. */
    public static FileRegion of(Path path) throws IOException {
        var attributes = Files.readAttributes(path, BasicFileAttributes.class);
        if (!attributes.isRegularFile()) {
            throw new FileSystemException(path.toString(), null, "not a regular file");
        }
        if (!Files.isReadable(path)) {
            throw new AccessDeniedException(path.toString());
        }
        return new FileRegion(path, 0, attributes.size(), new Identity(attributes));
    }

    /** The bytes of this region from {@code from} up to {@code to}. */
    public FileRegion slice(long from, long to) {
        Objects.checkFromToIndex(from, to, size);
        return new FileRegion(path, position + from, to - from, identity);
    }

    /** The file. */
    public Path path() {
        return path;
    }

    /** Where in the file the region begins. */
    public long position() {
        return position;
    }

    /** The number of bytes. */
    public long size() {
        return size;
    }

    /** Opens the file for reading, or throws if the path now names another. */
    public FileChannel open() throws IOException {
        FileChannel channel = FileChannel.open(path);
        try {
            checkSameFile();
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    private void checkSameFile() throws IOException {
        if (!identity.equals(new Identity(Files.readAttributes(path, BasicFileAttributes.class)))) {
            throw new FileSystemException(path.toString(), null, "the file was replaced before it was sent");
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FileRegion region
                && path.equals(region.path)
                && identity.equals(region.identity)
                && position == region.position
                && size == region.size;
    }

    @Override
    public int hashCode() {
        return Objects.hash(path, position, size);
    }

    @Override
    public String toString() {
        return "FileRegion[" + size + " bytes at " + position + " of " + path + "]";
    }
}
