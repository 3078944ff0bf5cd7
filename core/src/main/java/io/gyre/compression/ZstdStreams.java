package io.gyre.compression;

import static io.gyre.spi.memory.BufferAccess.BUFFERS;

import com.github.luben.zstd.EndDirective;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.util.Native;
import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** All that touches the optional library. Its contexts are made on first use. */
final class ZstdStreams {
    private static final int LEVEL = 3;
    private static final int WINDOW_LOG = 17;
    private static final int ENCODER_BYTES = 1024 * 1024;
    private static final int DECODER_BYTES = 160 * 1024;

    /** As RFC 9659 has it for HTTP. */
    private static final int MAX_WINDOW_BYTES = 8 * 1024 * 1024;

    private static final int MAGIC = 0xfd2fb528;
    private static final int SINGLE_SEGMENT = 0x20;

    ZstdStreams() {
        Native.load();
    }

    Encoder encoder() {
        return new Compressing();
    }

    Decoder decoder() {
        return new Inflating();
    }

    private static final class Compressing implements Encoder {
        private @Nullable ZstdCompressCtx context;

        @Override
        public void encode(Buffer in, Buffer out) {
            compress(in, out, EndDirective.FLUSH);
        }

        @Override
        public void finish(Buffer in, Buffer out) {
            compress(in, out, EndDirective.END);
            close();
        }

        private void compress(Buffer in, Buffer out, EndDirective end) {
            context = context != null
                    ? context
                    : new ZstdCompressCtx()
                            .setLevel(LEVEL)
                            .setWindowLog(WINDOW_LOG)
                            .setChecksum(true);
            ByteBuffer source = BUFFERS.front(in, in.size()).slice();
            for (boolean done = false; !done; ) {
                ByteBuffer room = BUFFERS.room(out, Math.min(in.size(), Decoder.STEP_BYTES) + 64)
                        .slice();
                done = context.compressByteBufferStream(room, source, end) && !source.hasRemaining();
                BUFFERS.append(out, room, room.position());
            }
            in.clear();
        }

        @Override
        public long heldBytes() {
            return context == null ? 0 : ENCODER_BYTES;
        }

        @Override
        public void close() {
            if (context != null) {
                context.close();
                context = null;
            }
        }
    }

    private static final class Inflating implements Decoder {
        private @Nullable ZstdDecompressCtx context;
        private long windowBytes;
        private boolean insideFrame;
        private boolean hasOutput;

        @Override
        public void decode(Buffer in, Buffer out) throws BadInputException {
            if (in.isEmpty() && !hasOutput) {
                // The library takes many calls without progress for an error.
                return;
            }
            if (!insideFrame) {
                long window = windowOf(in);
                if (window > MAX_WINDOW_BYTES) {
                    throw BadInputException.tooLarge(
                            "a zstd frame needs a window of more than " + MAX_WINDOW_BYTES + " bytes");
                } else if (window < 0) {
                    return;
                }
                windowBytes = Math.max(windowBytes, window);
            }
            context = context != null ? context : new ZstdDecompressCtx();
            ByteBuffer source =
                    BUFFERS.front(in, Math.min(in.size(), STEP_BYTES)).slice();
            ByteBuffer room = BUFFERS.room(out, STEP_BYTES).slice();
            try {
                insideFrame = !context.decompressByteBufferStream(room, source);
            } catch (ZstdException e) {
                throw new BadInputException("compressed input is damaged: " + e.getMessage(), e);
            }
            in.skip(source.position());
            BUFFERS.append(out, room, room.position());
            hasOutput = !room.hasRemaining();
        }

        /** What the next frame's header asks for (RFC 8878, section 3.1.1.1), or -1 if that has not all come. */
        private static long windowOf(Buffer in) {
            if (in.size() < 6) {
                return -1;
            }
            int flags = in.getUnsignedByte(4);
            if (in.getIntLE(0) != MAGIC) {
                // It is skipped, or else refused.
                return 0;
            } else if ((flags & SINGLE_SEGMENT) == 0) {
                long base = 1L << (10 + (in.getUnsignedByte(5) >> 3));
                return base + base / 8 * (in.getByte(5) & 7);
            }
            int at = 5 + (1 << (flags & 3) >> 1);
            int sizeBytes = 1 << (flags >> 6);
            if (in.size() < at + sizeBytes) {
                return -1;
            }
            return switch (sizeBytes) {
                case 1, 2 -> 256 + 0xffff;
                case 4 -> in.getUnsignedIntLE(at);
                default -> in.getLongLE(at) < 0 ? Long.MAX_VALUE : in.getLongLE(at);
            };
        }

        @Override
        public boolean isFinished() {
            return context != null && !insideFrame;
        }

        @Override
        public long heldBytes() {
            return context == null ? 0 : DECODER_BYTES + windowBytes;
        }

        @Override
        public void close() {
            if (context != null) {
                context.close();
                context = null;
            }
        }
    }
}
