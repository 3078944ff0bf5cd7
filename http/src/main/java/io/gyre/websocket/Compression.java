package io.gyre.websocket;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/**
 * {@code permessage-deflate} (RFC 7692). Both sides always start each message afresh, so a connection holds no zlib
 * state, which would take hundreds of kilobytes, and no message can reveal another's content by its size. An instance
 * belongs to one thread.
 */
final class Compression {
    /** A shorter message gains too little. */
    static final int MIN_BYTES = 128;

    private static final byte[] TAIL = {0, 0, -1, -1};
    private static final ThreadLocal<Compression> OF_THREAD = ThreadLocal.withInitial(Compression::new);

    private final Deflater deflater = new Deflater(Deflater.BEST_SPEED, true);
    private final Inflater inflater = new Inflater(true);
    private final byte[] scratch = new byte[16 * 1024];

    private Compression() {}

    static Compression ofThisThread() {
        return OF_THREAD.get();
    }

    /** Returns null if it does not get shorter. */
    @Nullable
    Bytes deflate(Bytes message) {
        var out = new Buffer();
        deflater.setInput(message.toArray());
        int count;
        do {
            count = deflater.deflate(scratch, 0, scratch.length, Deflater.SYNC_FLUSH);
            out.write(scratch, 0, count);
        } while (count == scratch.length);
        deflater.reset();
        int size = out.size() - TAIL.length;
        return size < message.size() ? out.readBytes(size) : null;
    }

    /** Consumes a message. It stops at the limit, however much more there would be. */
    Buffer inflate(Buffer compressed, int maxBytes) throws Violation {
        var out = new Buffer();
        byte[] input = new byte[compressed.write(TAIL).size()];
        compressed.read(input, 0, input.length);
        try {
            inflater.setInput(input);
            for (int count = inflater.inflate(scratch); count > 0; count = inflater.inflate(scratch)) {
                if (count > maxBytes - out.size()) {
                    throw Violation.tooLarge(maxBytes);
                }
                out.write(scratch, 0, count);
            }
            // After a final block comes at most the byte that begins an empty one, and the tail.
            if (inflater.getRemaining() > 1 + TAIL.length) {
                throw new DataFormatException("there is data after the final block");
            }
            return out;
        } catch (DataFormatException e) {
            throw new Violation(Violation.BAD_DATA, "a compressed message cannot be inflated: " + e.getMessage());
        } finally {
            inflater.reset();
        }
    }
}
