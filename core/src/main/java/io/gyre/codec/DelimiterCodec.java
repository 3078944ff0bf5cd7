package io.gyre.codec;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Codec;
import org.jspecify.annotations.Nullable;

/** Frames that end with a delimiter. */
final class DelimiterCodec extends Codec<Bytes, Bytes> {
    private final Bytes delimiter;
    private final int maxFrameBytes;

    /** No delimiter begins before this index, so that a frame that trickles in is searched once. */
    private int searched;

    DelimiterCodec(Bytes delimiter, int maxFrameBytes) {
        if (delimiter.isEmpty()) {
            throw new IllegalArgumentException("the delimiter must not be empty");
        }
        this.delimiter = delimiter;
        this.maxFrameBytes = maxFrameBytes;
    }

    @Override
    protected @Nullable Bytes decode(Buffer in) throws BadInputException {
        int length = find(in, searched);
        if (length > maxFrameBytes) {
            throw BadInputException.tooLarge("no delimiter came within maxFrameBytes (" + maxFrameBytes + ")");
        }
        if (in.size() - length < delimiter.size()) {
            searched = length;
            return null;
        }
        searched = 0;
        Bytes frame = in.readBytes(length);
        in.skip(delimiter.size());
        return frame;
    }

    @Override
    protected boolean encodesLike(Codec<?, ?> other) {
        return other instanceof DelimiterCodec that && delimiter.equals(that.delimiter);
    }

    @Override
    protected void encode(Bytes frame, Buffer out) {
        int start = out.size();
        int found = find(out.write(frame).write(delimiter), start) - start;
        if (found < frame.size()) {
            throw new IllegalArgumentException("a frame cannot hold its delimiter, but one begins at index " + found);
        }
    }

    /** The first index at which the delimiter is, or may be once more bytes come. That is the size at the latest. */
    private int find(Buffer buffer, int from) {
        int size = buffer.size();
        byte first = delimiter.get(0);
        for (int at = buffer.indexOf(first, from, size); at >= 0; at = buffer.indexOf(first, at + 1, size)) {
            int comparable = Math.min(delimiter.size(), size - at);
            int matched = 1;
            while (matched < comparable && buffer.getByte(at + matched) == delimiter.get(matched)) {
                matched++;
            }
            if (matched == comparable) {
                return at;
            }
        }
        return size;
    }
}
