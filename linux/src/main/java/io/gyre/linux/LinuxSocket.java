package io.gyre.linux;

import io.gyre.transport.Socket;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;

/** A socket's descriptor, and its addresses as the kernel gave them, which take a quarter of the JDK's memory. */
final class LinuxSocket implements Socket {
    private static final int SO_LINGER = 13;
    private static final long LINGER_ZERO =
            Arena.global().allocateFrom(ValueLayout.JAVA_INT, 1, 0).address();

    final int fd;
    final byte[] local;
    private final byte[] remote;

    LinuxSocket(int fd, byte[] local, byte[] remote) {
        this.fd = fd;
        this.local = local;
        this.remote = remote;
    }

    @Override
    public InetSocketAddress localAddress() {
        return SockAddr.decode(local);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return SockAddr.decode(remote);
    }

    @Override
    public void close() {
        Kernel.UNCHECKED.close(fd);
    }

    @Override
    public void reset() {
        Kernel.UNCHECKED.call(Kernel.SETSOCKOPT, fd, Sockets.SOL_SOCKET, SO_LINGER, LINGER_ZERO, 2 * Integer.BYTES, 0);
        close();
    }
}
