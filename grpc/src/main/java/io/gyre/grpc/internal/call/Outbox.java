package io.gyre.grpc.internal.call;

import io.grpc.Compressor;
import io.grpc.Drainable;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.spi.memory.BufferAccess;
import io.gyre.spi.memory.MemoryBudget;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * A call's framed messages, until its loop takes them. Small ones gather in a buffer. Whatever is sealed is charged at
 * once, since the loop may be slow to look. Its call's lock guards it.
 */
final class Outbox {
    static final int SEALED_BYTES = 32 * 1024;

    private final MemoryBudget budget;
    private @Nullable ArrayDeque<Bytes> sealed;
    private @Nullable Buffer tail;
    private int lastTailBytes;

    Outbox(MemoryBudget budget) {
        this.budget = budget;
    }

    /** Appends a message with its prefix, and returns its length before it was compressed. */
    static int frame(InputStream message, @Nullable Compressor compressor, Buffer out) throws IOException {
        int start = out.size();
        OutputStream body =
                out.writeByte(compressor == null ? 0 : 1).writeInt(0).outputStream();
        try (OutputStream sink = compressor == null ? body : compressor.compress(body)) {
            long size = message instanceof Drainable drainable ? drainable.drainTo(sink) : message.transferTo(sink);
            return Math.toIntExact(size);
        } catch (IOException | RuntimeException e) {
            out.truncate(start);
            throw e;
        } finally {
            if (out.size() > start) {
                out.setInt(start + 1, out.size() - start - Inbox.PREFIX_BYTES);
            }
        }
    }

    boolean isEmpty() {
        return tail == null && (sealed == null || sealed.isEmpty());
    }

    /** Where to frame a small message of about that size. */
    Buffer tail(int bytes) {
        if (tail != null && tail.size() >= SEALED_BYTES) {
            sealTail();
        }
        if (tail == null) {
            tail = new Buffer();
            BufferAccess.BUFFERS.reserve(tail, Math.max(lastTailBytes, bytes + Inbox.PREFIX_BYTES));
        }
        return tail;
    }

    /** Adds a message that was framed elsewhere. */
    void add(Bytes framed) {
        sealTail();
        seal(framed);
    }

    @Nullable
    Bytes poll() {
        Bytes first = sealed == null ? null : sealed.poll();
        if (first == null) {
            return takeTail();
        }
        budget.unshare(first, first.size());
        return first;
    }

    private void sealTail() {
        Bytes bytes = takeTail();
        if (bytes != null) {
            seal(bytes);
        }
    }

    private @Nullable Bytes takeTail() {
        Buffer taken = tail;
        tail = null;
        if (taken == null) {
            return null;
        }
        lastTailBytes = taken.size();
        return BufferAccess.BUFFERS.surrender(taken);
    }

    private void seal(Bytes bytes) {
        sealed = sealed != null ? sealed : new ArrayDeque<>();
        sealed.add(bytes);
        budget.share(bytes, bytes.size());
    }
}
