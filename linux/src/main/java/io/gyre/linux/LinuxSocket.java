package io.gyre.linux;

import io.gyre.transport.Socket;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A socket's descriptor, and its addresses as the kernel gave them, which take a fraction of the JDK's memory. */
final class LinuxSocket implements Socket {
    private static final int SO_LINGER = 13;
    private static final long LINGER_ZERO =
            Arena.global().allocateFrom(ValueLayout.JAVA_INT, 1, 0).address();

    final int fd;
    final byte[] local;

    /** The start of the peer's address, which is all of it in IPv4. */
    private final long remoteStart;

    private final byte @Nullable [] remoteV6;

    /** The peer's address is read from the given memory. */
    LinuxSocket(int fd, byte[] local, long remoteAt) {
        this.fd = fd;
        this.local = local;
        remoteStart = Memory.getLong(remoteAt);
        remoteV6 = (short) remoteStart == SockAddr.AF_INET6 ? SockAddr.copy(remoteAt) : null;
    }

    @Override
    public InetSocketAddress localAddress() {
        return SockAddr.decode(local);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return SockAddr.decode(
                remoteV6 != null
                        ? remoteV6
                        : ByteBuffer.allocate(Long.BYTES)
                                .order(ByteOrder.nativeOrder())
                                .putLong(remoteStart)
                                .array());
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
