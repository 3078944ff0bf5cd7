package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.internal.pipeline.ByteLayer;
import org.jspecify.annotations.Nullable;

/**
 * A stage from bytes to bytes, such as compression or encryption. It stays in place when the channel is upgraded or
 * admitted. What is written is gathered and encoded once a turn, so that small messages share the cost. Its methods run
 * on the channel's loop.
 */
public abstract class ByteStage extends Stage<Buffer, Payload, Buffer, Payload> {
    private @Nullable Buffer input;
    private boolean broken;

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
     * hear nothing but {@code onClose} if that never comes. Give the handshake a deadline with {@link #setDeadline}.
     */
    protected boolean beginHandshake() throws Exception {
        return false;
    }

    /** For {@link #decode}: opens the layers above. */
    protected final void endHandshake() {
        bytes().setHandshaking(false);
        try {
            layer.next().onOpen(this);
        } catch (Throwable thrown) {
            layer.raise(thrown);
        }
    }

    /** By default it must while its handshake lasts, and while {@link #encode} leaves bytes. */
    @Override
    protected boolean needsInput() {
        return !broken && bytes().needsInput();
    }

    /** Has {@link #encode} called now, even with nothing to encode, so that the stage can send bytes of its own. */
    protected final void flush() {
        layer.core().checkLoop();
        layer.core().writer().flushOwn(bytes());
    }

    /** For {@link #encode}: nothing more can be sent. What is left is dropped, and the close reason will say so. */
    protected final void loseOutput() {
        bytes().loseOutput();
    }

    @Override
    public void onOpen(Channel<Payload> channel) throws Exception {
        bytes().setHandshaking(true);
        try {
            bytes().setHandshaking(beginHandshake());
        } catch (Throwable thrown) {
            breakDown(thrown);
        }
        if (!bytes().isHandshaking()) {
            super.onOpen(channel);
        }
    }

    @Override
    public void onWritable(Channel<Payload> channel) throws Exception {
        if (!bytes().isHandshaking()) {
            super.onWritable(channel);
        }
    }

    @Override
    public void onEvent(Channel<Payload> channel, Event event) throws Exception {
        if (!bytes().isHandshaking()) {
            super.onEvent(channel, event);
        }
    }

    @Override
    public void onDrain(Channel<Payload> channel) throws Exception {
        if (bytes().isHandshaking()) {
            close();
        } else {
            super.onDrain(channel);
        }
    }

    @Override
    public void onError(Channel<Payload> channel, Exception cause) throws Exception {
        if (bytes().isHandshaking()) {
            throw cause;
        }
        super.onError(channel, cause);
    }

    @Override
    public final void onRead(Channel<Payload> channel, Buffer in) {
        input = in;
        bytes().expectReplies();
        try {
            // What was decoded before a pause goes first, and may pause again.
            passUp();
            while (layer.mayDecode() && !broken && decodeSome(in)) {
                passUp();
            }
        } finally {
            bytes().trim();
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
        if (bytes().isHandshaking() && !broken) {
            breakDown(BadInputException.handshakeFailed("the peer closed the connection during the handshake", null));
        } else if (!broken) {
            super.onEof(channel);
        }
    }

    @Override
    protected final void onWrite(Channel<Payload> channel, Payload message) throws Exception {
        bytes().add(message);
    }

    @Override
    protected final void onFlush(Channel<Payload> channel) throws Exception {
        bytes().encode(false);
    }

    @Override
    final void onResume() {
        if (input != null && input.isEmpty()) {
            onRead(layer.below().channel(), input);
        }
    }

    private ByteLayer bytes() {
        return (ByteLayer) layer;
    }

    private void passUp() {
        Buffer decoded = bytes().decoded();
        try {
            // A handshake may never end although data follows it, if the connection is lost before this side's last
            // word.
            if (!decoded.isEmpty() && layer.mayPassUp() && !bytes().isHandshaking()) {
                layer.next().onRead(this, decoded);
            } else if (layer.isReadingDespitePause() && layer.core().pipeline().isDiscarding()) {
                decoded.clear();
            }
        } catch (Throwable thrown) {
            layer.raise(thrown);
        }
    }

    /** Returns whether to pass that up, and go on. */
    private boolean decodeSome(Buffer in) {
        Buffer decoded = bytes().decoded();
        int unread = in.size();
        int before = decoded.size();
        try {
            decode(in, decoded);
        } catch (Throwable thrown) {
            breakDown(thrown);
            return false;
        }
        int consumed = unread - in.size();
        int produced = decoded.size() - before;
        bytes().noteDecoded(produced);
        return (consumed != 0 || produced != 0) && layer.core().mayDecodeMore(decoded.size(), produced > consumed);
    }

    private void breakDown(Throwable thrown) {
        broken = true;
        if (bytes().isHandshaking()) {
            layer.core().failNow(thrown);
        } else if (!layer.core().pipeline().isDiscarding()) {
            raiseFatal(thrown);
        }
    }
}
