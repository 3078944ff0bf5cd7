package io.gyre.udp;

import io.gyre.channel.CloseReason;
import java.net.PortUnreachableException;

/** Receives a UDP socket's datagrams. The callbacks run on its loop, one at a time, and must not block. */
@FunctionalInterface
public interface UdpHandler {
    /** The socket is ready. It comes before any datagram. */
    default void onOpen(UdpChannel channel) throws Exception {}

    /** A whole datagram has arrived. */
    void onRead(UdpChannel channel, Datagram datagram) throws Exception;

    /** The channel has room for output again. */
    default void onWritable(UdpChannel channel) throws Exception {}

    /**
     * A callback threw, a datagram failed ({@link DatagramException}), or a connected channel's peer has nothing on its
     * port ({@link PortUnreachableException}). What this throws, as it does by default, is logged. The channel stays
     * open either way: it serves every peer, and one of them must not be able to end it.
     */
    default void onError(UdpChannel channel, Exception cause) throws Exception {
        throw cause;
    }

    /** The socket is closed. It comes exactly once, and last. */
    default void onClose(UdpChannel channel, CloseReason reason) throws Exception {}
}
