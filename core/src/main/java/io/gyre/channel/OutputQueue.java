package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.memory.Chunk;
import io.gyre.memory.ChunkPool;
import io.gyre.reactor.MemoryBudget.Account;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A connection's unsent bytes, in three parts: the front, which is being sent and never moves; a backlog of pieces,
 * which a channel that keeps up does not have; and the tail, which encoders write into. It belongs to the loop.
 */
final class OutputQueue {
    /** From this size, {@link Bytes} wait by reference and are copied to native memory only when their turn comes. */
    static final int BY_REFERENCE_BYTES = 16 * 1024;

    private static final int PIECE_BYTES = 64 * 1024;
    private static final int STAGE_BYTES = 512 * 1024;

    final Buffer tail = new Buffer();
    private @Nullable Chunk front;
    private @Nullable Backlog backlog;
    private long bytesBeforeTail;

    private static final class Backlog {
        final ArrayDeque<Piece> pieces = new ArrayDeque<>(4);

        /** The unsent part of the pieces that an account holds as shared. */
        long sharedBytes;
    }

    /** A chunk, or else the part of {@code bytes} from {@code offset}. */
    private static final class Piece {
        final @Nullable Chunk chunk;
        final Bytes bytes;
        int offset;
        boolean counted;

        @Nullable
        Account sharedIn;

        Piece(@Nullable Chunk chunk, Bytes bytes) {
            this.chunk = chunk;
            this.bytes = bytes;
        }
    }

    long size() {
        return bytesBeforeTail + tail.size();
    }

    void add(Payload payload, ChunkPool pool) {
        switch (payload) {
            case Buffer buffer -> tail.write(buffer);
            case Bytes bytes when bytes.size() < BY_REFERENCE_BYTES -> tail.write(bytes);
            case Bytes bytes -> {
                seal(pool);
                append(new Piece(null, bytes), bytes.size());
            }
        }
    }

    /** Keeps the tail small, so that growing it never copies much. */
    void sealIfLarge(ChunkPool pool) {
        if (tail.size() >= PIECE_BYTES) {
            seal(pool);
        }
    }

    /** Gives back storage that the tail does not need. */
    void tidy(ChunkPool pool) {
        pool.tidy(tail);
    }

    /** The bytes to send next. The queue is not empty. */
    Chunk front(ChunkPool pool) {
        if (front == null) {
            if (backlog == null) {
                bytesBeforeTail += tail.size();
                front = pool.take(tail);
            } else {
                front = takeFrom(backlog, pool);
            }
        }
        return front;
    }

    /** Drops bytes that the kernel has taken from the front, and returns whether that was all of the front. */
    boolean sent(int count, ChunkPool pool) {
        Chunk chunk = Objects.requireNonNull(front);
        chunk.skip(count);
        bytesBeforeTail -= count;
        if (chunk.size() > 0) {
            return false;
        }
        front = null;
        pool.release(chunk);
        return true;
    }

    /** Enters new by-reference pieces in an account, and returns how much of the queue it now holds as shared. */
    long share(Account account) {
        if (backlog == null) {
            return 0;
        }
        for (Piece piece : backlog.pieces.reversed()) {
            if (piece.counted) {
                break;
            }
            piece.counted = true;
            if (piece.bytes.size() >= BY_REFERENCE_BYTES) {
                piece.sharedIn = account;
                account.share(piece.bytes, piece.bytes.size());
                backlog.sharedBytes += piece.bytes.size() - piece.offset;
            }
        }
        return backlog.sharedBytes;
    }

    boolean hasBacklog() {
        return backlog != null;
    }

    /** Drops the backlog. The front may be with the kernel and the tail with an encoder, so they stay. */
    void dropBacklog(ChunkPool pool) {
        while (backlog != null) {
            Piece piece = removeFirst(backlog);
            bytesBeforeTail -= piece.chunk != null ? piece.chunk.size() : piece.bytes.size() - piece.offset;
            if (piece.chunk != null) {
                pool.release(piece.chunk);
            }
        }
    }

    /** Gives all native memory back. What is queued moves to the heap if {@code keep} is set, and is dropped if not. */
    void detach(ChunkPool pool, boolean keep) {
        var kept = new ArrayDeque<Bytes>();
        if (keep) {
            if (front != null) {
                kept.add(Bytes.copyOf(front.view()));
            }
            for (Piece piece : backlog == null ? new ArrayDeque<Piece>() : backlog.pieces) {
                kept.add(piece.chunk != null ? Bytes.copyOf(piece.chunk.view()) : rest(piece, piece.bytes.size()));
            }
            kept.add(tail.readBytes(tail.size()));
        }
        dropBacklog(pool);
        if (front != null) {
            sent(front.size(), pool);
        }
        pool.disown(tail.clear());
        for (Bytes bytes : kept) {
            if (!bytes.isEmpty()) {
                append(new Piece(null, bytes), bytes.size());
            }
        }
    }

    private void seal(ChunkPool pool) {
        int size = tail.size();
        if (size >= BY_REFERENCE_BYTES) {
            append(new Piece(pool.take(tail), Bytes.EMPTY), size);
        } else if (size > 0) {
            // Most likely a header. On the heap it takes only its size, and is sent together with what follows.
            append(new Piece(null, tail.readBytes(size)), size);
            pool.tidy(tail);
        }
    }

    private void append(Piece piece, int size) {
        if (backlog == null) {
            backlog = new Backlog();
        }
        backlog.pieces.add(piece);
        bytesBeforeTail += size;
    }

    private Chunk takeFrom(Backlog from, ChunkPool pool) {
        Chunk first = from.pieces.getFirst().chunk;
        if (first != null) {
            removeFirst(from);
            return first;
        }
        var staged = new Buffer();
        pool.adopt(staged);
        pool.reserve(staged, (int) Math.min(size(), STAGE_BYTES));
        while (backlog != null && staged.size() < STAGE_BYTES && from.pieces.getFirst().chunk == null) {
            Piece piece = from.pieces.getFirst();
            Bytes part = rest(piece, STAGE_BYTES - staged.size());
            staged.write(part);
            piece.offset += part.size();
            from.sharedBytes -= piece.sharedIn == null ? 0 : part.size();
            if (piece.offset == piece.bytes.size()) {
                removeFirst(from);
            }
        }
        if (backlog == null && staged.size() + tail.size() <= STAGE_BYTES) {
            bytesBeforeTail += tail.size();
            staged.write(tail);
            pool.tidy(tail);
        }
        return pool.take(staged);
    }

    private Piece removeFirst(Backlog from) {
        Piece piece = from.pieces.remove();
        if (piece.sharedIn != null) {
            piece.sharedIn.unshare(piece.bytes, piece.bytes.size());
        }
        if (from.pieces.isEmpty()) {
            backlog = null;
        }
        return piece;
    }

    private static Bytes rest(Piece piece, int most) {
        return piece.bytes.slice(piece.offset, piece.offset + Math.min(most, piece.bytes.size() - piece.offset));
    }
}
