package io.gyre.spi.stream;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Unsent bytes: a backlog of immutable segments, which a channel that keeps up does not have, and behind that the tail,
 * which encoders write into. It belongs to the loop.
 */
public class SegmentQueue implements Stream.Source {
    /** From this size, {@link Bytes} wait by reference. */
    public static final int BY_REFERENCE_BYTES = 8 * 1024;

    /** So many bytes in one array are worth a system call of their own, if that spares a copy. */
    public static final int RUN_BYTES = 32 * 1024;

    private static final int SEALED_BYTES = 32 * 1024;
    private static final int SEGMENT_OVERHEAD_BYTES = 128;

    private final Buffer tail = new Buffer();
    private @Nullable Backlog backlog;

    private static final class Backlog {
        final ArrayDeque<Segment> segments = new ArrayDeque<>(2);
        long bytes;
        long fileBytes;

        /** The memory of the segments: those that are this queue's own, and those that a budget counts as shared. */
        long ownBytes;

        long sharedBytes;

        /** How many of the last segments have not been offered to a budget. */
        int unshared;
    }

    /** Bytes in memory or part of a file, and how much of that has been sent. A file is open only at the front. */
    private static final class Segment {
        final Payload content;
        final long size;

        /** Whether it is a user's value, which other channels may be sending too. */
        final boolean shareable;

        long offset;

        @Nullable
        MemoryBudget sharedIn;

        @Nullable
        OpenFile file;

        Segment(Payload content, long size, boolean shareable) {
            this.content = content;
            this.size = size;
            this.shareable = shareable;
        }

        long left() {
            return size - offset;
        }

        long memoryBytes() {
            return content instanceof Bytes ? size : 0;
        }
    }

    public Buffer tail() {
        return tail;
    }

    public long size() {
        return tail.size() + (backlog == null ? 0 : backlog.bytes);
    }

    /** The size without files. */
    public long bytesInMemory() {
        return size() - (backlog == null ? 0 : backlog.fileBytes);
    }

    public boolean hasBacklog() {
        return backlog != null;
    }

    public void add(Payload payload) {
        switch (payload) {
            case Buffer buffer -> tail.write(buffer);
            case Bytes bytes when bytes.size() < BY_REFERENCE_BYTES -> tail.write(bytes);
            case Bytes bytes -> append(new Segment(bytes, bytes.size(), true));
            case FileRegion region -> append(new Segment(region, region.size(), false));
        }
    }

    /** Keeps the tail of a slow channel small, so that a long backlog needs no long array and is never copied again. */
    public void sealIfLarge() {
        if (tail.size() >= SEALED_BYTES) {
            seal();
            BUFFERS.trim(tail);
        }
    }

    /** Whether bytes can be taken from the front. A slice of a compressed file may take many calls to reach. */
    public boolean isReady() throws FileSystemException {
        OpenFile file = backlog == null ? null : fileOf(backlog.segments.getFirst());
        return file == null || file.approach(filePosition());
    }

    /** The file at the front, if that is what is there. Of one that is not on a disk, a segment is read instead. */
    public @Nullable OpenFile frontFile() throws FileSystemException {
        OpenFile file = backlog == null ? null : fileOf(backlog.segments.getFirst());
        if (file == null || file.isOnDisk()) {
            return file;
        }
        Bytes read = Bytes.copyOf(file.read(ByteBuffer.allocate(frontBytes(2 * SEALED_BYTES)), filePosition()));
        remove(read.size());
        var segment = new Segment(read, read.size(), false);
        count(segment).segments.push(segment);
        return null;
    }

    /** Where in the {@link #frontFile} the next byte is. */
    public long filePosition() {
        Segment front = Objects.requireNonNull(backlog).segments.getFirst();
        return ((FileRegion) front.content).position() + front.offset;
    }

    /** How many bytes can be taken from the front at once: all from one file, or all from memory. */
    public int frontBytes(int most) {
        if (backlog == null || backlog.fileBytes == 0) {
            return (int) Math.min(size(), most);
        }
        long bytes = 0;
        for (Segment segment : backlog.segments) {
            if (bytes >= most || segment.content instanceof FileRegion) {
                return (int) Math.min(bytes > 0 ? bytes : segment.left(), most);
            }
            bytes += segment.left();
        }
        throw new IllegalStateException("a file was counted, but is not queued");
    }

    /** How many bytes come before the first run of {@link #RUN_BYTES}, or at least as many as one send takes. */
    public int bytesBeforeRun() {
        long bytes = 0;
        if (backlog != null) {
            for (Segment segment : backlog.segments) {
                if (bytes >= Stream.MAX_SEND_BYTES
                        || (segment.content instanceof Bytes && segment.left() >= RUN_BYTES)) {
                    return (int) Math.min(bytes, Stream.MAX_SEND_BYTES);
                }
                bytes += segment.left();
            }
        }
        return tail.size() >= RUN_BYTES ? (int) Math.min(bytes, Stream.MAX_SEND_BYTES) : Stream.MAX_SEND_BYTES;
    }

    /** A view of the run at the front. It is immutable if there is a backlog. */
    public ByteBuffer frontRun(int most) {
        if (backlog == null) {
            return BUFFERS.front(tail, Math.min(tail.size(), most));
        }
        Segment front = backlog.segments.getFirst();
        return BUFFERS.view((Bytes) front.content, (int) front.offset, (int) Math.min(front.left(), most));
    }

    @Override
    public void copyTo(ByteBuffer target, int offset, int length) {
        int copied = 0;
        if (backlog != null) {
            for (var segments = backlog.segments.iterator(); copied < length && segments.hasNext(); ) {
                Segment segment = segments.next();
                int count = (int) Math.min(segment.left(), length - copied);
                target.put(offset + copied, ((Bytes) segment.content).asByteBuffer(), (int) segment.offset, count);
                copied += count;
            }
        }
        BUFFERS.peek(tail, target, offset + copied, length - copied);
    }

    @Override
    public @Nullable ByteBuffer lastValue(int length) {
        if (backlog == null || length < BY_REFERENCE_BYTES || backlog.segments.size() > 2) {
            return null;
        }
        Segment last = backlog.segments.getLast();
        return length == backlog.bytes && last.shareable
                ? BUFFERS.view((Bytes) last.content, (int) last.offset, (int) last.left())
                : null;
    }

    /** Moves some of the first segment, or with no backlog of the tail, to a buffer. */
    public void moveTo(Buffer target, int most) throws FileSystemException {
        if (backlog == null) {
            target.write(tail, Math.min(tail.size(), most));
            return;
        }
        Segment front = backlog.segments.getFirst();
        int count = (int) Math.min(front.left(), most);
        OpenFile file = fileOf(front);
        if (file != null) {
            target.write(file.read(ByteBuffer.allocate(count), filePosition()));
        } else {
            target.write(((Bytes) front.content).slice((int) front.offset, (int) front.offset + count));
        }
        remove(count);
    }

    /** Some of the first bytes, of which there must be any, as a value. {@link #remove} must follow. */
    public Bytes front(int most) throws FileSystemException {
        if (backlog == null) {
            seal();
        }
        Segment front = Objects.requireNonNull(backlog).segments.getFirst();
        int count = (int) Math.min(front.left(), most);
        OpenFile file = fileOf(front);
        return file != null
                ? Bytes.copyOf(file.read(ByteBuffer.allocate(count), filePosition()))
                : ((Bytes) front.content).slice((int) front.offset, (int) front.offset + count);
    }

    /** Whether a file at the front is open, and has a descriptor for that. */
    public boolean holdsDescriptor() {
        OpenFile file = backlog == null ? null : backlog.segments.getFirst().file;
        return file != null && file.isOnDisk();
    }

    /** Drops bytes from the front. */
    public void remove(int count) {
        int left = count;
        while (left > 0 && backlog != null) {
            Segment front = backlog.segments.getFirst();
            int part = (int) Math.min(left, front.left());
            front.offset += part;
            left -= part;
            backlog.bytes -= part;
            backlog.fileBytes -= front.content instanceof FileRegion ? part : 0;
            if (front.left() == 0) {
                release(backlog, backlog.segments.remove());
                backlog.ownBytes -= front.memoryBytes() + SEGMENT_OVERHEAD_BYTES;
                backlog = backlog.segments.isEmpty() ? null : backlog;
            }
        }
        BUFFERS.trim(tail.skip(left));
    }

    /** Charges the budget for new values that other channels may hold too, and returns the size of all such. */
    public long share(MemoryBudget budget) {
        if (backlog == null) {
            return 0;
        }
        for (var newest = backlog.segments.descendingIterator(); backlog.unshared > 0; backlog.unshared--) {
            Segment segment = newest.hasNext() ? newest.next() : null;
            if (segment != null && segment.shareable && segment.sharedIn == null) {
                budget.share(segment.content, segment.size);
                segment.sharedIn = budget;
                backlog.sharedBytes += segment.size;
                backlog.ownBytes -= segment.size;
            }
        }
        return backlog.sharedBytes;
    }

    /** The memory that it takes, apart from what it has shared. */
    public long ownBytes() {
        return tail.capacity() + (backlog == null ? 0 : backlog.ownBytes);
    }

    /** Gives up what it holds on this loop: storage, shares and an open file. It can still be sent from another. */
    public void release() {
        Backlog kept = backlog;
        if (kept != null) {
            kept.segments.forEach(segment -> release(kept, segment));
            kept.unshared = kept.segments.size();
        }
        BUFFERS.bind(tail, null);
    }

    /** Drops everything. */
    public void clear() {
        Backlog dropped = backlog;
        backlog = null;
        if (dropped != null) {
            dropped.segments.forEach(segment -> release(dropped, segment));
        }
        BUFFERS.trim(tail.clear());
    }

    private static @Nullable OpenFile fileOf(Segment segment) {
        if (segment.file == null && segment.content instanceof FileRegion region) {
            segment.file = new OpenFile(region);
        }
        return segment.file;
    }

    private static void release(Backlog from, Segment segment) {
        if (segment.sharedIn != null) {
            segment.sharedIn.unshare(segment.content, segment.size);
            segment.sharedIn = null;
            from.sharedBytes -= segment.size;
            from.ownBytes += segment.size;
        }
        if (segment.file != null) {
            segment.file.close();
            segment.file = null;
        }
    }

    private void append(Segment segment) {
        if (segment.size > 0) {
            seal();
            count(segment).segments.add(segment);
        }
    }

    private void seal() {
        int size = tail.size();
        if (size > 0) {
            append(new Segment(tail.readBytes(size), size, false));
        }
    }

    private Backlog count(Segment segment) {
        backlog = backlog != null ? backlog : new Backlog();
        backlog.bytes += segment.size;
        backlog.fileBytes += segment.size - segment.memoryBytes();
        backlog.ownBytes += segment.memoryBytes() + SEGMENT_OVERHEAD_BYTES;
        backlog.unshared = Math.min(backlog.unshared, backlog.segments.size()) + 1;
        return backlog;
    }
}
