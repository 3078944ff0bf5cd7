package io.gyre.linux;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The control messages that tell a datagram's local address: {@code in_pktinfo} and {@code in6_pktinfo}. */
final class PacketInfo {
    /** Room for one of each, which is what an IPv6 socket gets with an IPv4 datagram. */
    static final int MAX_BYTES = 72;

    private static final int IPV6_PKTINFO = 50;
    private static final int HEADER_BYTES = 16;
    private static final int V4_BYTES = 12;
    private static final int V6_BYTES = 20;
    private static final int V6_ADDRESS_BYTES = 16;

    private PacketInfo() {}

    /** Writes the message that sends a datagram from an address, and returns its length. */
    static int put(long at, InetAddress source) {
        long data = at + HEADER_BYTES;
        if (source instanceof Inet6Address v6) {
            Memory.putBytes(data, v6.getAddress());
            Memory.putInt(data + V6_ADDRESS_BYTES, v6.getScopeId());
            return putHeader(at, Sockets.IPPROTO_IPV6, IPV6_PKTINFO, V6_BYTES);
        }
        Memory.clear(data, V4_BYTES);
        Memory.putBytes(data + 4, source.getAddress());
        return putHeader(at, Sockets.IPPROTO_IP, Sockets.IP_PKTINFO, V4_BYTES);
    }

    /** The address to answer a datagram from, or null if the system is to choose. */
    static @Nullable InetAddress decode(byte[] messages) {
        ByteBuffer bytes = ByteBuffer.wrap(messages).order(ByteOrder.nativeOrder());
        InetAddress found = null;
        for (int at = 0; at + HEADER_BYTES < messages.length; at += (bytes.getInt(at) + 7) & -8) {
            int data = at + HEADER_BYTES;
            if (bytes.getInt(at + 8) == Sockets.IPPROTO_IP) {
                // Not the header's destination, which may be a broadcast, but the local address that stands for it.
                found = SockAddr.host(Arrays.copyOfRange(messages, data + 4, data + 8), 0);
                break;
            }
            byte[] host = Arrays.copyOfRange(messages, data, data + V6_ADDRESS_BYTES);
            boolean scoped = SockAddr.host(host, 0).isLinkLocalAddress();
            found = SockAddr.host(host, scoped ? bytes.getInt(data + V6_ADDRESS_BYTES) : 0);
        }
        return found == null || found.isMulticastAddress() || found.isAnyLocalAddress() ? null : found;
    }

    private static int putHeader(long at, int level, int type, int dataBytes) {
        Memory.putLong(at, HEADER_BYTES + dataBytes);
        Memory.putInt(at + 8, level);
        Memory.putInt(at + 12, type);
        return HEADER_BYTES + dataBytes;
    }
}
