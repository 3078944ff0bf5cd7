package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason.Kind;
import java.util.ArrayList;
import java.util.List;

/** Feeds one codec as a channel would, without a loop or a socket. */
public final class CodecDriver<T> {
    public final List<T> messages = new ArrayList<>();

    /** Why the codec rejected its input, or null if it has not. */
    public CloseReason failure;

    private final Codec<T, T> codec;
    private final Buffer input = new Buffer();

    public CodecDriver(Codec<T, T> codec) {
        this.codec = codec;
    }

    public CodecDriver<T> feed(Bytes bytes) throws Exception {
        input.write(bytes);
        try {
            while (failure == null) {
                int before = input.size();
                T message = codec.decode(input);
                if (message != null) {
                    messages.add(message);
                } else if (input.isEmpty() || input.size() == before) {
                    break;
                }
            }
        } catch (BadInputException e) {
            failure = e.reason();
        }
        return this;
    }

    public CodecDriver<T> trickle(Bytes bytes) throws Exception {
        for (int i = 0; i < bytes.size(); i++) {
            feed(bytes.slice(i, i + 1));
        }
        return this;
    }

    public CodecDriver<T> end() throws Exception {
        try {
            T last = failure == null ? codec.decodeLast(input) : null;
            if (last != null) {
                messages.add(last);
            }
        } catch (BadInputException e) {
            failure = e.reason();
        }
        return this;
    }

    /** The kind of the failure, or null. */
    public Kind verdict() {
        return failure == null ? null : failure.kind();
    }

    /** What has been fed and not consumed. */
    public Buffer unread() {
        return input;
    }

    public Bytes encode(List<T> outgoing) throws Exception {
        var out = new Buffer();
        for (T message : outgoing) {
            new DetachedCodec<>(codec).encode(message, out);
        }
        return out.readBytes(out.size());
    }

    public Bytes encode(T message) throws Exception {
        return encode(List.of(message));
    }
}
