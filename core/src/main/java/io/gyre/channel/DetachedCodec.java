package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.spi.stream.SegmentQueue;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * Runs a {@link Codec} outside any pipeline, for bytes that come from elsewhere: a file, a datagram or a test. For one
 * thread at a time.
 */
public final class DetachedCodec<I, O> {
    private final Codec<I, O> codec;
    private final Buffer input = new Buffer();

    /** Takes a new codec, which must not be used for anything else. */
    public DetachedCodec(Codec<I, O> codec) {
        if (codec.layer.isPlaced()) {
            throw new IllegalStateException("this " + codec.getClass().getName() + " is already in a pipeline");
        }
        this.codec = codec;
    }

    /** Adds input, and passes on each message that it completes. After an exception, the codec is of no more use. */
    public void decode(Bytes bytes, Consumer<? super I> messages) throws Exception {
        input.write(bytes);
        while (true) {
            int before = input.size();
            I message = codec.decode(input);
            if (message != null) {
                messages.accept(message);
            } else if (input.isEmpty() || input.size() == before) {
                return;
            }
        }
    }

    /** Ends the input, and passes on any message that this completes. */
    public void end(Consumer<? super I> messages) throws Exception {
        I last = codec.decodeLast(input);
        if (last != null) {
            messages.accept(last);
        }
    }

    /** The memory taken by input that is not yet a message, as far as the codec tells of it. */
    public long heldBytes() {
        return input.size() + codec.keptBytes() + codec.collectedBytes();
    }

    /** Appends a message to {@code out}, or throws and leaves that as it was. */
    public void encode(O message, Buffer out) throws Exception {
        int start = out.size();
        var parts = new SegmentQueue();
        try {
            codec.encodeApart(message).forEach(parts::add);
            while (parts.size() > 0) {
                parts.moveTo(out, Integer.MAX_VALUE);
            }
        } catch (IOException | RuntimeException e) {
            parts.clear();
            out.truncate(start);
            throw e;
        }
    }
}
