package io.gyre.buffer;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;

/** The stream views of a {@link Buffer}, through which serialisers read and write it in place. */
final class BufferStreams {
    private BufferStreams() {}

    static final class In extends InputStream {
        private final Buffer buffer;
        private int remaining;

        In(Buffer buffer, int count) {
            this.buffer = buffer;
            remaining = count;
        }

        @Override
        public int available() {
            return remaining;
        }

        @Override
        public int read() {
            if (remaining == 0) {
                return -1;
            }
            int value = Byte.toUnsignedInt(buffer.readByte());
            remaining--;
            return value;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            Objects.checkFromIndexSize(offset, length, target.length);
            if (remaining == 0 && length > 0) {
                return -1;
            }
            int count = Math.min(length, remaining);
            buffer.read(target, offset, count);
            remaining -= count;
            return count;
        }

        @Override
        public void close() {
            buffer.skip(remaining);
            remaining = 0;
        }
    }

    static final class Out extends OutputStream {
        private final Buffer buffer;

        Out(Buffer buffer) {
            this.buffer = buffer;
        }

        @Override
        public void write(int value) {
            buffer.writeByte(value);
        }

        @Override
        public void write(byte[] source, int offset, int length) {
            buffer.write(source, offset, length);
        }
    }
}
