package io.gyre.compression;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;
import java.util.zip.Deflater;

/**
 * gzip's or zlib's format. A deflater takes a quarter of a megabyte, so one is only borrowed for each piece, and is told
 * the end of the last piece as its dictionary. An idle stream holds only that.
 */
final class DeflateEncoder implements Encoder {
    /** Nearly the ratio of the default level, in half the time. */
    private static final int LEVEL = 4;

    private static final int HISTORY_BYTES = 1024;
    private static final Bytes GZIP_HEADER = Bytes.copyOf(new byte[] {0x1f, (byte) 0x8b, 8, 0, 0, 0, 0, 0, 0, -1});
    private static final int ZLIB_HEADER = 0x785e;
    private static final Queue<Deflater> IDLE =
            new ArrayBlockingQueue<>(2 * Runtime.getRuntime().availableProcessors());

    private final boolean gzip;
    private final Checksum checksum;
    private byte[] history = {};
    private boolean begun;
    private int size;

    DeflateEncoder(boolean gzip) {
        this.gzip = gzip;
        checksum = gzip ? new CRC32() : new Adler32();
    }

    @Override
    public void encode(Buffer in, Buffer out) {
        int count = in.size();
        int fresh = Math.min(count, HISTORY_BYTES);
        byte[] next = new byte[Math.min(history.length + fresh, HISTORY_BYTES)];
        System.arraycopy(history, history.length - (next.length - fresh), next, 0, next.length - fresh);
        in.get(count - fresh, next, next.length - fresh, fresh);
        deflate(in, out, false);
        history = next;
    }

    @Override
    public void finish(Buffer in, Buffer out) {
        deflate(in, out, true);
        int sum = (int) checksum.getValue();
        var _ = gzip ? out.writeIntLE(sum).writeIntLE(size) : out.writeInt(sum);
    }

    private void deflate(Buffer in, Buffer out, boolean last) {
        if (!begun) {
            begun = true;
            var _ = gzip ? out.write(GZIP_HEADER) : out.writeShort(ZLIB_HEADER);
        }
        int count = in.size();
        size += count;
        checksum.update(BUFFERS.front(in, count));
        Deflater idle = IDLE.poll();
        Deflater deflater = idle != null ? idle : new Deflater(LEVEL, true);
        if (history.length > 0) {
            deflater.setDictionary(history);
        }
        deflater.setInput(BUFFERS.front(in, count));
        if (last) {
            deflater.finish();
        }
        for (boolean full = true; full && !deflater.finished(); ) {
            ByteBuffer room = BUFFERS.room(out, Math.min(count / 2, Decoder.STEP_BYTES) + 64);
            BUFFERS.append(out, room, deflater.deflate(room, last ? Deflater.NO_FLUSH : Deflater.SYNC_FLUSH));
            full = last || !room.hasRemaining();
        }
        in.skip(count);
        deflater.reset();
        if (!IDLE.offer(deflater)) {
            deflater.end();
        }
    }

    @Override
    public long heldBytes() {
        return history.length;
    }

    @Override
    public void close() {}
}
