package io.gyre.linux;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The kernel's {@code sockaddr_in} and {@code sockaddr_in6}. */
final class SockAddr {
    static final int AF_INET = 2;
    static final int AF_INET6 = 10;
    static final int MAX_BYTES = 28;

    private static final int V4_BYTES = 16;
    private static final int V4_USED_BYTES = 8;

    private SockAddr() {}

    static int family(InetSocketAddress address) {
        return address.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
    }

    /** Writes an address, and returns its length. */
    static int put(long at, InetSocketAddress address) {
        ByteBuffer bytes = ByteBuffer.allocate(MAX_BYTES);
        bytes.put((byte) family(address)).put((byte) 0).putShort((short) address.getPort());
        if (address.getAddress() instanceof Inet6Address v6) {
            bytes.putInt(0).put(v6.getAddress()).order(ByteOrder.LITTLE_ENDIAN).putInt(v6.getScopeId());
        } else {
            bytes.put(address.getAddress().getAddress());
        }
        Memory.putBytes(at, bytes.array());
        return family(address) == AF_INET6 ? MAX_BYTES : V4_BYTES;
    }

    /** Copies the meaningful part of an address, for {@link #decode}. */
    static byte[] copy(long at) {
        return Memory.getBytes(at, (short) Memory.getInt(at) == AF_INET6 ? MAX_BYTES : V4_USED_BYTES);
    }

    static InetSocketAddress decode(byte[] raw) {
        ByteBuffer bytes = ByteBuffer.wrap(raw);
        int port = Short.toUnsignedInt(bytes.getShort(2));
        boolean v6 = raw.length == MAX_BYTES;
        byte[] host = v6 ? Arrays.copyOfRange(raw, 8, 24) : Arrays.copyOfRange(raw, 4, 8);
        int scope = v6 ? bytes.order(ByteOrder.LITTLE_ENDIAN).getInt(24) : 0;
        try {
            return new InetSocketAddress(
                    scope == 0 ? InetAddress.getByAddress(host) : Inet6Address.getByAddress(null, host, scope), port);
        } catch (UnknownHostException wrongLength) {
            throw new IllegalStateException(wrongLength);
        }
    }
}
