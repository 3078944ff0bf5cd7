package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.BytesCollector;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.internal.pipeline.Layer;
import io.gyre.spi.stream.SegmentQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A stage that turns bytes into messages of type {@code I}, one at a time, and messages of type {@code O} into bytes.
 * Its methods run on the channel's loop, and may be called only there.
 */
public abstract class Codec<I, O> extends Stage<Buffer, Payload, I, O> {
    private static final int MAX_SCRATCH_BYTES = 512;

    private @Nullable Buffer input;

    private @Nullable BytesCollector collector;

    /** The bodies of the message that is being encoded, the latest first. */
    private @Nullable Body bodies;

    /** Where it encodes, if the stage below has no buffer for that. */
    private @Nullable Buffer scratch;

    private boolean broken;

    /** Whether its input is the buffer of a plain stage, which unlike a byte layer's is not charged or offered again. */
    private boolean keepsInput;

    /** A part of a message that waits by reference, and its index among the encoder's own bytes. */
    private record Body(
            Payload content, int index, @Nullable Body previous) {}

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

    @Override
    protected long spareBytes() {
        return collector == null ? 0 : collector.spareBytes();
    }

    /**
     * Whether another codec writes each message as this one does, so that a {@link ChannelGroup} can encode for it. By
     * default it does if it is of the same class. Any thread may call it.
     */
    protected boolean encodesLike(Codec<?, ?> other) {
        return getClass() == other.getClass();
    }

    /** Whether reading is paused, so that {@link #decode} is called only because the codec {@link #needsInput}. */
    protected final boolean isPaused() {
        return layer.isPlaced() && !layer.mayPassUp();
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
     * For {@link #encode}: appends {@code body}. A large one is queued by reference, so that it takes memory once however
     * many channels are sending it; it is then not part of {@code out}. What is written afterwards follows it.
     */
    protected final void endWith(Bytes body, Buffer out) {
        if (body.size() < SegmentQueue.BY_REFERENCE_BYTES) {
            out.write(body);
        } else {
            bodies = new Body(body, out.size(), bodies);
        }
    }

    /** For {@link #encode}: appends part of a file. What is written afterwards follows it. */
    protected final void endWith(FileRegion body) {
        Buffer out = scratch != null
                ? scratch
                : Objects.requireNonNull(layer.target().sink());
        bodies = new Body(body, out.size(), bodies);
    }

    @Override
    public final void onRead(Channel<Payload> channel, Buffer offered) {
        Buffer in = offered == input ? offered : adopt(offered);
        boolean paused = layer.isReadingDespitePause();
        // A decoder that returns null may still have consumed something, and then it may find more.
        for (int before = -1; layer.mayDecode() && !broken; ) {
            if (!passOne(in, paused)) {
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

    /** What is left of an earlier buffer comes first. */
    private Buffer adopt(Buffer offered) {
        input = keepsInput && input != null && !input.isEmpty() ? input.write(offered) : offered;
        keepsInput = !layer.core().pipeline().offersAgain(input);
        return input;
    }

    /** Decodes one message and passes it up. Returns whether there was one. */
    private boolean passOne(Buffer in, boolean paused) {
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
            (paused ? next() : layer.next()).onRead(this, message);
        } catch (Throwable thrown) {
            layer.raise(thrown);
        }
        layer.core().runPostedCommands();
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
            layer.raise(thrown);
        }
        super.onEof(channel);
    }

    @Override
    protected final void onWrite(Channel<Payload> channel, O message) throws Exception {
        Layer<?, Payload> target = layer.target();
        Buffer sink = target.sink();
        if (sink == null) {
            writeInParts(message, target);
            return;
        }
        encodeWhole(message, sink);
        if (bodies != null) {
            for (Payload part : takeParts(sink)) {
                target.accept(part);
            }
        }
        target.onSunk();
    }

    private void writeInParts(O message, Layer<?, Payload> target) throws Exception {
        List<Payload> parts = encodeApart(message);
        Buffer own = (Buffer) parts.getFirst();
        scratch = null;
        for (Payload part : parts) {
            target.accept(part);
        }
        scratch = own.isEmpty() && own.capacity() <= MAX_SCRATCH_BYTES ? own : null;
    }

    /** Encodes a message outside any queue. The first part is a buffer of the codec's own, which must be consumed. */
    final List<Payload> encodeApart(O message) throws Exception {
        Buffer out = scratch != null ? scratch : new Buffer();
        scratch = out;
        encodeWhole(message, out);
        if (bodies == null) {
            return List.of(out);
        }
        List<Payload> parts = takeParts(out);
        parts.addFirst(out);
        return parts;
    }

    /** Encodes a message, or leaves {@code out} as it was. */
    private void encodeWhole(O message, Buffer out) throws Exception {
        int start = out.size();
        try {
            encode(message, out);
        } catch (Throwable thrown) {
            bodies = null;
            out.truncate(start);
            throw thrown;
        }
    }

    /** The message from its first body on, which is cut from {@code out}. */
    private List<Payload> takeParts(Buffer out) {
        List<Payload> parts = new ArrayList<>(2);
        for (; bodies != null; bodies = bodies.previous) {
            if (out.size() > bodies.index) {
                byte[] following = new byte[out.size() - bodies.index];
                out.get(bodies.index, following, 0, following.length);
                out.truncate(bodies.index);
                parts.add(Bytes.copyOf(following));
            }
            parts.add(bodies.content);
        }
        return parts.reversed();
    }

    @Override
    final void onResume() {
        if (input != null && (keepsInput || input.isEmpty())) {
            onRead(this.layer.below().channel(), input);
        }
    }

    @Override
    final boolean hasPartialMessage() {
        return isInsideMessage();
    }

    final long collectedBytes() {
        return (collector == null ? 0L : collector.capacity()) + (keepsInput && input != null ? input.size() : 0);
    }

    private void breakDown(Throwable thrown) {
        broken = true;
        collector = null;
        raiseFatal(thrown);
    }
}
