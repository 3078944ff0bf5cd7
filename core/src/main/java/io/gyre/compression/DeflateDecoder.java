package io.gyre.compression;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** Reads gzip's members, or one stream of deflate. The JDK reads gzip's header only from a stream that blocks. */
final class DeflateDecoder implements Decoder {
    private static final int GZIP_MAGIC = 0x1f8b08;
    private static final int FIXED_HEADER_BYTES = 10;
    private static final int MAX_HEADER_BYTES = 70_000;
    private static final int TRAILER_BYTES = 8;
    private static final int HEADER_CRC = 2;
    private static final int EXTRA = 4;
    private static final int NAME = 8;
    private static final int COMMENT = 16;
    private static final int RESERVED = 0xe0;

    // zlib's state, and its window, which is touched only as it fills.
    private static final int STATE_BYTES = 8 * 1024;
    private static final int WINDOW_BYTES = 32 * 1024;

    private final boolean gzip;
    private final CRC32 checksum = new CRC32();

    /** Null between streams. */
    private @Nullable Inflater inflater;

    private boolean finished;

    DeflateDecoder(boolean gzip) {
        this.gzip = gzip;
    }

    @Override
    public void decode(Buffer in, Buffer out) throws BadInputException {
        Inflater present = inflater;
        if (present == null) {
            present = in.isEmpty() ? null : begin(in);
            inflater = present;
        }
        if (present != null && !present.finished()) {
            inflate(present, in, out);
        }
        if (present != null && present.finished() && (!gzip || in.size() >= TRAILER_BYTES)) {
            if (gzip
                    && (in.readIntLE() != (int) checksum.getValue()
                            || in.readIntLE() != (int) present.getBytesWritten())) {
                throw new BadInputException("a gzip stream's checksum is wrong");
            }
            close();
            finished = true;
        }
    }

    private @Nullable Inflater begin(Buffer in) throws BadInputException {
        if (finished && !gzip) {
            throw new BadInputException("bytes follow the end of a deflate stream");
        }
        finished = false;
        if (!gzip) {
            if (in.size() < Short.BYTES) {
                return null;
            }
            int header = in.getUnsignedShort(0);
            return new Inflater((header & 0x8f00) != 0x0800 || header % 31 != 0);
        }
        int length = headerBytes(in);
        if (length > MAX_HEADER_BYTES || (length < 0 && in.size() > MAX_HEADER_BYTES)) {
            throw BadInputException.tooLarge("a gzip header is longer than " + MAX_HEADER_BYTES + " bytes");
        }
        if (length < 0) {
            return null;
        }
        in.skip(length);
        checksum.reset();
        return new Inflater(true);
    }

    /** Or -1 if it has not all come. */
    private static int headerBytes(Buffer in) throws BadInputException {
        if (in.size() < FIXED_HEADER_BYTES) {
            return -1;
        }
        int flags = in.getByte(3);
        if (in.getUnsignedMedium(0) != GZIP_MAGIC || (flags & RESERVED) != 0) {
            throw new BadInputException("the input is not in gzip's format");
        }
        int length = FIXED_HEADER_BYTES;
        if ((flags & EXTRA) != 0) {
            length += Short.BYTES + (in.size() < length + Short.BYTES ? 0 : in.getUnsignedShortLE(length));
        }
        for (int texts = Integer.bitCount(flags & (NAME | COMMENT)); texts > 0; texts--) {
            length = length < in.size() ? in.indexOf((byte) 0, length, in.size()) + 1 : 0;
            if (length == 0) {
                return -1;
            }
        }
        length += (flags & HEADER_CRC) != 0 ? Short.BYTES : 0;
        return length <= in.size() ? length : -1;
    }

    private void inflate(Inflater present, Buffer in, Buffer out) throws BadInputException {
        int offered = Math.min(in.size(), STEP_BYTES);
        ByteBuffer source = BUFFERS.front(in, offered);
        ByteBuffer room = BUFFERS.room(out, Math.clamp(8L * offered, 1024, STEP_BYTES));
        present.setInput(source);
        try {
            int count = present.inflate(room);
            BUFFERS.append(out, room, count);
            if (gzip) {
                checksum.update(room.limit(room.position()).position(room.position() - count));
            }
        } catch (DataFormatException e) {
            throw new BadInputException("compressed input is damaged: " + e.getMessage(), e);
        }
        in.skip(offered - source.remaining());
        present.setInput(new byte[0]);
        if (present.needsDictionary()) {
            throw new BadInputException("compressed input needs a dictionary");
        }
    }

    @Override
    public boolean isFinished() {
        return finished;
    }

    @Override
    public long heldBytes() {
        return inflater == null ? 0 : STATE_BYTES + Math.min(inflater.getBytesWritten(), WINDOW_BYTES);
    }

    @Override
    public void close() {
        if (inflater != null) {
            inflater.end();
            inflater = null;
        }
    }
}
