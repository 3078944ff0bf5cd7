package io.gyre.spi.transport;

import io.gyre.buffer.Bytes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A UDP socket on one transport, which owns it. */
public interface Datagrams {
    /** More than any datagram holds, so that none is ever cut. */
    int SLOT_BYTES = 64 * 1024;

    /** The most datagrams that one turn brings, or one {@link #send} takes. */
    int BATCH = 32;

    /** The local address. */
    InetSocketAddress localAddress();

    /** Turns the standing order to receive on or off. The rest of a batch may still arrive after it is turned off. */
    void receiving(boolean on);

    /**
     * Offers datagrams to the kernel, and returns how many it took, perhaps none.
     *
     * @throws PortUnreachableException if an earlier datagram was refused; none was taken, and none is at fault
     * @throws IOException if the first cannot be sent
     */
    int send(Batch batch, int count) throws IOException;

    /** Asks for one {@code onSendable}, when the kernel has room again. */
    void awaitSendable();

    /** Joins or leaves a multicast group. */
    void membership(InetAddress group, NetworkInterface via, boolean member) throws IOException;

    /** Closes the socket; no other call follows. Returns true if that is done, or else {@code onClosed} comes. */
    boolean close();

    /**
     * What to set on a socket before it binds.
     *
     * @param common the buffers' sizes, {@code reusePort} and the traffic class
     * @param broadcast {@code SO_BROADCAST}
     * @param multicastVia where multicast datagrams leave, or null for the system's choice
     * @param multicastHops how many routers they may pass
     */
    record Options(
            SocketOptions common,
            boolean broadcast,
            @Nullable NetworkInterface multicastVia,
            int multicastHops) {}

    /** Datagrams to send. */
    interface Batch {
        /** The bytes of one. */
        Bytes payload(int index);

        /** Where it goes, or null on a connected socket. */
        @Nullable
        InetSocketAddress target(int index);

        /** The local address that it leaves from if the socket has many, or null for the system's choice. */
        @Nullable
        InetAddress source(int index);
    }

    /** What happens to the socket. */
    interface Events {
        /**
         * A datagram arrived. The memory is valid until this returns.
         *
         * @param local the address that it came to, if the socket has many and the transport can tell
         */
        void onReceived(ByteBuffer memory, int offset, int length, InetSocketAddress from, @Nullable InetAddress local);

        /** The network reported an error, which concerns one datagram. */
        void onReceiveFailed(IOException cause);

        /** The socket can no longer be watched, and must be closed. */
        void onBroken(IOException cause);

        /** Another send is worth trying. */
        void onSendable();

        /** The last event. */
        void onClosed();
    }
}
