package io.gyre.http.internal.message;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.http.HttpException;
import org.jspecify.annotations.Nullable;

/** Gathers a body's pieces, up to a limit. A body that comes in one piece is not copied. For one thread at a time. */
public final class Collector {
    private final int maxBytes;
    private Bytes first = Bytes.EMPTY;
    private @Nullable Buffer all;

    public Collector(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    public static HttpException tooLarge(int maxBytes) {
        return new HttpException(413, "the body is longer than maxBodyBytes (" + maxBytes + ")");
    }

    public void add(Bytes piece) {
        if (piece.size() > maxBytes - size()) {
            throw tooLarge(maxBytes);
        }
        if (all != null) {
            all.write(piece);
        } else if (first.isEmpty()) {
            first = piece;
        } else {
            all = new Buffer().write(first).write(piece);
            first = Bytes.EMPTY;
        }
    }

    int size() {
        return all == null ? first.size() : all.size();
    }

    public int capacity() {
        return all == null ? first.size() : all.capacity();
    }

    public int spareBytes() {
        return capacity() - size();
    }

    public Bytes bytes() {
        if (all != null) {
            first = all.readBytes(all.size());
            all = null;
        }
        return first;
    }
}
