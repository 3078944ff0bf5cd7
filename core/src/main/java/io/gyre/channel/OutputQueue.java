package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.memory.ArrayPool;
import io.gyre.reactor.MemoryBudget.Account;
import io.gyre.transport.Stream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A connection's unsent bytes: a backlog of immutable pieces, which a channel that keeps up does not have, and behind
 * that the tail, which encoders write into. It belongs to the loop.
 */
final class OutputQueue implements Stream.Source {
    /** From this size, {@link Bytes} wait by reference. */
    static final int BY_REFERENCE_BYTES = 16 * 1024;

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
    }

    private record Message(long bytes, long end) {}

    private static final class Piece {
        final Bytes bytes;
        int offset;

        @Nullable
        Account sharedIn;

        Piece(Bytes bytes) {
            this.bytes = bytes;
        }

        int left() {
            return bytes.size() - offset;
        }
    }

    long size() {
        return ArrayPool.size(tail) + (backlog == null ? 0 : backlog.bytes);
    }

    boolean hasBacklog() {
        return backlog != null && !backlog.pieces.isEmpty();
    }

    void add(Payload payload) {
        if (!(payload instanceof Bytes bytes)) {
            tail.write((Buffer) payload);
        } else if (bytes.size() < BY_REFERENCE_BYTES) {
            tail.write(bytes);
        } else {
            seal();
            append(bytes);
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
        while (!to.largest.isEmpty() && to.largest.getLast().bytes <= bytes) {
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
        return Math.max(
                Math.min(first.bytes, first.end - backlog.sentBytes), messages.hasNext() ? messages.next().bytes : 0);
    }

    @Override
    public void copyTo(ByteBuffer target, int offset, int length) {
        int copied = backlog == null ? 0 : copyPieces(backlog, target, offset, length);
        ArrayPool.peek(tail, target, offset + copied, length - copied);
    }

    /** Drops bytes that the kernel has taken. */
    void sent(int count) {
        tail.skip(backlog == null ? count : sentFrom(backlog, count));
    }

    /** Enters new pieces in an account, and returns how much of the queue it now holds as shared. */
    long share(Account account) {
        if (backlog == null) {
            return 0;
        }
        for (Piece piece : backlog.pieces.reversed()) {
            if (piece.sharedIn != null) {
                break;
            }
            piece.sharedIn = account;
            account.share(piece.bytes, piece.bytes.size());
            backlog.sharedBytes += piece.left();
        }
        return backlog.sharedBytes;
    }

    /** Takes all pieces out of their account. */
    void unshare() {
        if (backlog != null) {
            backlog.pieces.forEach(OutputQueue::unshare);
            backlog.sharedBytes = 0;
        }
    }

    /** Drops the backlog, and returns whether there was one. An encoder may be using the tail, so that stays. */
    boolean dropBacklog() {
        boolean had = hasBacklog();
        unshare();
        backlog = null;
        return had;
    }

    private void seal() {
        if (!tail.isEmpty()) {
            append(tail.readBytes(tail.size()));
        }
    }

    private void append(Bytes bytes) {
        Backlog to = backlog();
        to.pieces.add(new Piece(bytes));
        to.bytes += bytes.size();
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
            int count = Math.min(piece.left(), length - copied);
            if (count == 0) {
                break;
            }
            target.put(offset + copied, piece.bytes.asByteBuffer(), piece.offset, count);
            copied += count;
        }
        return copied;
    }

    /** Returns how many of the bytes came from the tail. */
    private int sentFrom(Backlog from, int count) {
        int left = count;
        while (left > 0 && !from.pieces.isEmpty()) {
            Piece piece = from.pieces.getFirst();
            int part = Math.min(left, piece.left());
            piece.offset += part;
            left -= part;
            from.bytes -= part;
            from.sharedBytes -= piece.sharedIn == null ? 0 : part;
            if (piece.left() == 0) {
                unshare(from.pieces.remove());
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

    private static void unshare(Piece piece) {
        if (piece.sharedIn != null) {
            piece.sharedIn.unshare(piece.bytes, piece.bytes.size());
            piece.sharedIn = null;
        }
    }
}
