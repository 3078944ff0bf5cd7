package io.gyre.spi.transport;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The native memory that one loop's sends are copied into. A large value stays there until another takes its place, so
 * a broadcast or a constant body is copied once for many sends, even if each has a head of its own.
 */
@SuppressWarnings("ByteBufferBackingArray") // values are wrapped arrays
public final class SendMemory {
    /** Values begin here, and shorter sends leave them alone. */
    private static final int HEAD_BYTES = 8 * 1024;

    /** How much memory it needs. */
    public static final int BYTES = HEAD_BYTES + Stream.MAX_SEND_BYTES;

    private final ByteBuffer memory;
    private @Nullable Kept kept;

    private static final class Kept extends WeakReference<byte[]> {
        final int from;
        final int to;

        Kept(ByteBuffer value) {
            super(value.array());
            from = value.position();
            to = value.limit();
        }
    }

    public SendMemory(ByteBuffer memory) {
        this.memory = memory;
    }

    /** Makes the memory hold the first bytes of a source, and returns where they begin. */
    public int fill(Stream.Source source, int length) {
        ByteBuffer value = source.lastValue(length);
        if (value == null || length - value.remaining() > HEAD_BYTES) {
            source.copyTo(take(length), 0, length);
            return 0;
        }
        int head = length - value.remaining();
        if (copyOf(value) != null) {
            source.copyTo(memory, HEAD_BYTES - head, head);
        } else {
            kept = null;
            source.copyTo(memory, HEAD_BYTES - head, length);
            kept = new Kept(value);
        }
        return HEAD_BYTES - head;
    }

    /** As {@link #fill}, and returns a view of them. */
    public ByteBuffer slice(Stream.Source source, int length) {
        return memory.slice(fill(source, length), length);
    }

    /** The memory, of which the caller will overwrite so many of the first bytes. */
    public ByteBuffer take(int length) {
        kept = length > HEAD_BYTES ? null : kept;
        return memory;
    }

    /** An object that stands for this memory's copy of a value, or null if it has none. */
    public @Nullable Object copyOf(ByteBuffer value) {
        return kept != null && kept.refersTo(value.array()) && kept.from == value.position() && kept.to == value.limit()
                ? kept
                : null;
    }
}
