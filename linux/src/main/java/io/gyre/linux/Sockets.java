package io.gyre.linux;

import io.gyre.spi.transport.Datagrams;
import io.gyre.spi.transport.SocketFile;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The socket calls that io_uring and epoll share. None of them waits. An instance belongs to one thread. */
final class Sockets {
    static final int SOL_SOCKET = 1;
    static final int IPPROTO_IP = 0;
    static final int IPPROTO_IPV6 = 41;
    static final int IP_PKTINFO = 8;
    static final int MSG_DONTWAIT_NOSIGNAL = 0x40 | 0x4000;
    private static final int MSG_MORE = 0x8000;
    static final int FLAGS = Kernel.NONBLOCK | Kernel.CLOEXEC;

    private static final int SOCK_STREAM = 1;
    private static final int SOCK_DGRAM = 2;
    private static final int SHUT_WR = 1;
    private static final int SIOCOUTQ = 0x5411;
    private static final int SO_REUSEADDR = 2;
    private static final int SO_ERROR = 4;
    private static final int SO_BROADCAST = 6;
    private static final int SO_SNDBUF = 7;
    private static final int SO_RCVBUF = 8;
    private static final int SO_KEEPALIVE = 9;
    private static final int SO_REUSEPORT = 15;

    private static final int IP_TOS = 1;
    private static final int IP_BIND_ADDRESS_NO_PORT = 24;
    private static final int IP_MULTICAST_IF = 32;
    private static final int IP_MULTICAST_TTL = 33;
    private static final int IP_ADD_MEMBERSHIP = 35;
    private static final int IP_DROP_MEMBERSHIP = 36;
    private static final int IP_MULTICAST_ALL = 49;
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_NODELAY = 1;
    private static final int TCP_KEEPIDLE = 4;
    private static final int TCP_KEEPINTVL = 5;
    private static final int TCP_KEEPCNT = 6;
    private static final int TCP_INFO = 11;
    private static final int TCP_USER_TIMEOUT = 18;
    private static final int TCP_INQ = 36;

    /** The offset of {@code tcpi_unacked}, where a listening socket has the length of its queue. */
    private static final int TCP_INFO_WAITING = 24;

    private static final int IPV6_MULTICAST_IF = 17;
    private static final int IPV6_MULTICAST_HOPS = 18;
    private static final int IPV6_ADD_MEMBERSHIP = 20;
    private static final int IPV6_DROP_MEMBERSHIP = 21;
    private static final int IPV6_V6ONLY = 26;
    private static final int IPV6_MULTICAST_ALL = 29;
    private static final int IPV6_RECVPKTINFO = 49;
    private static final int IPV6_TCLASS = 67;

    /** The JDK, too, reads it only once. */
    private static final boolean IPV4_ONLY = Boolean.getBoolean("java.net.preferIPv4Stack");

    private final Kernel kernel;

    /** Where a call's address or option value goes, and its length. */
    private final long value;

    private final long length;
    private byte[] lastLocal = {};

    Sockets(Kernel kernel) {
        this.kernel = kernel;
        value = kernel.scratch;
        length = kernel.scratch + SockAddr.MAX_BYTES;
    }

    /** Accepted TCP sockets inherit their options from the listening one, which saves calls for each connection. */
    ListeningSocket bind(SocketAddress address, SocketOptions options, int backlog) throws IOException {
        int fd = open(address, SOCK_STREAM, options);
        try {
            if (address instanceof UnixDomainSocketAddress path) {
                SocketFile.removeIfStale(path);
            } else {
                set(fd, SOL_SOCKET, SO_REUSEADDR, 1);
            }
            check(kernel.call(Kernel.BIND, fd, value, SockAddr.put(value, address)));
            check(kernel.call(Kernel.LISTEN, fd, backlog, 0));
            return new ListeningSocket(fd, localAddress(fd), options);
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
    }

    /** An IPv6 socket carries IPv4 too, so it gets the multicast options of both. */
    LinuxSocket bindDatagrams(InetSocketAddress address, @Nullable InetSocketAddress peer, Datagrams.Options options)
            throws IOException {
        int fd = open(address, SOCK_DGRAM, options.common());
        try {
            int via =
                    options.multicastVia() == null ? 0 : options.multicastVia().getIndex();
            setIfPositive(fd, SOL_SOCKET, SO_BROADCAST, options.broadcast() ? 1 : 0);
            setIfPositive(fd, SOL_SOCKET, SO_REUSEADDR, options.common().reusePort() ? 1 : 0);
            int learnsLocalAddress = peer == null && address.getAddress().isAnyLocalAddress() ? 1 : 0;
            setIfPositive(fd, IPPROTO_IP, IP_PKTINFO, learnsLocalAddress);
            set(fd, IPPROTO_IP, IP_MULTICAST_TTL, options.multicastHops());
            ignoreOthersGroups(fd, IPPROTO_IP, IP_MULTICAST_ALL);
            setMulticastRequest(fd, IP_MULTICAST_IF, new byte[Integer.BYTES], via);
            if (SockAddr.family(address) == SockAddr.AF_INET6) {
                setIfPositive(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, learnsLocalAddress);
                set(fd, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, options.multicastHops());
                ignoreOthersGroups(fd, IPPROTO_IPV6, IPV6_MULTICAST_ALL);
                setIfPositive(fd, IPPROTO_IPV6, IPV6_MULTICAST_IF, via);
            }
            check(kernel.call(Kernel.BIND, fd, value, SockAddr.put(value, address)));
            if (peer != null) {
                check(kernel.call(Kernel.CONNECT, fd, value, SockAddr.put(value, peer)));
            }
            byte[] local = localAddress(fd);
            return new LinuxSocket(fd, local, 0, local);
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
    }

    /** One pair of options would serve both families, but gVisor lacks it. */
    void membership(int fd, InetAddress group, NetworkInterface via, boolean member) throws IOException {
        byte[] address = group.getAddress();
        if (group instanceof Inet6Address) {
            Memory.putBytes(value, address);
            Memory.putInt(value + address.length, via.getIndex());
            int option = member ? IPV6_ADD_MEMBERSHIP : IPV6_DROP_MEMBERSHIP;
            setValue(fd, IPPROTO_IPV6, option, address.length + Integer.BYTES);
        } else {
            setMulticastRequest(fd, member ? IP_ADD_MEMBERSHIP : IP_DROP_MEMBERSHIP, address, via.getIndex());
        }
    }

    /** Sets an option whose value is an {@code ip_mreqn}. */
    private void setMulticastRequest(int fd, int option, byte[] group, int interfaceIndex) throws IOException {
        Memory.putBytes(value, group);
        Memory.putInt(value + 4, 0);
        Memory.putInt(value + 8, interfaceIndex);
        setValue(fd, IPPROTO_IP, option, 12);
    }

    /** Linux would deliver the groups that any socket on the host has joined. gVisor neither does, nor has the option. */
    private void ignoreOthersGroups(int fd, int level, int option) throws IOException {
        Memory.putInt(value, 0);
        long result = kernel.call(Kernel.SETSOCKOPT, fd, level, option, value, Integer.BYTES, 0);
        Errno.check("setsockopt", result == -Errno.ENOPROTOOPT ? 0 : result);
    }

    /** Returns a socket that has begun to connect. */
    int connect(SocketAddress address, SocketOptions options) throws IOException {
        int fd = open(address, SOCK_STREAM, options);
        long result;
        try {
            if (options.localAddress() != null && address instanceof InetSocketAddress) {
                bindClient(fd, options.localAddress());
            }
            result = kernel.call(Kernel.CONNECT, fd, value, SockAddr.put(value, address));
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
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
        return LinuxSocket.connected(fd, local, value);
    }

    /** How many connections wait to be accepted; or, if the kernel does not tell, very many. */
    int waiting(ListeningSocket listener) {
        Memory.putInt(length, TCP_INFO_WAITING + Integer.BYTES);
        long result = kernel.call(Kernel.GETSOCKOPT, listener.fd, IPPROTO_TCP, TCP_INFO, value, length, 0);
        return result < 0 || listener.isUnix() ? Integer.MAX_VALUE : Memory.getInt(value + TCP_INFO_WAITING);
    }

    /** Returns the next connection, or null if none waits. */
    @Nullable
    LinuxSocket accept(ListeningSocket listener) throws IOException {
        Memory.putInt(length, SockAddr.MAX_BYTES);
        long fd = kernel.call(Kernel.ACCEPT4, listener.fd, value, length, FLAGS, 0, 0);
        return isNothingToAccept(fd) ? null : accepted(check(fd), value, listener);
    }

    static boolean isNothingToAccept(long result) {
        return result == -Errno.EAGAIN || result == -Errno.ECONNABORTED || result == -Errno.EINTR;
    }

    /** Both addresses are taken now, since neither can be asked for once the connection has been reset or closed. */
    LinuxSocket accepted(int fd, long remoteAt, ListeningSocket listener) throws IOException {
        try {
            var socket = LinuxSocket.connected(fd, listener.wildcard ? localAddress(fd) : listener.local, remoteAt);
            if (socket.isUnix()) {
                sizeBuffers(fd, listener.options);
            }
            return socket;
        } catch (IOException | OutOfMemoryError e) {
            kernel.close(fd);
            throw e;
        }
    }

    int send(int fd, long address, int size, boolean more) throws IOException {
        return sent(kernel.call(Kernel.SENDTO, fd, address, size, sendFlags(more), 0, 0));
    }

    /** Sends two runs of bytes in one call. */
    int sendBoth(int fd, long first, int firstSize, long second, int secondSize) throws IOException {
        long vector = kernel.scratch + Kernel.MESSAGE_BYTES;
        Kernel.putMessage(kernel.scratch, vector, 2, 0, 0);
        Kernel.putVector(vector, first, firstSize);
        Kernel.putVector(vector + Kernel.VECTOR_BYTES, second, secondSize);
        return sent(kernel.call(Kernel.SENDMSG, fd, kernel.scratch, sendFlags(false)));
    }

    /** If {@code more} follows at once, a last packet that is not full waits for that. */
    static int sendFlags(boolean more) {
        return MSG_DONTWAIT_NOSIGNAL | (more ? MSG_MORE : 0);
    }

    /** How many bytes a call that sends has taken. */
    static int sent(long result) throws Errno {
        return result == -Errno.EAGAIN ? 0 : check(result);
    }

    void shutdownOutput(int fd) throws IOException {
        check(kernel.call(Kernel.SHUTDOWN, fd, SHUT_WR, 0));
    }

    /** Whether the kernel holds received bytes, also behind an urgent one. It leaves a pending error for a read to find. */
    boolean hasInput(int fd) {
        Memory.putInt(value, fd);
        Memory.putInt(value + Integer.BYTES, ReadyStream.INPUT);
        Kernel.putTime(length, 0);
        return kernel.call(Kernel.PPOLL, value, 1, length) != 0;
    }

    int unacknowledgedBytes(int fd) {
        return kernel.call(Kernel.IOCTL, fd, SIOCOUTQ, value) < 0 ? 0 : Memory.getInt(value);
    }

    /** The socket's pending error, which no other call then reports. */
    @Nullable
    Errno takeError(int fd) {
        try {
            check(-get(fd, SOL_SOCKET, SO_ERROR));
            return null;
        } catch (Errno error) {
            return error;
        }
    }

    int get(int fd, int level, int option) throws Errno {
        Memory.putInt(length, Integer.BYTES);
        Errno.check("getsockopt", kernel.call(Kernel.GETSOCKOPT, fd, level, option, value, length, 0));
        return Memory.getInt(value);
    }

    /** Without the option, each connection would take a port for itself, and not only towards its own server. */
    private void bindClient(int fd, InetSocketAddress local) throws IOException {
        Memory.putInt(value, 1);
        kernel.call(Kernel.SETSOCKOPT, fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, value, Integer.BYTES, 0);
        Errno.check("bind to " + local, kernel.call(Kernel.BIND, fd, value, SockAddr.put(value, local)));
    }

    private int open(SocketAddress address, int type, SocketOptions options) throws IOException {
        int family = SockAddr.family(address);
        if (family == SockAddr.AF_INET6 && IPV4_ONLY) {
            throw new UnsupportedOperationException("java.net.preferIPv4Stack rules out " + address);
        }
        long result = kernel.call(Kernel.SOCKET, family, type | FLAGS, 0);
        if (result == -Errno.EAFNOSUPPORT) {
            throw new UnsupportedOperationException("this system has no sockets for " + address);
        }
        int fd = check(result);
        try {
            sizeBuffers(fd, options);
            if (family == SockAddr.AF_UNIX) {
                return fd;
            }
            if (family == SockAddr.AF_INET6) {
                set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
                setIfPositive(fd, IPPROTO_IPV6, IPV6_TCLASS, options.trafficClass());
            }
            setIfPositive(fd, IPPROTO_IP, IP_TOS, options.trafficClass());
            setIfPositive(fd, IPPROTO_TCP, TCP_NODELAY, options.noDelay() ? 1 : 0);
            // Without it, UringTransport.receiveNow takes another read to see that the socket is empty.
            Memory.putInt(value, 1);
            kernel.call(Kernel.SETSOCKOPT, fd, IPPROTO_TCP, TCP_INQ, value, Integer.BYTES, 0);
            setIfPositive(fd, SOL_SOCKET, SO_KEEPALIVE, options.keepAlive() ? 1 : 0);
            setIfPositive(fd, IPPROTO_TCP, TCP_KEEPIDLE, options.liveness().idleSeconds());
            setIfPositive(fd, IPPROTO_TCP, TCP_KEEPINTVL, options.liveness().intervalSeconds());
            setIfPositive(fd, IPPROTO_TCP, TCP_KEEPCNT, options.liveness().probes());
            setIfPositive(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, options.liveness().userTimeoutMillis());
            setIfPositive(fd, SOL_SOCKET, SO_REUSEPORT, options.reusePort() ? 1 : 0);
            return fd;
        } catch (IOException e) {
            kernel.close(fd);
            throw e;
        }
    }

    private void sizeBuffers(int fd, SocketOptions options) throws IOException {
        setIfPositive(fd, SOL_SOCKET, SO_SNDBUF, options.sendBufferBytes());
        setIfPositive(fd, SOL_SOCKET, SO_RCVBUF, options.receiveBufferBytes());
    }

    private void setIfPositive(int fd, int level, int option, int setting) throws IOException {
        if (setting > 0) {
            set(fd, level, option, setting);
        }
    }

    private void set(int fd, int level, int option, int setting) throws IOException {
        Memory.putInt(value, setting);
        setValue(fd, level, option, Integer.BYTES);
    }

    private void setValue(int fd, int level, int option, int bytes) throws IOException {
        Errno.check("setsockopt", kernel.call(Kernel.SETSOCKOPT, fd, level, option, value, bytes, 0));
    }

    /** A server's connections mostly have the same one, and then share it. */
    private byte[] localAddress(int fd) throws IOException {
        // A peer's address may be waiting in the first half of the scratch memory.
        long at = length + Long.BYTES;
        long lengthAt = at + SockAddr.MAX_BYTES;
        Memory.putInt(lengthAt, SockAddr.MAX_BYTES);
        check(kernel.call(Kernel.GETSOCKNAME, fd, at, lengthAt));
        byte[] local = SockAddr.copy(at, lengthAt);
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
