package io.gyre.linux;

import io.gyre.spi.transport.SocketFile;
import io.gyre.spi.transport.SocketOptions;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import org.jspecify.annotations.Nullable;

/** A listening socket, and what its connections need from it. */
final class ListeningSocket extends LinuxSocket {
    final SocketOptions options;

    /** Whether each connection has a local address of its own. */
    final boolean wildcard;

    private final @Nullable SocketFile file;

    ListeningSocket(int fd, byte[] local, SocketOptions options) {
        super(fd, local, 0, local);
        this.options = options;
        SocketAddress address = SockAddr.decode(local);
        wildcard =
                address instanceof InetSocketAddress inet && inet.getAddress().isAnyLocalAddress();
        file = address instanceof UnixDomainSocketAddress path ? new SocketFile(path) : null;
    }

    @Override
    public void close() {
        if (file != null) {
            file.remove();
        }
        super.close();
    }
}
