package io.gyre.linux;

import io.gyre.channel.PeerCredentials;
import io.gyre.spi.transport.Socket;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A socket's descriptor, and its addresses as the kernel gave them, which take a fraction of the JDK's memory. */
sealed class LinuxSocket implements Socket permits ListeningSocket {
    private static final int SO_LINGER = 13;
    private static final int SO_PEERCRED = 17;
    private static final long LINGER_ZERO =
            Arena.global().allocateFrom(ValueLayout.JAVA_INT, 1, 0).address();

    final int fd;
    final byte[] local;

    /** The start of the peer's address, which is all of it in IPv4. */
    private final long remoteStart;

    private final byte @Nullable [] longRemote;

    LinuxSocket(int fd, byte[] local, long remoteStart, byte @Nullable [] longRemote) {
        this.fd = fd;
        this.local = local;
        this.remoteStart = remoteStart;
        this.longRemote = longRemote;
    }

    /** The peer's address, and after it its length, are read from the given memory. */
    static LinuxSocket connected(int fd, byte[] local, long remoteAt) {
        long start = Memory.getLong(remoteAt);
        return new LinuxSocket(
                fd,
                local,
                start,
                (short) start == SockAddr.AF_INET ? null : SockAddr.copy(remoteAt, remoteAt + SockAddr.MAX_BYTES));
    }

    final boolean isUnix() {
        return local[0] == SockAddr.AF_UNIX;
    }

    @Override
    public SocketAddress localAddress() {
        return SockAddr.decode(local);
    }

    @Override
    public SocketAddress remoteAddress() {
        return SockAddr.decode(
                longRemote != null
                        ? longRemote
                        : ByteBuffer.allocate(Long.BYTES)
                                .order(ByteOrder.nativeOrder())
                                .putLong(remoteStart)
                                .array());
    }

    @Override
    public @Nullable PeerCredentials peerCredentials() {
        if (!isUnix()) {
            return null;
        }
        try (Arena arena = Arena.ofConfined()) {
            var kernel = new Kernel(arena);
            long ucred = kernel.scratch + Long.BYTES;
            Memory.putInt(kernel.scratch, 3 * Integer.BYTES);
            return kernel.call(Kernel.GETSOCKOPT, fd, Sockets.SOL_SOCKET, SO_PEERCRED, ucred, kernel.scratch, 0) < 0
                    ? null
                    : new PeerCredentials(
                            Integer.toUnsignedLong(Memory.getInt(ucred + 4)),
                            Integer.toUnsignedLong(Memory.getInt(ucred + 8)),
                            Memory.getInt(ucred));
        }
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
