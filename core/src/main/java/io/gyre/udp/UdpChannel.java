package io.gyre.udp;

import io.gyre.buffer.Bytes;
import io.gyre.channel.CloseReason;
import io.gyre.loop.EventLoop;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A UDP socket. Every method may be called from any thread, calls take effect in order, and none runs a callback before
 * it returns.
 */
public sealed interface UdpChannel extends AutoCloseable permits UdpLink {
    /**
     * Queues a datagram, to be sent before the loop next sleeps. If it cannot be sent, {@code onError} is told.
     *
     * @return false, with the datagram dropped, if the channel is closed or {@code maxQueuedOutputBytes} are waiting
     */
    boolean write(Datagram datagram);

    /**
     * As {@link #write(Datagram)}, to a connected channel's peer.
     *
     * @throws IllegalStateException if the channel is not connected
     */
    boolean write(Bytes payload);

    /** As {@link #write(Datagram)}, and tells when the kernel has taken it. A failure goes to the future alone. */
    CompletableFuture<@Nullable Void> send(Datagram datagram);

    /** Whether less than half of {@code maxQueuedOutputBytes} waits. After false, {@code onWritable} comes. */
    boolean isWritable();

    /** Whether the channel has not yet begun to close. */
    boolean isOpen();

    /** Delivers nothing until {@link #resumeReading}. The kernel drops what its buffer cannot hold meanwhile. */
    void pauseReading();

    /** Undoes {@link #pauseReading}. */
    void resumeReading();

    /**
     * Receives a multicast group's datagrams to this port on an interface. Bind to a wildcard address or the group's.
     */
    CompletableFuture<@Nullable Void> joinGroup(InetAddress group, NetworkInterface via);

    /** Undoes {@link #joinGroup}. */
    CompletableFuture<@Nullable Void> leaveGroup(InetAddress group, NetworkInterface via);

    /** This end's address. */
    InetSocketAddress localAddress();

    /** The peer's address, or null if the channel is not connected. */
    @Nullable
    InetSocketAddress remoteAddress();

    /** The loop that runs the callbacks. */
    EventLoop loop();

    /** Completes when the socket is closed and {@code onClose} has run. */
    CompletableFuture<CloseReason> closed();

    /** Discards input from now on, sends what was written for up to two seconds, and closes. It does not wait. */
    @Override
    void close();
}
