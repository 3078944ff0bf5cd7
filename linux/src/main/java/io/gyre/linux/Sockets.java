package io.gyre.linux;

import io.gyre.transport.SocketOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The socket calls that io_uring and epoll share. None of them waits. An instance belongs to one thread. */
final class Sockets {
    static final int SOL_SOCKET = 1;
    static final int MSG_DONTWAIT_NOSIGNAL = 0x40 | 0x4000;
    static final int FLAGS = Kernel.NONBLOCK | Kernel.CLOEXEC;

    private static final int SOCK_STREAM = 1;
    private static final int SHUT_WR = 1;
    private static final int SO_REUSEADDR = 2;
    private static final int SO_ERROR = 4;
    private static final int SO_SNDBUF = 7;
    private static final int SO_RCVBUF = 8;
    private static final int SO_KEEPALIVE = 9;
    private static final int SO_REUSEPORT = 15;
    private static final int IPPROTO_IP = 0;
    private static final int IP_TOS = 1;
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_NODELAY = 1;
    private static final int IPPROTO_IPV6 = 41;
    private static final int IPV6_V6ONLY = 26;
    private static final int IPV6_TCLASS = 67;

    private final Kernel kernel;

    /** Where a call's address or option value goes, and its length. */
    private final long value;

    private final long length;
    private byte[] lastLocal = {};

    Sockets(Kernel kernel) {
        this.kernel = kernel;
        value = kernel.scratch;
        length = kernel.scratch + 2 * SockAddr.MAX_BYTES;
    }

    /** Accepted sockets inherit their options from the listening one, which saves calls for each connection. */
    LinuxSocket bind(InetSocketAddress address, SocketOptions options, int backlog) throws IOException {
        int fd = open(address, options);
        try {
            set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
            if (options.reusePort()) {
                set(fd, SOL_SOCKET, SO_REUSEPORT, 1);
            }
            check(kernel.call(Kernel.BIND, fd, value, SockAddr.put(value, address)));
            check(kernel.call(Kernel.LISTEN, fd, backlog, 0));
            return new LinuxSocket(fd, localAddress(fd), value);
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
    }

    /** Returns a socket that has begun to connect. */
    int connect(InetSocketAddress address, SocketOptions options) throws IOException {
        int fd = open(address, options);
        long result = kernel.call(Kernel.CONNECT, fd, value, SockAddr.put(value, address));
        if (result < 0 && result != -Errno.EINPROGRESS) {
            kernel.close(fd);
            throw new Errno(result);
        }
        return fd;
    }

    /** For a connecting socket that has become ready. */
    LinuxSocket finishConnect(int fd) throws IOException {
        check(-get(fd, SOL_SOCKET, SO_ERROR));
        byte[] local = localAddress(fd);
        Memory.putInt(length, SockAddr.MAX_BYTES);
        check(kernel.call(Kernel.GETPEERNAME, fd, value, length));
        return new LinuxSocket(fd, local, value);
    }

    /** Returns the next connection, or null if none waits. */
    @Nullable
    LinuxSocket accept(LinuxSocket listener, boolean wildcard) throws IOException {
        Memory.putInt(length, SockAddr.MAX_BYTES);
        long fd = kernel.call(Kernel.ACCEPT4, listener.fd, value, length, FLAGS, 0, 0);
        return isNothingToAccept(fd) ? null : accepted(check(fd), value, listener, wildcard);
    }

    static boolean isNothingToAccept(long result) {
        return result == -Errno.EAGAIN || result == -Errno.ECONNABORTED || result == -Errno.EINTR;
    }

    /** Both addresses are taken now, since neither can be asked for once the connection has been reset or closed. */
    LinuxSocket accepted(int fd, long remoteAt, LinuxSocket listener, boolean wildcard) throws IOException {
        try {
            return new LinuxSocket(fd, wildcard ? localAddress(fd) : listener.local, remoteAt);
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
    }

    int send(int fd, long address, int size) throws IOException {
        long count = kernel.call(Kernel.SENDTO, fd, address, size, MSG_DONTWAIT_NOSIGNAL, 0, 0);
        return count == -Errno.EAGAIN ? 0 : check(count);
    }

    void shutdownOutput(int fd) throws IOException {
        check(kernel.call(Kernel.SHUTDOWN, fd, SHUT_WR, 0));
    }

    int get(int fd, int level, int option) throws IOException {
        Memory.putInt(length, Integer.BYTES);
        Errno.check("getsockopt", kernel.call(Kernel.GETSOCKOPT, fd, level, option, value, length, 0));
        return Memory.getInt(value);
    }

    private int open(InetSocketAddress address, SocketOptions options) throws IOException {
        int family = SockAddr.family(address);
        long result = kernel.call(Kernel.SOCKET, family, SOCK_STREAM | FLAGS, 0);
        if (result == -Errno.EAFNOSUPPORT) {
            throw new UnsupportedOperationException("this system has no sockets for " + address);
        }
        int fd = check(result);
        try {
            if (family == SockAddr.AF_INET6) {
                set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
                setIfPositive(fd, IPPROTO_IPV6, IPV6_TCLASS, options.trafficClass());
            }
            setIfPositive(fd, IPPROTO_IP, IP_TOS, options.trafficClass());
            setIfPositive(fd, IPPROTO_TCP, TCP_NODELAY, options.noDelay() ? 1 : 0);
            setIfPositive(fd, SOL_SOCKET, SO_KEEPALIVE, options.keepAlive() ? 1 : 0);
            setIfPositive(fd, SOL_SOCKET, SO_SNDBUF, options.sendBufferBytes());
            setIfPositive(fd, SOL_SOCKET, SO_RCVBUF, options.receiveBufferBytes());
            return fd;
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
    }

    private void setIfPositive(int fd, int level, int option, int setting) throws IOException {
        if (setting > 0) {
            set(fd, level, option, setting);
        }
    }

    private void set(int fd, int level, int option, int setting) throws IOException {
        Memory.putInt(value, setting);
        Errno.check("setsockopt", kernel.call(Kernel.SETSOCKOPT, fd, level, option, value, Integer.BYTES, 0));
    }

    /** A server's connections mostly have the same one, and then share it. */
    private byte[] localAddress(int fd) throws IOException {
        long at = value + SockAddr.MAX_BYTES;
        Memory.putInt(length, SockAddr.MAX_BYTES);
        check(kernel.call(Kernel.GETSOCKNAME, fd, at, length));
        byte[] local = SockAddr.copy(at);
        lastLocal = Arrays.equals(local, lastLocal) ? lastLocal : local;
        return lastLocal;
    }

    private static int check(long result) throws Errno {
        if (result < 0) {
            throw new Errno(result);
        }
        return (int) result;
    }
}
