package io.gyre.linux;

import io.gyre.buffer.FileRegion;
import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sends from files with {@code sendfile}, or by copying where that cannot work or does not pay. For the loop. */
final class FileSender {
    /** A smaller piece is as soon copied. */
    private static final int MIN_SENDFILE_BYTES = 16 * 1024;

    private static final int MAX_KEPT_FILES = 8;
    private static final int AT_FDCWD = -100;
    private static final int MAX_PATH_BYTES = 4096;

    private final LinuxTransport transport;

    /** The regions that were opened in this turn, so that one that goes to many channels is opened once. */
    private final Map<FileRegion, Shared> opened = new HashMap<>();

    /** A descriptor, or a negative number, and how many need it. */
    private static final class Shared {
        final int number;
        int users;

        Shared(int number) {
            this.number = number;
        }

        void release() {
            if (--users == 0 && number >= 0) {
                Kernel.UNCHECKED.close(number);
            }
        }
    }

    /** One user's share. */
    private static final class Share implements OpenFile.Descriptor {
        private @Nullable Shared shared;

        Share(Shared shared) {
            this.shared = shared;
            shared.users++;
        }

        @Override
        public int number() {
            return shared == null ? -1 : shared.number;
        }

        @Override
        public void close() {
            if (shared != null) {
                shared.release();
                shared = null;
            }
        }
    }

    FileSender(LinuxTransport transport) {
        this.transport = transport;
    }

    int send(int fd, OpenFile file, long position, int count) throws IOException {
        if (count >= MIN_SENDFILE_BYTES && file.descriptor() == null) {
            open(file);
        }
        OpenFile.Descriptor source = file.descriptor();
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
        file.read(transport.sendMemory.take(copied).slice(0, copied), position);
        return transport.sockets.send(fd, transport.sendAddress, copied, false);
    }

    /** Closes the files that nobody is sending. */
    void endTurn() {
        if (!opened.isEmpty()) {
            opened.values().forEach(Shared::release);
            opened.clear();
        }
    }

    private void open(OpenFile file) throws FileSystemException {
        Shared known = opened.get(file.region());
        Shared shared = known != null ? known : new Shared(open(file.region().path()));
        file.adopt(new Share(shared));
        if (known == null) {
            file.checkSameFile();
            if (opened.size() < MAX_KEPT_FILES) {
                opened.put(file.region(), shared);
                shared.users++;
            }
        }
    }

    private int open(Path path) {
        byte[] name = Kernel.pathBytes(path);
        if (name.length > MAX_PATH_BYTES) {
            return -1;
        }
        transport.sendMemory.take(name.length).put(0, name);
        return (int)
                transport.kernel.call(Kernel.OPENAT, AT_FDCWD, transport.sendAddress, Kernel.CLOEXEC | Kernel.NONBLOCK);
    }
}
