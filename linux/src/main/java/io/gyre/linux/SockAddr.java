package io.gyre.linux;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The kernel's {@code sockaddr_in}, {@code sockaddr_in6} and {@code sockaddr_un}. */
final class SockAddr {
    static final int AF_UNIX = 1;
    static final int AF_INET = 2;
    static final int AF_INET6 = 10;
    static final int MAX_BYTES = 112;
    static final int V6_BYTES = 28;

    private static final int V4_BYTES = 16;
    private static final int V4_USED_BYTES = 8;
    private static final int FAMILY_BYTES = 2;

    /** As in the JDK, so that a path that works on one transport works on all. */
    private static final int MAX_PATH_BYTES = 106;

    private SockAddr() {}

    static int family(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            return inet.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
        }
        return AF_UNIX;
    }

    /** Writes an address, and returns its length. */
    static int put(long at, SocketAddress address) throws SocketException {
        Memory.putShort(at, family(address));
        if (!(address instanceof InetSocketAddress inet)) {
            byte[] path = Kernel.pathBytes(((UnixDomainSocketAddress) address).getPath());
            if (path.length - 1 > MAX_PATH_BYTES) {
                throw new SocketException("Unix domain path too long");
            }
            if (path.length == 1) {
                // The kernel would take it for a name in its abstract namespace.
                throw new SocketException("the path is empty");
            }
            Memory.putBytes(at + FAMILY_BYTES, path);
            return FAMILY_BYTES + path.length;
        }
        Memory.putShort(at + 2, Short.reverseBytes((short) inet.getPort()));
        if (inet.getAddress() instanceof Inet6Address v6) {
            Memory.putInt(at + 4, 0);
            Memory.putBytes(at + 8, v6.getAddress());
            Memory.putInt(at + 24, v6.getScopeId());
            return V6_BYTES;
        }
        Memory.putBytes(at + 4, inet.getAddress().getAddress());
        Memory.putLong(at + 8, 0);
        return V4_BYTES;
    }

    /** Copies the meaningful part of an address whose length the kernel has written, for {@link #decode}. */
    static byte[] copy(long at, long lengthAt) {
        int length = (short) Memory.getInt(at) == AF_INET ? V4_USED_BYTES : Memory.getInt(lengthAt);
        return Memory.getBytes(at, Math.clamp(length, FAMILY_BYTES, MAX_BYTES));
    }

    static SocketAddress decode(byte[] raw) {
        if (raw[0] == AF_UNIX) {
            // A socket without a name, or with an abstract one, gets the empty path.
            String path = new String(raw, FAMILY_BYTES, raw.length - FAMILY_BYTES, Kernel.PATH_CHARSET) + '\0';
            return UnixDomainSocketAddress.of(path.substring(0, path.indexOf('\0')));
        }
        ByteBuffer bytes = ByteBuffer.wrap(raw);
        int port = Short.toUnsignedInt(bytes.getShort(2));
        boolean v6 = raw[0] == AF_INET6;
        byte[] host = v6 ? Arrays.copyOfRange(raw, 8, 24) : Arrays.copyOfRange(raw, 4, 8);
        int scope = v6 ? bytes.order(ByteOrder.LITTLE_ENDIAN).getInt(24) : 0;
        return new InetSocketAddress(host(host, scope), port);
    }

    static InetAddress host(byte[] host, int scope) {
        try {
            return scope == 0 ? InetAddress.getByAddress(host) : Inet6Address.getByAddress(null, host, scope);
        } catch (UnknownHostException wrongLength) {
            throw new IllegalStateException(wrongLength);
        }
    }
}
