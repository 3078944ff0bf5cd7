package io.gyre.grpc.internal.call;

import io.grpc.Status;
import io.gyre.buffer.Bytes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call's received bytes, until its application asks for them as messages. They stay as they came, so many tiny messages
 * take no more memory than their frames. Its call's lock guards it.
 */
public final class Inbox {
    static final int PREFIX_BYTES = 5;
    private static final int PIECE_OVERHEAD_BYTES = 64;

    private final ArrayDeque<Bytes> pieces = new ArrayDeque<>(1);
    private int offset;

    /** How much of what is queued belongs to whole messages, and how much to the one after them. */
    private long wholeBytes;

    private long partialBytes;
    private int messages;

    /** As much of that one's prefix as has come. */
    private long prefix;

    private boolean ended;
    private @Nullable Status failure;

    /** Finds the ends of messages. After a prefix that is wrong, it drops everything. */
    void add(Bytes data, int maxMessageBytes) {
        if (failure != null) {
            return;
        }
        pieces.add(data);
        for (int at = 0; at < data.size() && failure == null; ) {
            if (partialBytes < PREFIX_BYTES) {
                prefix = prefix << Byte.SIZE | Byte.toUnsignedLong(data.get(at++));
                if (++partialBytes < PREFIX_BYTES) {
                    continue;
                }
                failure = faultOf(prefix, maxMessageBytes);
            }
            long missing = PREFIX_BYTES + lengthOf(prefix) - partialBytes;
            int count = (int) Math.min(missing, data.size() - at);
            at += count;
            partialBytes += count;
            if (count == missing && failure == null) {
                wholeBytes += partialBytes;
                messages++;
                partialBytes = 0;
                prefix = 0;
            }
        }
    }

    private static @Nullable Status faultOf(long prefix, int maxMessageBytes) {
        if (prefix >>> Integer.SIZE > 1) {
            return Status.INTERNAL.withDescription("a message's first byte is neither 0 nor 1");
        }
        return lengthOf(prefix) <= maxMessageBytes
                ? null
                : Status.RESOURCE_EXHAUSTED.withDescription(
                        "gRPC message exceeds maximum size " + maxMessageBytes + ": " + lengthOf(prefix));
    }

    private static long lengthOf(long prefix) {
        return prefix & 0xffff_ffffL;
    }

    /** The peer sends no more. */
    public void end() {
        ended = true;
        if (partialBytes > 0 && failure == null) {
            failure = Status.INTERNAL.withDescription("the stream ended inside a message");
        }
    }

    public boolean hasEnded() {
        return ended;
    }

    /** How many whole messages wait. */
    public int messages() {
        return messages;
    }

    public boolean isInsideMessage() {
        return partialBytes > 0;
    }

    /** What is wrong with the input that follows the whole messages, if anything. */
    public @Nullable Status failure() {
        return failure;
    }

    long retainedBytes() {
        return wholeBytes + partialBytes + (long) PIECE_OVERHEAD_BYTES * pieces.size();
    }

    /** Takes the first whole message, of which there must be one. */
    public MessageInput poll() {
        long first = 0;
        for (int i = 0; i < PREFIX_BYTES; i++) {
            first = first << Byte.SIZE | Byte.toUnsignedLong(pieces.element().get(offset));
            skip(1);
        }
        int size = (int) first;
        messages--;
        wholeBytes -= PREFIX_BYTES + (long) size;
        Bytes start = size == 0 ? Bytes.EMPTY : take(size);
        List<Bytes> parts = start.size() == size ? List.of(start) : new ArrayList<>(List.of(start));
        for (int left = size - start.size(); left > 0; left -= parts.getLast().size()) {
            parts.add(take(left));
        }
        return new MessageInput(parts, size, first >>> Integer.SIZE != 0);
    }

    public void clear() {
        pieces.clear();
        offset = 0;
        wholeBytes = 0;
        partialBytes = 0;
        messages = 0;
    }

    private Bytes take(int most) {
        Bytes piece = pieces.element();
        Bytes part = piece.slice(offset, offset + Math.min(most, piece.size() - offset));
        skip(part.size());
        return part;
    }

    private void skip(int count) {
        offset += count;
        if (offset == pieces.element().size()) {
            pieces.remove();
            offset = 0;
        }
    }
}
