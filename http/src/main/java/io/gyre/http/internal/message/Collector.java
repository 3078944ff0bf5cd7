package io.gyre.http.internal.message;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.HttpException;
import io.gyre.spi.memory.BufferAccess;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a body's pieces, up to a limit. It grows by what it is given and never by doubling, which many bodies would do at
 * once, past any grant of memory. A body that comes in one piece is not copied. For one thread at a time.
 */
public final class Collector {
    /** Smaller pieces are joined to about this size. */
    private static final int CHUNK_BYTES = 8 * 1024;

    private final int maxBytes;
    private Bytes first = Bytes.EMPTY;
    private @Nullable List<Bytes> chunks;
    private @Nullable Buffer tail;
    private int size;

    public Collector(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    public static HttpException tooLarge(int maxBytes) {
        return new HttpException(413, "the body is longer than maxBodyBytes (" + maxBytes + ")");
    }

    public void add(Bytes piece) {
        if (piece.size() > maxBytes - size) {
            throw tooLarge(maxBytes);
        }
        if (size == 0) {
            first = piece;
        } else if (piece.size() < CHUNK_BYTES) {
            tail = (tail != null ? tail : new Buffer()).write(piece);
            sealFrom(CHUNK_BYTES);
        } else {
            sealFrom(1);
            chunks().add(piece);
        }
        size += piece.size();
    }

    public int capacity() {
        return size + spareBytes();
    }

    public int spareBytes() {
        return tail == null ? 0 : tail.capacity() - tail.size();
    }

    public Bytes bytes() {
        if (first.size() < size) {
            sealFrom(1);
            var all = new Buffer();
            BufferAccess.BUFFERS.reserve(all, size);
            all.write(first);
            chunks().forEach(all::write);
            chunks = null;
            first = BufferAccess.BUFFERS.surrender(all);
        }
        return first;
    }

    private void sealFrom(int leastBytes) {
        if (tail != null && tail.size() >= leastBytes) {
            chunks().add(tail.readBytes(tail.size()));
            tail = null;
        }
    }

    private List<Bytes> chunks() {
        chunks = chunks != null ? chunks : new ArrayList<>();
        return chunks;
    }
}
