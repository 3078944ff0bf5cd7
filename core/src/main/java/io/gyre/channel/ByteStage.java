package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import org.jspecify.annotations.Nullable;

/**
 * A stage from bytes to bytes, such as compression or encryption. It stays in place when the channel is upgraded or
 * admitted. What is written is gathered and encoded once a turn, so that small messages share the cost. Its methods run
 * on the channel's loop.
 */
public abstract class ByteStage extends Stage<Buffer, Payload, Buffer, Payload> {
    private static final int BATCH_BYTES = 64 * 1024;
    private static final int AHEAD_BYTES = 256 * 1024;
    private static final int BACKLOG_BYTES_PER_FLUSH = 512 * 1024;
    private static final int MAX_HELD_BYTES = 1 << 29;

    private final Buffer decoded = new Buffer();
    private final OutputQueue written = new OutputQueue();

    /** What has been taken from the front of a backlog and not yet encoded. */
    private @Nullable Buffer staged;

    /** Whether it stopped with more to encode, as opposed to having nothing or being able to use none of it. */
    private boolean unfinished;

    private @Nullable Buffer input;
    private boolean broken;

    /** How many written bytes have been encoded. */
    private long encodedBytes;

    /** How many bytes have been passed up, modulo 2^32. */
    private int producedBytes;

    /** Makes a stage. Any thread may call it. */
    protected ByteStage() {}

    /**
     * Consumes bytes from the peer and appends what they stand for. It is called again for as long as it consumes or
     * appends any, so it can keep each step small. If it throws, the channel closes.
     */
    protected abstract void decode(Buffer in, Buffer out) throws Exception;

    /**
     * Consumes written bytes and appends what to send. Any that it leaves are offered again at the next flush, and once
     * more after {@link #onOutputEnd}. It must not wait for more than 256 KiB to gather.
     */
    protected abstract void encode(Buffer in, Buffer out) throws Exception;

    /** The input has ended. By default, any bytes left in {@code in} are reported as truncation. */
    protected void decodeLast(Buffer in) throws Exception {
        if (!in.isEmpty()) {
            throw BadInputException.truncated("the input ended with " + in.size() + " bytes that cannot be decoded");
        }
    }

    @Override
    public final void onRead(Channel<Payload> channel, Buffer in) {
        input = in;
        try {
            // What was decoded before a pause goes first, and may pause again.
            passUp();
            while (!link.inbound.halted && !broken && decodeSome(in) && !link.inbound.isOverLimit(decoded.size())) {
                passUp();
            }
        } finally {
            link.reactor.pool.tidy(decoded);
        }
        if (broken) {
            in.clear();
        }
    }

    @Override
    public final void onEof(Channel<Payload> channel) throws Exception {
        try {
            if (!broken) {
                decodeLast(input == null ? new Buffer() : input);
            }
        } catch (Throwable thrown) {
            broken = true;
            raiseFatal(thrown);
        }
        super.onEof(channel);
    }

    @Override
    protected final void onWrite(Channel<Payload> channel, Payload message) throws Exception {
        written.add(message);
        onSunk(written.tail.size());
    }

    @Override
    protected final void onFlush(Channel<Payload> channel) throws Exception {
        try {
            if (staged != null || written.hasBacklog()) {
                encodeBacklog();
            } else if (!written.tail.isEmpty()) {
                encodeSome(written.tail);
            }
        } catch (Throwable thrown) {
            // Messages that had been accepted went into the batch, and nobody knows how much of it came out.
            link.outbound.breakOff(thrown);
            throw thrown;
        }
        link.reactor.pool.tidy(written.tail);
        holdWritten();
    }

    /** Files and large messages are encoded a piece at a time, and only as fast as the peer takes the result. */
    private void encodeBacklog() throws Exception {
        Buffer piece = staged != null ? staged : new Buffer();
        int taken = 0;
        link.reactor.pool.adopt(piece);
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
            link.reactor.pool.disown(piece);
        }
        staged = piece.isEmpty() && !unfinished ? null : piece;
        if (taken > 0) {
            // What is encoded ahead stands for the file or message that it came from, which limits excuse.
            OutputQueue queue = link.outbound.queue;
            queue.noteMessage(queuedBelow(), queuedBelow() - queue.size());
        }
    }

    private void encodeSome(Buffer in) throws Exception {
        Buffer out = below.sink();
        int before = in.size();
        encode(in, out);
        encodedBytes += before - in.size();
        Layer.commit(below, out);
    }

    private long queuedBelow() {
        long bytes = link.outbound.queue.size();
        for (Layer<?, ?> layer = below; layer instanceof Stage<?, ?, ?, ?> stage; layer = stage.below) {
            bytes += stage.heldBytes;
        }
        return bytes;
    }

    private void holdWritten() {
        holdOutput((int) Math.min(written.size() + stagedBytes(), MAX_HELD_BYTES));
    }

    private int stagedBytes() {
        return staged == null ? 0 : staged.size();
    }

    @Override
    final long outputMark() {
        return encodedBytes + stagedBytes() + written.size();
    }

    @Override
    final boolean hasPassed(long mark) {
        return heldBytes == 0 || encodedBytes >= mark;
    }

    @Override
    final long heldMemoryBytes() {
        return written.size() - written.fileBytes() + stagedBytes();
    }

    @Override
    final long excusedBytes() {
        return written.largestMessageBytes() + stagedBytes();
    }

    @Override
    final boolean noteMessage(long bytes) {
        boolean waitsHere = staged != null || written.hasBacklog();
        if (waitsHere) {
            // Only what leaves from the backlog is counted off a message.
            written.seal();
            written.noteMessage(bytes, 0);
        }
        return waitsHere;
    }

    @Override
    final boolean isUnfinished() {
        return unfinished;
    }

    @Override
    final boolean canGoOn() {
        return unfinished && queuedBelow() < AHEAD_BYTES;
    }

    @Override
    final boolean isByteLayer() {
        return true;
    }

    @Override
    final Buffer sink() {
        return written.tail;
    }

    @Override
    final void onSunk(int size) throws Exception {
        if (size >= BATCH_BYTES) {
            onFlush(below);
            if (staged != null) {
                written.sealIfLarge();
                link.reactor.pool.tidy(written.tail);
            }
        } else {
            holdWritten();
        }
    }

    @Override
    final void onResume() {
        if (input != null && input.isEmpty()) {
            onRead(below, input);
        }
    }

    @Override
    final long unreadBytes() {
        return decoded.size();
    }

    @Override
    final boolean hasUndelivered() {
        return !decoded.isEmpty() || super.hasUndelivered();
    }

    @Override
    final void onAttach() {
        link.reactor.pool.adopt(decoded);
        link.reactor.pool.adopt(written.tail);
    }

    @Override
    final void onDetach() {
        if (link.isClosed()) {
            decoded.clear();
            written.dropBacklog();
            written.tail.clear();
            staged = null;
        }
        link.reactor.pool.disown(decoded);
        written.release();
        link.reactor.pool.disown(written.tail);
    }

    @Override
    final int consumedBytes() {
        return producedBytes - decoded.size();
    }

    private void passUp() {
        try {
            if (!decoded.isEmpty() && !link.inbound.halted) {
                next.onRead(this, decoded);
            }
        } catch (Throwable thrown) {
            raise(thrown);
        }
    }

    private boolean decodeSome(Buffer in) {
        int unread = in.size();
        int before = decoded.size();
        try {
            decode(in, decoded);
        } catch (Throwable thrown) {
            broken = true;
            raiseFatal(thrown);
            return false;
        }
        producedBytes += decoded.size() - before;
        return in.size() != unread || decoded.size() != before;
    }
}
