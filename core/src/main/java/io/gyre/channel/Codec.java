package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.BytesCollector;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import org.jspecify.annotations.Nullable;

/**
 * A stage that turns bytes into messages of type {@code I}, one at a time, and messages of type {@code O} into bytes.
 * Its methods run on the channel's loop, and may be called only there.
 */
public abstract class Codec<I, O> extends Stage<Buffer, Payload, I, O> {
    private @Nullable Buffer input;

    /** The output of the byte layer below, if that is what is below. */
    private @Nullable Buffer sink;

    private @Nullable BytesCollector collector;
    private @Nullable Payload ending;
    private boolean broken;

    /** Makes a codec. Any thread may call it. */
    protected Codec() {}

    /**
     * Consumes one message from the front of {@code in}, or returns null if more bytes are needed; what it leaves is
     * there next time. {@code in} may be empty. The message must not refer to {@code in}.
     *
     * <p>After an exception nobody knows where the next message begins, so the channel closes. Throw
     * {@link BadInputException} if that is the peer's fault.
     */
    protected abstract @Nullable I decode(Buffer in) throws Exception;

    /**
     * Appends one message to {@code out}, which may hold earlier ones: its size is the index of this message's first
     * byte. If this throws, what it appended is dropped.
     */
    protected abstract void encode(O message, Buffer out) throws Exception;

    /**
     * The input has ended, and {@link #decode} has had all it can use. Returns a last message, or null. By default, any
     * bytes left over are reported as a truncated message.
     */
    protected @Nullable I decodeLast(Buffer in) throws Exception {
        if (!in.isEmpty() || isInsideMessage()) {
            long left = in.size() + (collector == null ? 0L : collector.size());
            throw BadInputException.truncated("the input ended inside a message, with " + left + " bytes of it unread");
        }
        return null;
    }

    /**
     * Whether part of a message has been consumed, so that an EOF or an upgrade now would cut it. Override it if
     * {@link #decode} consumes a header before it has the rest.
     */
    protected boolean isInsideMessage() {
        return collector != null;
    }

    /** How many bytes of input it keeps in its own fields. They count as unread, for the limits on memory. */
    protected long keptBytes() {
        return 0;
    }

    /**
     * For {@link #decode}: consumes the next {@code count} bytes. If {@code in} has fewer, it takes those and returns
     * null; call it again with the same count. A large message is thus copied once, as it arrives.
     */
    protected final @Nullable Bytes collect(Buffer in, int count) {
        if (collector == null) {
            if (in.size() >= count) {
                return in.readBytes(count);
            }
            collector = new BytesCollector(count);
        }
        Bytes whole = collector.collect(in);
        if (whole != null) {
            collector = null;
        }
        return whole;
    }

    /**
     * For {@link #encode}, as its last write: ends the message with {@code body}. A large one is queued by reference,
     * so that it takes memory once however many channels are sending it.
     */
    protected final void endWith(Bytes body, Buffer out) {
        if (body.size() < OutputQueue.BY_REFERENCE_BYTES) {
            out.write(body);
        } else {
            ending = body;
        }
    }

    /** For {@link #encode}, as its last write: ends the message with part of a file. */
    protected final void endWith(FileRegion body) {
        ending = body;
    }

    @Override
    public final void onRead(Channel<Payload> channel, Buffer in) {
        input = in;
        // A decoder that returns null may still have consumed something, and then it may find more.
        Inbound inbound = link.inbound;
        for (int before = -1; !inbound.halted && !broken; ) {
            if (!passOne(in)) {
                int left = in.size();
                if (left == 0 || left == before) {
                    break;
                }
                before = left;
            }
        }
        if (broken) {
            in.clear();
        }
    }

    /**
     * Decodes one message and passes it up. HotSpot inlines no method of more than 325 bytes, and the assertions keep
     * this one above that. It is then compiled by itself, with the handler and the encoder inlined and its values in
     * registers; inlined into its callers it runs out of both, and a small message costs up to half as much again.
     */
    private boolean passOne(Buffer in) {
        assert link.isLoop() : link + " decodes on " + Thread.currentThread();
        assert link.chain.isInCallback() : link + " decodes outside a callback, in " + getClass();
        assert !link.outbound.isWriting() : link + " decodes inside a write, in " + getClass();
        assert !link.inbound.halted : link + " decodes while halted, in " + getClass();
        assert !link.inbound.isDiscarding() : link + " decodes after a close, in " + getClass();
        assert !removed : link + " decodes after an upgrade, in " + getClass();
        assert !link.isClosed() : link + " decodes when closed, in " + getClass();
        assert !broken : link + " decodes after a failure, in " + getClass();
        I message;
        try {
            message = decode(in);
        } catch (Throwable thrown) {
            breakDown(thrown);
            return false;
        }
        if (message == null) {
            return false;
        }
        try {
            next.onRead(this, message);
        } catch (Throwable thrown) {
            raise(thrown);
        }
        link.takePosted();
        return true;
    }

    @Override
    public final void onEof(Channel<Payload> channel) throws Exception {
        I last = null;
        try {
            last = broken ? null : decodeLast(input == null ? new Buffer() : input);
        } catch (Throwable thrown) {
            breakDown(thrown);
        }
        try {
            if (last != null) {
                next().onRead(this, last);
            }
        } catch (Throwable thrown) {
            raise(thrown);
        }
        super.onEof(channel);
    }

    @Override
    protected final void onWrite(Channel<Payload> channel, O message) throws Exception {
        accept(message);
    }

    @Override
    final void accept(O message) throws Exception {
        Layer<Buffer, Payload> layer = below;
        Buffer out = sink != null ? sink : new Buffer();
        Payload body = encodeWhole(message, out);
        Layer.commit(layer, out);
        if (body != null) {
            layer.accept(body);
        }
    }

    /** Encodes a message or leaves {@code out} as it was, and returns what was given to {@link #endWith}. */
    final @Nullable Payload encodeWhole(O message, Buffer out) throws Exception {
        int start = out.size();
        try {
            encode(message, out);
        } catch (Throwable thrown) {
            ending = null;
            out.truncate(start);
            throw thrown;
        }
        Payload body = ending;
        if (body != null) {
            ending = null;
        }
        return body;
    }

    @Override
    final void onAttach() {
        sink = below.isByteLayer() ? below.sink() : null;
    }

    @Override
    final void onResume() {
        if (input != null && input.isEmpty()) {
            onRead(below, input);
        }
    }

    @Override
    final long unreadBytes() {
        return keptBytes() + (collector == null ? 0 : collector.capacity());
    }

    @Override
    final void onDetach() {
        if (removed && isInsideMessage()) {
            link.failNow(Parking.decodedPastUpgrade(this));
        }
        collector = null;
    }

    private void breakDown(Throwable thrown) {
        broken = true;
        collector = null;
        raiseFatal(thrown);
    }
}
