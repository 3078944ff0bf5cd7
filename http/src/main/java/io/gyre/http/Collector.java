package io.gyre.http;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import org.jspecify.annotations.Nullable;

/** Gathers a body's pieces, up to a limit. A body that comes in one piece is not copied. For one thread at a time. */
final class Collector {
    private final int maxBytes;
    private Bytes first = Bytes.EMPTY;
    private @Nullable Buffer all;

    Collector(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    static HttpException tooLarge(int maxBytes) {
        return new HttpException(413, "the body is longer than maxBodyBytes (" + maxBytes + ")");
    }

    void add(Bytes piece) {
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

    int capacity() {
        return all == null ? first.size() : all.capacity();
    }

    int spareBytes() {
        return capacity() - size();
    }

    Bytes bytes() {
        if (all != null) {
            first = all.readBytes(all.size());
            all = null;
        }
        return first;
    }
}
