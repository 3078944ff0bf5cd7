package io.gyre.channel;

import io.gyre.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/**
 * What has been written to a {@link ByteStage} and not yet encoded. Small messages gather in one buffer. Files and
 * large messages are encoded a piece at a time, and only as fast as the peer takes the result. It belongs to the loop.
 */
final class Spool {
    static final int BATCH_BYTES = 64 * 1024;

    private static final int AHEAD_BYTES = 256 * 1024;
    private static final int BACKLOG_BYTES_PER_FLUSH = 512 * 1024;

    final OutputQueue written = new OutputQueue();

    private final ByteStage stage;

    /** What has been taken from the front of a backlog and not yet encoded. */
    private @Nullable Buffer staged;

    /** Whether it stopped with more to encode, as opposed to having nothing or being able to use none of it. */
    private boolean unfinished;

    private boolean lost;
    private long encodedBytes;
    private int lastBatchBytes;

    Spool(ByteStage stage) {
        this.stage = stage;
    }

    long size() {
        return written.size() + stagedBytes();
    }

    long encodedBytes() {
        return encodedBytes;
    }

    long memoryBytes() {
        return size() - written.fileBytes();
    }

    long largestMessageBytes() {
        return written.largestMessageBytes() + stagedBytes();
    }

    boolean isUnfinished() {
        return unfinished;
    }

    boolean canGoOn() {
        return unfinished && queuedBelow() < AHEAD_BYTES;
    }

    /** Returns whether the message that was just written waits here. */
    boolean noteMessage(long bytes) {
        if (hasBacklog()) {
            // Only what leaves from the backlog is counted off a message.
            written.seal();
            written.noteMessage(bytes, 0);
        }
        return hasBacklog();
    }

    /** Encodes what can be encoded now. If {@code always}, the encoder is called even if there is nothing for it. */
    void encode(boolean always) throws Exception {
        if (hasBacklog() && !always) {
            encodeBacklog();
            written.sealIfLarge();
        } else if (always || !written.tail.isEmpty()) {
            lastBatchBytes = Math.min(written.tail.size(), BATCH_BYTES);
            encodeSome(hasBacklog() ? new Buffer() : written.tail);
        }
        stage.link.reactor.pool.tidy(written.tail);
    }

    /**
     * Input is about to be passed up. Its replies are likely as long as the last ones, so make room for them at once.
     */
    void expectReplies() {
        stage.link.reactor.pool.reserve(written.tail, lastBatchBytes);
    }

    /** If there were no replies, their room is given back. */
    void afterReplies() {
        stage.link.reactor.pool.unreserve(written.tail);
    }

    /** Whatever the encoder leaves from now on is dropped. */
    void lose() {
        lost = true;
    }

    void drop() {
        written.dropBacklog();
        written.tail.clear();
        staged = null;
        unfinished = false;
    }

    private boolean hasBacklog() {
        return staged != null || written.hasBacklog();
    }

    private void encodeBacklog() throws Exception {
        Buffer piece = staged != null ? staged : new Buffer();
        int taken = 0;
        stage.link.reactor.pool.adopt(piece);
        try {
            unfinished = true;
            while (unfinished && taken < BACKLOG_BYTES_PER_FLUSH && queuedBelow() < AHEAD_BYTES) {
                int goal = Math.min(piece.size() + BATCH_BYTES, AHEAD_BYTES);
                while (piece.size() < goal && written.size() > 0) {
                    written.moveTo(piece, goal - piece.size());
                }
                int before = piece.size();
                encodeSome(piece);
                taken += before - piece.size();
                boolean mayGrow = written.size() > 0 && piece.size() < AHEAD_BYTES;
                unfinished = mayGrow || (piece.size() < before && !piece.isEmpty());
            }
        } finally {
            stage.link.reactor.pool.disown(piece);
        }
        staged = piece.isEmpty() && !unfinished ? null : piece;
        if (taken > 0) {
            // What is encoded ahead stands for the file or message that it came from, which limits excuse.
            OutputQueue queue = stage.link.outbound.queue;
            queue.noteMessage(queuedBelow(), queuedBelow() - queue.size());
        }
    }

    private void encodeSome(Buffer in) throws Exception {
        Buffer out = stage.below.sink();
        int before = in.size();
        stage.encode(in, out);
        encodedBytes += before - in.size();
        Layer.commit(stage.below, out);
        if (lost) {
            in.clear();
            drop();
        }
    }

    private long queuedBelow() {
        long bytes = stage.link.outbound.queue.size();
        for (Layer<?, ?> layer = stage.below; layer instanceof Stage<?, ?, ?, ?> lower; layer = lower.below) {
            bytes += lower.heldBytes;
        }
        return bytes;
    }

    private int stagedBytes() {
        return staged == null ? 0 : staged.size();
    }
}
