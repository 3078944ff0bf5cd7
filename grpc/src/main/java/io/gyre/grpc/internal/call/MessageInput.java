package io.gyre.grpc.internal.call;

import io.grpc.Codec;
import io.grpc.Decompressor;
import io.grpc.KnownLength;
import io.grpc.Status;
import io.gyre.buffer.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;

/** A message's bytes, in the pieces that they came in. For one thread at a time. */
public final class MessageInput extends InputStream implements KnownLength {
    private final Iterator<Bytes> rest;
    private final int size;
    private final boolean compressed;
    private ByteBuffer piece;
    private int left;

    MessageInput(List<Bytes> pieces, int size, boolean compressed) {
        rest = pieces.iterator();
        piece = rest.next().asByteBuffer();
        this.size = size;
        this.compressed = compressed;
        left = size;
    }

    public int size() {
        return size;
    }

    public boolean isCompressed() {
        return compressed;
    }

    /** @throws StatusRuntimeException if that fails, or makes it longer than the limit */
    MessageInput inflate(Decompressor decompressor, int maxBytes) {
        if (decompressor == Codec.Identity.NONE) {
            throw Status.INTERNAL
                    .withDescription("a message is compressed, but the call has no grpc-encoding")
                    .asRuntimeException();
        }
        try (InputStream in = decompressor.decompress(this)) {
            byte[] plain = in.readNBytes(maxBytes);
            if (in.read() >= 0) {
                throw Status.RESOURCE_EXHAUSTED
                        .withDescription("Decompressed gRPC message exceeds maximum size " + maxBytes)
                        .asRuntimeException();
            }
            return new MessageInput(List.of(Bytes.copyOf(plain)), plain.length, false);
        } catch (IOException e) {
            throw Status.INTERNAL
                    .withDescription("a message cannot be decompressed")
                    .withCause(e)
                    .asRuntimeException();
        }
    }

    @Override
    public int available() {
        return left;
    }

    @Override
    public int read() {
        if (left == 0) {
            return -1;
        }
        left--;
        return Byte.toUnsignedInt(current().get());
    }

    @Override
    public int read(byte[] target, int offset, int length) {
        Objects.checkFromIndexSize(offset, length, target.length);
        int total = Math.min(length, left);
        for (int done = 0, count; done < total; done += count) {
            count = Math.min(total - done, current().remaining());
            piece.get(target, offset + done, count);
        }
        left -= total;
        return total == 0 && length > 0 ? -1 : total;
    }

    private ByteBuffer current() {
        while (!piece.hasRemaining()) {
            piece = rest.next().asByteBuffer();
        }
        return piece;
    }
}
