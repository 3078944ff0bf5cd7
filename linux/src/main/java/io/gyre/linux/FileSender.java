package io.gyre.linux;

import io.gyre.buffer.FileRegion;
import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Sends from files with {@code sendfile}, or by copying where that cannot work or does not pay. For the loop. */
final class FileSender {
    /** A smaller piece is as soon copied. */
    private static final int MIN_SENDFILE_BYTES = 16 * 1024;

    private static final int MAX_KEPT_FILES = 8;
    private static final int AT_FDCWD = -100;
    private static final int MAX_PATH_BYTES = 4096;

    private final LinuxTransport transport;

    /** The regions that were opened in this turn, so that one that goes to many channels is opened once. */
    private final Map<FileRegion, OpenFile> opened = new HashMap<>();

    FileSender(LinuxTransport transport) {
        this.transport = transport;
    }

    int send(int fd, OpenFile file, long position, int count) throws IOException {
        if (count >= MIN_SENDFILE_BYTES && !file.hasAdopted()) {
            open(file);
        }
        if (file.descriptor() >= 0) {
            long result = transport.kernel.sendfile(fd, file.descriptor(), position, count);
            if (result > 0 || result == -Errno.EAGAIN) {
                return (int) Math.max(result, 0);
            }
            if (result == 0) {
                throw file.shrank();
            }
            // The error does not say whose it is. Copying either works, or shows whether the file or the socket failed.
            file.dropDescriptor();
        }
        int copied = Math.min(count, Stream.MAX_SEND_BYTES);
        file.read(transport.sendMemory.take(copied).slice(0, copied), position);
        return transport.sockets.send(fd, transport.sendAddress, copied, false);
    }

    /** Closes the files that nobody is sending. */
    void endTurn() {
        if (!opened.isEmpty()) {
            opened.values().forEach(OpenFile::close);
            opened.clear();
        }
    }

    private void open(OpenFile file) throws FileSystemException {
        OpenFile known = opened.get(file.region());
        if (known != null) {
            file.adopt(known);
            return;
        }
        file.adopt(open(file.region().path()), Kernel.UNCHECKED::close);
        if (opened.size() < MAX_KEPT_FILES) {
            opened.computeIfAbsent(file.region(), OpenFile::new).adopt(file);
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
