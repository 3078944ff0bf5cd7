package io.gyre.http.internal.message;

import io.gyre.buffer.Bytes;
import io.gyre.http.BodyStream;
import io.gyre.http.BodyWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** The two ends of a streamed body, for code that blocks. */
public final class BodyViews {
    private BodyViews() {}

    public static final class In extends InputStream {
        private final BodyStream body;
        private ByteBuffer piece = ByteBuffer.allocate(0);

        public In(BodyStream body) {
            this.body = body;
        }

        @Override
        public int read() throws IOException {
            return fill() ? Byte.toUnsignedInt(piece.get()) : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, target.length);
            if (length > 0 && !fill()) {
                return -1;
            }
            int count = Math.min(length, piece.remaining());
            piece.get(target, offset, count);
            return count;
        }

        @Override
        public int available() {
            return piece.remaining();
        }

        @Override
        public void close() {
            body.cancel();
        }

        private boolean fill() throws IOException {
            Bytes next = piece.hasRemaining() ? null : await(body.next());
            piece = next == null ? piece : next.asByteBuffer();
            return piece.hasRemaining();
        }
    }

    public static final class Out extends OutputStream {
        private final BodyWriter body;

        private final Runnable onClose;

        public Out(BodyWriter body, Runnable onClose) {
            this.onClose = onClose;
            this.body = body;
        }

        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] source, int offset, int length) throws IOException {
            await(body.write(Bytes.copyOf(source, offset, length)));
        }

        @Override
        public void close() {
            onClose.run();
        }
    }

    public static <T extends @Nullable Object> T await(CompletableFuture<T> future) throws IOException {
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }
}
