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
    /** A message is whole if this, an empty final block, can follow it. */
    private static final byte[] END = {1, 0, 0, -1, -1};

    private static final int WINDOW_BYTES = 32 * 1024;

    /** Each costs a copy of the window. */
    private static final int MAX_FINAL_BLOCKS = 64;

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
        if (compressed.isEmpty()) {
            return out;
        }
        byte[] input = new byte[compressed.write(TAIL).write(END).size()];
        compressed.read(input, 0, input.length);
        try {
            for (int left = input.length, blocks = 0;
                    left != 0 && left != END.length && left != TAIL.length + END.length;
                    left = inflater.getRemaining()) {
                if (left < TAIL.length + END.length || ++blocks > MAX_FINAL_BLOCKS) {
                    throw new DataFormatException(
                            blocks > MAX_FINAL_BLOCKS ? "it has too many final blocks" : "it is cut short");
                }
                restart(out);
                inflater.setInput(input, input.length - left, left);
                for (int count = inflater.inflate(scratch); count > 0; count = inflater.inflate(scratch)) {
                    if (count > maxBytes - out.size()) {
                        throw Violation.tooLarge(maxBytes);
                    }
                    out.write(scratch, 0, count);
                }
                if (!inflater.finished()) {
                    throw new DataFormatException("it is cut short");
                }
            }
            return out;
        } catch (DataFormatException e) {
            throw new Violation(Violation.BAD_DATA, "a compressed message cannot be inflated: " + e.getMessage());
        } finally {
            inflater.reset();
        }
    }

    /** More may follow a final block, and refer to what came before. */
    private void restart(Buffer out) {
        inflater.reset();
        if (!out.isEmpty()) {
            byte[] window = new byte[Math.min(out.size(), WINDOW_BYTES)];
            out.get(out.size() - window.length, window, 0, window.length);
            inflater.setDictionary(window);
        }
    }
}
