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
    private static final int MAX_HELD_BYTES = 1 << 29;

    private final Buffer decoded = new Buffer();

    @SuppressWarnings("this-escape") // the spool only keeps it
    private final Spool spool = new Spool(this);

    private @Nullable Buffer input;
    private boolean broken;
    private boolean handshaking;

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

    /**
     * The stage has been opened. If this returns true, the layers above are opened only by {@link #endHandshake}, and
     * hear nothing but {@code onClose} if that never comes. Give the handshake a deadline with {@link #setAlarm}.
     */
    protected boolean beginHandshake() throws Exception {
        return false;
    }

    /** For {@link #decode}: opens the layers above. */
    protected final void endHandshake() {
        handshaking = false;
        if (link.isClosing()) {
            link.inbound.discard();
        }
        try {
            next.onOpen(this);
        } catch (Throwable thrown) {
            raise(thrown);
        }
    }

    /** Has {@link #encode} called now, even with nothing to encode, so that the stage can send bytes of its own. */
    protected final void flush() {
        link.checkLoop();
        if (link.outbound.isWriting()) {
            throw new IllegalStateException("flush cannot be called while output is being encoded");
        }
        link.outbound.writeOwn(_ -> encodeWritten(true));
    }

    /** For {@link #encode}: nothing more can be sent. What is left is dropped, and the close reason will say so. */
    protected final void loseOutput() {
        spool.lose();
        link.outbound.noteLoss();
    }

    @Override
    public void onOpen(Channel<Payload> channel) throws Exception {
        handshaking = true;
        try {
            handshaking = beginHandshake();
        } catch (Throwable thrown) {
            breakDown(thrown);
        }
        if (!handshaking) {
            super.onOpen(channel);
        }
    }

    @Override
    public void onWritable(Channel<Payload> channel) throws Exception {
        if (!handshaking) {
            super.onWritable(channel);
        }
    }

    @Override
    public void onEvent(Channel<Payload> channel, Event event) throws Exception {
        if (!handshaking) {
            super.onEvent(channel, event);
        }
    }

    @Override
    public void onDrain(Channel<Payload> channel) throws Exception {
        if (handshaking) {
            close();
        } else {
            super.onDrain(channel);
        }
    }

    @Override
    public void onError(Channel<Payload> channel, Exception cause) throws Exception {
        if (handshaking) {
            throw cause;
        }
        super.onError(channel, cause);
    }

    @Override
    public final void onRead(Channel<Payload> channel, Buffer in) {
        input = in;
        spool.expectReplies();
        try {
            // What was decoded before a pause goes first, and may pause again.
            passUp();
            while (!link.inbound.halted && !broken && decodeSome(in) && !link.inbound.isOverLimit(decoded.size())) {
                passUp();
            }
        } finally {
            link.reactor.pool.tidy(decoded);
            spool.afterReplies();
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
            breakDown(thrown);
        }
        if (isHandshaking()) {
            breakDown(BadInputException.handshakeFailed("the peer closed the connection during the handshake", null));
        } else if (!broken) {
            super.onEof(channel);
        }
    }

    @Override
    protected final void onWrite(Channel<Payload> channel, Payload message) throws Exception {
        spool.written.add(message);
        onSunk(spool.written.tail.size());
    }

    @Override
    protected final void onFlush(Channel<Payload> channel) throws Exception {
        encodeWritten(false);
    }

    final boolean isHandshaking() {
        return handshaking && !broken;
    }

    @Override
    final long outputMark() {
        return spool.encodedBytes() + spool.size();
    }

    @Override
    final boolean hasPassed(long mark) {
        return heldBytes == 0 || spool.encodedBytes() >= mark;
    }

    @Override
    final long heldMemoryBytes() {
        return spool.memoryBytes();
    }

    @Override
    final long excusedBytes() {
        return spool.largestMessageBytes();
    }

    @Override
    final boolean noteMessage(long bytes) {
        return spool.noteMessage(bytes);
    }

    @Override
    final boolean isUnfinished() {
        return spool.isUnfinished() || (isHandshaking() && heldBytes > 0);
    }

    @Override
    final boolean canGoOn() {
        return spool.canGoOn();
    }

    @Override
    final boolean isByteLayer() {
        return true;
    }

    @Override
    final Buffer sink() {
        return spool.written.tail;
    }

    @Override
    final void onSunk(int size) throws Exception {
        if (size >= Spool.BATCH_BYTES) {
            encodeWritten(false);
        } else {
            hold(spool.size());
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
        link.reactor.pool.adopt(spool.written.tail);
    }

    @Override
    final void onDetach() {
        if (link.isClosed()) {
            decoded.clear();
            spool.drop();
        }
        link.reactor.pool.disown(decoded);
        spool.written.release();
        link.reactor.pool.disown(spool.written.tail);
    }

    @Override
    final int consumedBytes() {
        return producedBytes - decoded.size();
    }

    private void encodeWritten(boolean always) throws Exception {
        try {
            spool.encode(always);
        } catch (Throwable thrown) {
            // Messages that had been accepted went into the batch, and nobody knows how much of it came out.
            link.outbound.breakOff(thrown);
            throw thrown;
        }
        // A shutdown of output that cut the handshake short would leave nothing to read, so it counts as held too.
        boolean endWaits = isHandshaking() && !link.outbound.isOpen() && !link.isClosing();
        hold(spool.size() + (endWaits ? 1 : 0));
    }

    private void hold(long bytes) {
        holdOutput((int) Math.min(bytes, MAX_HELD_BYTES));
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
            breakDown(thrown);
            return false;
        }
        producedBytes += decoded.size() - before;
        return in.size() != unread || decoded.size() != before;
    }

    private void breakDown(Throwable thrown) {
        broken = true;
        if (handshaking) {
            link.failNow(thrown);
            link.inbound.discard();
        } else {
            raiseFatal(thrown);
        }
    }
}
