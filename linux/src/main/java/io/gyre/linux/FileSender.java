package io.gyre.linux;

import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.nio.file.Path;

/** Sends from files with {@code sendfile}, or by copying where that cannot work or does not pay. For the loop. */
final class FileSender {
    /** A smaller piece is as soon copied. */
    private static final int MIN_SENDFILE_BYTES = 16 * 1024;

    private static final int AT_FDCWD = -100;
    private static final int MAX_PATH_BYTES = 4096;

    private final LinuxTransport transport;

    private static final class Descriptor implements OpenFile.Descriptor {
        private int number;

        Descriptor(int number) {
            this.number = number;
        }

        @Override
        public int number() {
            return number;
        }

        @Override
        public void close() {
            if (number >= 0) {
                Kernel.UNCHECKED.close(number);
                number = -1;
            }
        }
    }

    FileSender(LinuxTransport transport) {
        this.transport = transport;
    }

    int send(int fd, OpenFile file, long position, int count) throws IOException {
        OpenFile.Descriptor source =
                count < MIN_SENDFILE_BYTES && !file.hasDescriptor() ? null : file.descriptor(this::open);
        if (source != null && source.number() >= 0) {
            long result = transport.kernel.sendfile(fd, source.number(), position, count);
            if (result > 0 || result == -Errno.EAGAIN) {
                return (int) Math.max(result, 0);
            }
            if (result == 0) {
                throw file.shrank();
            }
            // The error does not say whose it is. Copying either works, or shows whether the file or the socket failed.
            source.close();
        }
        int copied = Math.min(count, Stream.MAX_SEND_BYTES);
        file.read(transport.sendMemory().bytes().slice(0, copied), position);
        return transport.sockets.send(fd, transport.sendMemory().address(), copied, false);
    }

    private Descriptor open(Path path) {
        byte[] name = Kernel.pathBytes(path);
        if (name.length > MAX_PATH_BYTES) {
            return new Descriptor(-1);
        }
        transport.sendMemory().bytes().put(0, name);
        long at = transport.sendMemory().address();
        return new Descriptor(
                (int) transport.kernel.call(Kernel.OPENAT, AT_FDCWD, at, Kernel.CLOEXEC | Kernel.NONBLOCK));
    }
}
