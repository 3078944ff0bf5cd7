package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.memory.ArrayPool;
import io.gyre.reactor.MemoryBudget;
import io.gyre.transport.Stream;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Unsent bytes: a backlog of immutable pieces, which a channel that keeps up does not have, and behind that the tail,
 * which encoders write into. It belongs to the loop.
 */
final class OutputQueue implements Stream.Source {
    /** From this size, {@link Bytes} wait by reference. */
    static final int BY_REFERENCE_BYTES = 8 * 1024;

    private static final int PIECE_BYTES = 32 * 1024;

    final Buffer tail = new Buffer();

    private @Nullable Backlog backlog;

    private static final class Backlog {
        final ArrayDeque<Piece> pieces = new ArrayDeque<>(2);

        /** The large messages that no later one exceeds, and so in order of falling size. */
        final ArrayDeque<Message> largest = new ArrayDeque<>(1);

        long bytes;
        long sentBytes;

        /** The unsent part of the pieces that an account holds as shared. */
        long sharedBytes;

        /** The unsent part of the pieces that are in files. */
        long fileBytes;

        /** How many of the last pieces have not been offered to an account. */
        int unshared;
    }

    private record Message(long bytes, long end) {
        long left(long sentBytes) {
            return Math.min(bytes, end - sentBytes);
        }
    }

    long size() {
        return ArrayPool.size(tail) + (backlog == null ? 0 : backlog.bytes);
    }

    /** How much of the size takes no memory. */
    long fileBytes() {
        return backlog == null ? 0 : backlog.fileBytes;
    }

    boolean hasBacklog() {
        return backlog != null && !backlog.pieces.isEmpty();
    }

    void add(Payload payload) {
        if (payload instanceof Buffer buffer) {
            tail.write(buffer);
        } else if (payload instanceof Bytes bytes && bytes.size() < BY_REFERENCE_BYTES) {
            tail.write(bytes);
        } else {
            addByReference(payload);
        }
    }

    private void addByReference(Payload payload) {
        Piece piece =
                payload instanceof Bytes bytes ? new Piece.InMemory(bytes) : new Piece.InFile((FileRegion) payload);
        if (piece.left() > 0) {
            seal();
            append(piece);
        }
    }

    /** Keeps the tail of a slow channel small, so that a long backlog needs no long array and is never copied again. */
    void sealIfLarge() {
        if (tail.size() >= PIECE_BYTES) {
            seal();
        }
    }

    /** Notes the size of a large message that was just written, of which a stage may still hold some. */
    void noteMessage(long bytes, long heldBytes) {
        Backlog to = backlog();
        while (!to.largest.isEmpty() && to.largest.getLast().left(to.sentBytes) <= bytes) {
            to.largest.removeLast();
        }
        to.largest.add(new Message(bytes, to.sentBytes + size() + heldBytes));
    }

    /** The most that any one message has left to send. */
    long largestMessageBytes() {
        if (backlog == null || backlog.largest.isEmpty()) {
            return 0;
        }
        var messages = backlog.largest.iterator();
        Message first = messages.next();
        return Math.max(first.left(backlog.sentBytes), messages.hasNext() ? messages.next().bytes : 0);
    }

    /** The file at the front, if that is what is there. Of one that is not on a disk, a piece is read instead. */
    Piece.@Nullable InFile frontFile() throws FileSystemException {
        if (backlog != null
                && backlog.pieces.peek() instanceof Piece.InFile file
                && !file.file().isOnDisk()) {
            int count = (int) Math.min(file.left(), 2 * PIECE_BYTES);
            var piece = new Piece.InMemory(Bytes.copyOf(file.file().read(ByteBuffer.allocate(count), file.position())));
            file.advance(count);
            if (file.left() == 0) {
                backlog.pieces.remove().release();
            }
            backlog.pieces.push(piece);
            backlog.fileBytes -= count;
        }
        return backlog != null && backlog.pieces.peek() instanceof Piece.InFile file ? file : null;
    }

    /** How many bytes can be taken from the front at once: all from one file, or all from memory. */
    int frontBytes(long most) {
        if (backlog == null || backlog.fileBytes == 0) {
            return (int) Math.min(size(), most);
        }
        long bytes = 0;
        for (Piece piece : backlog.pieces) {
            if (bytes >= most || piece instanceof Piece.InFile) {
                return (int) Math.min(bytes > 0 ? bytes : piece.left(), most);
            }
            bytes += piece.left();
        }
        throw new IllegalStateException("a file was counted, but is not queued");
    }

    @Override
    public void copyTo(ByteBuffer target, int offset, int length) {
        int copied = backlog == null ? 0 : copyPieces(backlog, target, offset, length);
        ArrayPool.peek(tail, target, offset + copied, length - copied);
    }

    @Override
    public @Nullable Object asValue(int length) {
        return backlog != null
                        && backlog.pieces.peek() instanceof Piece.InMemory first
                        && first.offset == 0
                        && first.bytes.size() == length
                ? first.bytes
                : null;
    }

    /** Moves some of the first piece, or with no backlog of the tail, to a buffer. */
    void moveTo(Buffer target, int most) throws FileSystemException {
        Piece piece = backlog == null ? null : backlog.pieces.peek();
        int count = (int) Math.min(piece == null ? tail.size() : piece.left(), most);
        switch (piece) {
            case null -> target.write(tail, count);
            case Piece.InMemory memory -> target.write(memory.bytes.slice(memory.offset, memory.offset + count));
            case Piece.InFile file -> target.write(file.file().read(ByteBuffer.allocate(count), file.position()));
        }
        if (piece != null) {
            sent(count);
        }
    }

    /** Drops bytes that the kernel has taken. */
    void sent(int count) {
        tail.skip(backlog == null ? count : sentFrom(backlog, count));
    }

    /** Enters new pieces in an account, and returns how much of the queue it now holds as shared. */
    long share(MemoryBudget.Account account) {
        if (backlog == null) {
            return 0;
        }
        var newest = backlog.pieces.descendingIterator();
        for (int count = backlog.unshared; count > 0 && newest.hasNext(); count--) {
            if (newest.next() instanceof Piece.InMemory piece) {
                piece.sharedIn = account;
                account.share(piece.bytes, piece.bytes.size());
                backlog.sharedBytes += piece.left();
            }
        }
        backlog.unshared = 0;
        return backlog.sharedBytes;
    }

    /** Takes all pieces out of their account, and closes any file. */
    void release() {
        if (backlog != null) {
            backlog.pieces.forEach(Piece::release);
            backlog.sharedBytes = 0;
            backlog.unshared = backlog.pieces.size();
        }
    }

    /** Drops the backlog, and returns whether there was one. An encoder may be using the tail, so that stays. */
    boolean dropBacklog() {
        boolean had = hasBacklog();
        release();
        backlog = null;
        return had;
    }

    /** Makes the tail the last piece. */
    void seal() {
        if (!tail.isEmpty()) {
            append(new Piece.InMemory(tail.readBytes(tail.size())));
        }
    }

    private void append(Piece piece) {
        Backlog to = backlog();
        to.pieces.add(piece);
        to.unshared = Math.min(to.unshared + 1, to.pieces.size());
        to.bytes += piece.left();
        to.fileBytes += piece instanceof Piece.InFile ? piece.left() : 0;
    }

    private Backlog backlog() {
        if (backlog == null) {
            backlog = new Backlog();
        }
        return backlog;
    }

    private static int copyPieces(Backlog from, ByteBuffer target, int offset, int length) {
        int copied = 0;
        for (Piece piece : from.pieces) {
            if (copied == length) {
                break;
            }
            var memory = (Piece.InMemory) piece;
            int count = (int) Math.min(piece.left(), length - copied);
            target.put(offset + copied, memory.bytes.asByteBuffer(), memory.offset, count);
            copied += count;
        }
        return copied;
    }

    /** Returns how many of the bytes came from the tail. */
    private int sentFrom(Backlog from, int count) {
        int left = count;
        while (left > 0 && !from.pieces.isEmpty()) {
            Piece piece = from.pieces.getFirst();
            int part = (int) Math.min(left, piece.left());
            piece.advance(part);
            left -= part;
            from.bytes -= part;
            switch (piece) {
                case Piece.InMemory memory -> from.sharedBytes -= memory.sharedIn == null ? 0 : part;
                case Piece.InFile _ -> from.fileBytes -= part;
            }
            if (piece.left() == 0) {
                from.pieces.remove().release();
            }
        }
        from.sentBytes += count;
        while (!from.largest.isEmpty() && from.largest.getFirst().end <= from.sentBytes) {
            from.largest.remove();
        }
        if (from.pieces.isEmpty() && (from.largest.isEmpty() || left == tail.size())) {
            backlog = null;
        }
        return left;
    }
}
