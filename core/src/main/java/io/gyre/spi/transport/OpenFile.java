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
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The file of a region that is being sent. It belongs to one loop. What goes wrong with the file, as opposed to a
 * socket, is a {@link FileSystemException}.
 */
public final class OpenFile implements AutoCloseable {
    /** A native transport's own descriptor for the file, since the JDK does not tell its. */
    private static final class Descriptor {
        final int number;
        final IntConsumer closer;
        int users = 1;

        Descriptor(int number, IntConsumer closer) {
            this.number = number;
            this.closer = closer;
        }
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
    private boolean adopted;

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

    /** Whether a native transport has tried to give it a descriptor. */
    public boolean hasAdopted() {
        return adopted;
    }

    /** The descriptor that the kernel can send from, or a negative number. */
    public int descriptor() {
        return descriptor == null ? -1 : descriptor.number;
    }

    /**
     * Takes a descriptor that was just opened by the region's path, or a negative number if that failed. Throws if the path no
     * longer names the file that the region was made from.
     */
    public void adopt(int number, IntConsumer closer) throws FileSystemException {
        adopted = true;
        descriptor = number < 0 ? null : new Descriptor(number, closer);
        try {
            CHECK.sameFile(region);
        } catch (IOException e) {
            dropDescriptor();
            throw failure(e);
        }
    }

    /** Shares the descriptor of another for the same region. The last to drop it closes it. */
    public void adopt(OpenFile same) {
        adopted = true;
        descriptor = same.descriptor;
        if (descriptor != null) {
            descriptor.users++;
        }
    }

    /** Goes on without a descriptor. */
    public void dropDescriptor() {
        if (descriptor != null && --descriptor.users == 0) {
            descriptor.closer.accept(descriptor.number);
        }
        descriptor = null;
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
        dropDescriptor();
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
