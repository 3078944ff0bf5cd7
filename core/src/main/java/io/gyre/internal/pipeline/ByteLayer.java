package io.gyre.internal.pipeline;

import static io.gyre.internal.pipeline.StageAccess.STAGES;
import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ByteStage;
import io.gyre.spi.stream.SegmentQueue;
import org.jspecify.annotations.Nullable;

/**
 * A {@link ByteStage}'s buffers. Small writes gather in one. Files and large messages are encoded a piece at a time,
 * and only when the last piece has gone. It belongs to the loop.
 */
public final class ByteLayer extends StageLayer<Buffer, Payload, Buffer, Payload> {
    private static final int BATCH_BYTES = 64 * 1024;
    private static final int SMALL_BATCH_BYTES = 16 * 1024;
    private static final int MAX_GATHERED_BYTES = 256 * 1024;
    private static final int MAX_HELD_BYTES = 1 << 29;

    private final Buffer decoded = new Buffer();
    private final SegmentQueue written = new SegmentQueue();

    /** What has been taken from the front of a backlog and not yet encoded. */
    private @Nullable Buffer staged;

    /** How many bytes have been decoded, modulo 2^32. */
    private int producedBytes;

    private long encodedBytes;
    private int lastBatchBytes;
    private boolean handshaking;

    /** Whether the encoder has had all that there is, and has left some. */
    private boolean encoderWaits;

    private boolean lost;

    public ByteLayer(ByteStage stage) {
        super(stage);
    }

    public Buffer decoded() {
        return decoded;
    }

    public void noteDecoded(int bytes) {
        producedBytes += bytes;
    }

    public boolean isHandshaking() {
        return handshaking;
    }

    public void setHandshaking(boolean on) {
        handshaking = on;
        core().reconsiderReading();
    }

    /** A handshake with nothing to send for does not hold a close up. */
    public boolean needsInput() {
        return handshaking ? heldBytes() > 0 || !core().isClosing() : encoderWaits;
    }

    /** Input is about to be passed up. Its replies are likely as long as the last ones, so make room for them at once. */
    public void expectReplies() {
        BUFFERS.reserve(written.tail(), lastBatchBytes);
    }

    public void trim() {
        BUFFERS.trim(core().pipeline().isDiscarding() && !mayPassUp() ? decoded.clear() : decoded);
        if (written.tail().isEmpty()) {
            BUFFERS.trim(written.tail());
        }
    }

    /** Whatever the encoder leaves from now on is dropped. */
    public void loseOutput() {
        lost = true;
        core().writer().noteLoss();
    }

    public void add(Payload message) throws Exception {
        written.add(message);
        onSunk();
    }

    @Override
    public Buffer sink() {
        return written.tail();
    }

    @Override
    public void onSunk() throws Exception {
        if (written.tail().size() >= BATCH_BYTES) {
            encode(false);
        } else {
            hold((int) Math.min(waitingBytes(), MAX_HELD_BYTES));
        }
    }

    /** Encodes what can be encoded now. If {@code always}, the encoder is called even if there is nothing for it. */
    public void encode(boolean always) throws Exception {
        boolean backlog = staged != null || written.hasBacklog();
        try {
            if (backlog && !always) {
                encodeBacklog();
                written.sealIfLarge();
            } else if (backlog) {
                encode(new Buffer());
            } else if (always || !written.tail().isEmpty()) {
                lastBatchBytes = Math.min(written.tail().size(), BATCH_BYTES);
                encode(written.tail());
                noteEncoderWaits(!written.tail().isEmpty());
            }
        } catch (Throwable thrown) {
            // Messages that had been accepted went into the batch, and nobody knows how much of it came out.
            core().writer().breakOff(thrown);
            throw thrown;
        }
        BUFFERS.trim(written.tail());
        hold((int) Math.min(waitingBytes(), MAX_HELD_BYTES));
    }

    private void encodeBacklog() throws Exception {
        if (core().writer().isBlocked() || queuedBelow() >= BATCH_BYTES || !written.isReady()) {
            noteEncoderWaits(encoderWaits && written.size() == 0);
            return;
        }
        Buffer piece = staged != null ? staged : new Buffer();
        staged = piece;
        BUFFERS.bind(piece, core().pool());
        try {
            int before;
            do {
                int batch = core().budget().isTight() ? SMALL_BATCH_BYTES : BATCH_BYTES;
                // A short rest, such as a head leaves of a round body, is not worth a send of its own.
                int goal = Math.min(
                        piece.size() + (written.size() < batch * 5L / 4 ? batch * 5 / 4 : batch), MAX_GATHERED_BYTES);
                while (piece.size() < goal && written.size() > 0 && written.isReady()) {
                    written.moveTo(piece, goal - piece.size());
                }
                before = piece.size();
                encode(piece);
            } while (piece.size() == before && written.size() > 0 && before < MAX_GATHERED_BYTES);
            noteEncoderWaits(before > 0 && piece.size() == before);
        } finally {
            BUFFERS.bind(piece, null);
        }
        staged = piece.isEmpty() ? null : piece;
    }

    private void encode(Buffer in) throws Exception {
        Layer<?, Payload> target = target();
        Buffer sink = target.sink();
        Buffer out = sink != null ? sink : new Buffer();
        int before = in.size();
        STAGES.encode((ByteStage) channel(), in, out);
        encodedBytes += before - in.size();
        if (sink != null) {
            target.onSunk();
        } else {
            target.accept(out);
        }
        if (lost) {
            in.clear();
            written.clear();
            staged = null;
        }
    }

    private void noteEncoderWaits(boolean waits) {
        if (waits != encoderWaits) {
            encoderWaits = waits;
            core().reconsiderReading();
        }
    }

    private long queuedBelow() {
        long bytes = core().writer().queuedAtBottom();
        for (var layer = lower(); layer != null; layer = layer.lower()) {
            // An encoder that takes only whole blocks must be given more.
            boolean starved =
                    layer instanceof ByteLayer lower && lower.encoderWaits && lower.heldBytes() < MAX_GATHERED_BYTES;
            bytes += starved ? 0 : layer.heldBytes();
        }
        return bytes;
    }

    /** Whether another flush could encode more of its backlog. */
    boolean canEncodeMore() {
        return (staged != null || written.hasBacklog()) && !encoderWaits && queuedBelow() < BATCH_BYTES;
    }

    int consumedBytes() {
        return producedBytes - decoded.size();
    }

    @Override
    long passedBytes() {
        return encodedBytes;
    }

    @Override
    long waitingBytes() {
        return written.size() + (staged == null ? 0 : staged.size());
    }

    @Override
    SegmentQueue queue() {
        return written;
    }

    @Override
    long keptBytes() {
        return super.keptBytes() + decoded.capacity() + (staged == null ? 0 : staged.capacity());
    }

    @Override
    boolean hasUndelivered() {
        return !decoded.isEmpty() || super.hasUndelivered();
    }

    /** A shutdown of output that cut the handshake short would leave nothing to read, so it waits for that too. */
    @Override
    boolean isUnfinished() {
        return handshaking
                ? STAGES.needsInput(channel())
                : (staged != null || written.hasBacklog()) && !(encoderWaits && written.size() == 0);
    }

    @Override
    void attach() {
        super.attach();
        BUFFERS.bind(decoded, core().pool());
        BUFFERS.bind(written.tail(), core().pool());
    }

    @Override
    void detach() {
        super.detach();
        if (core().isClosed()) {
            decoded.clear();
            written.clear();
            staged = null;
        }
        BUFFERS.bind(decoded, null);
        written.release();
    }
}
