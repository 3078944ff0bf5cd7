package io.gyre.spi.transport;

import io.gyre.buffer.FileRegion;
import io.gyre.internal.Bridge;
import io.gyre.internal.log.Log;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.ClosedFileSystemException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import org.jspecify.annotations.Nullable;

/**
 * The file of a region that is being sent. It belongs to one loop. What goes wrong with the file, as opposed to a
 * socket, is a {@link FileSystemException}.
 */
public final class OpenFile implements AutoCloseable {
    /** A native transport's own descriptor for the file, since the JDK does not tell its. */
    public interface Descriptor {
        /** The number, or a negative one if the kernel cannot send from this file. */
        int number();

        /** Closes it. */
        void close();
    }

    /** Throws if a region's path no longer names the file that it was made from. */
    public interface Check {
        void sameFile(FileRegion region) throws IOException;
    }

    private static final int PASSED_BYTES_PER_TURN = 128 * 1024;
    private static final Check CHECK = Bridge.open(FileRegion.class, Check.class);

    private final FileRegion region;
    private @Nullable FileChannel channel;
    private @Nullable Descriptor descriptor;

    /** How a file that is not on a disk is read. Asked for a channel, a zip file system would first unpack it all. */
    private @Nullable InputStream stream;

    private long passedBytes;

    /** The file is opened by the first call that needs it, and only in the way that this needs. */
    public OpenFile(FileRegion region) {
        this.region = region;
    }

    /** Whether the kernel can send from it. Otherwise it can only be {@link #read}, each time from where the last ended. */
    public boolean isOnDisk() {
        return region.path().getFileSystem() == FileSystems.getDefault();
    }

    public FileRegion region() {
        return region;
    }

    /** The descriptor that a native transport has given it, if any. */
    public @Nullable Descriptor descriptor() {
        return descriptor;
    }

    /** Takes a descriptor for the region's path, which it closes in the end. */
    public void adopt(Descriptor opened) {
        descriptor = opened;
    }

    /** Throws if the path no longer names the file that the region was made from. */
    public void checkSameFile() throws FileSystemException {
        try {
            CHECK.sameFile(region);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    /** Fills a buffer from a position in the file, and returns it ready to be read. */
    public ByteBuffer read(ByteBuffer target, long position) throws FileSystemException {
        try {
            if (!isOnDisk()) {
                target.put(streamFrom(position).readNBytes(target.remaining()));
                passedBytes += target.position();
            }
            while (target.hasRemaining()) {
                if (!isOnDisk() || uninterrupted().read(target, position + target.position()) < 0) {
                    throw shrank();
                }
            }
            return target.flip();
        } catch (IOException | ClosedFileSystemException e) {
            throw failure(e);
        }
    }

    /** Has the JDK send from a position in the file, and returns how many bytes the socket took. */
    public int transferTo(SocketChannel socket, long position, int count) throws IOException {
        int sent;
        try {
            sent = (int) uninterrupted().transferTo(position, count, socket);
        } catch (IOException e) {
            // It does not say whose fault it is. If the file's, reading fails too.
            read(ByteBuffer.allocate(count), position);
            throw e;
        }
        if (sent == 0 && uninterrupted().size() <= position) {
            throw shrank();
        }
        return sent;
    }

    /** What to throw when the file ends inside the region. */
    public FileSystemException shrank() {
        return new FileSystemException(
                region.path().toString(),
                null,
                "the file shrank to less than " + (region.position() + region.size())
                        + " bytes while it was being sent");
    }

    @Override
    public void close() {
        if (descriptor != null) {
            descriptor.close();
        }
        try {
            if (channel != null) {
                channel.close();
            }
            if (stream != null) {
                stream.close();
            }
        } catch (IOException e) {
            Log.warn("Could not close " + region.path(), e);
        }
    }

    /** A handler may have interrupted its own thread, and a file channel answers that by closing. */
    private FileChannel uninterrupted() throws IOException {
        Thread.interrupted();
        if (channel == null) {
            channel = region.open();
        }
        return channel;
    }

    /** Moves some way towards the position of the first read, and returns whether it is there. */
    public boolean approach(long position) throws FileSystemException {
        try {
            if (!isOnDisk() && passedBytes < position) {
                streamFrom(Math.min(position, passedBytes + PASSED_BYTES_PER_TURN));
            }
            return isOnDisk() || passedBytes >= position;
        } catch (IOException | ClosedFileSystemException e) {
            throw failure(e);
        }
    }

    private InputStream streamFrom(long position) throws IOException {
        Thread.interrupted();
        if (stream == null) {
            stream = Files.newInputStream(region.path());
            CHECK.sameFile(region);
        }
        // Not skip, with which the JDK's zip file system lands in the wrong place in an entry that is not compressed.
        while (passedBytes < position) {
            int count = (int) Math.min(position - passedBytes, PASSED_BYTES_PER_TURN);
            passedBytes += count;
            var _ = stream.readNBytes(count);
        }
        return stream;
    }

    private FileSystemException failure(Exception cause) {
        return cause instanceof FileSystemException named
                ? named
                : (FileSystemException)
                        new FileSystemException(region.path().toString(), null, cause.toString()).initCause(cause);
    }
}
