package io.gyre.channel;

import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.reactor.MemoryBudget;
import io.gyre.transport.OpenFile;
import org.jspecify.annotations.Nullable;

/**
 * A part of an {@link OutputQueue} that waits by reference, and how much of it has been sent. It belongs to the loop.
 */
sealed interface Piece {
    long left();

    /** Drops bytes from the front. */
    void advance(long count);

    /** Gives up what it holds on this loop. It can still be sent from another. */
    void release();

    /** Bytes, which other channels may be sending too. */
    final class InMemory implements Piece {
        final Bytes bytes;
        int offset;
        MemoryBudget.@Nullable Account sharedIn;

        InMemory(Bytes bytes) {
            this.bytes = bytes;
        }

        @Override
        public long left() {
            return (long) bytes.size() - offset;
        }

        @Override
        public void advance(long count) {
            offset += (int) count;
        }

        @Override
        public void release() {
            if (sharedIn != null) {
                sharedIn.unshare(bytes, bytes.size());
                sharedIn = null;
            }
        }
    }

    /** A region, whose file is open only while it is at the front. */
    final class InFile implements Piece {
        private final FileRegion region;
        private long offset;
        private @Nullable OpenFile file;

        InFile(FileRegion region) {
            this.region = region;
        }

        OpenFile file() {
            if (file == null) {
                file = new OpenFile(region);
            }
            return file;
        }

        long position() {
            return region.position() + offset;
        }

        @Override
        public long left() {
            return region.size() - offset;
        }

        @Override
        public void advance(long count) {
            offset += count;
        }

        @Override
        public void release() {
            if (file != null) {
                file.close();
                file = null;
            }
        }
    }
}
