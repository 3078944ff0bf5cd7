package io.gyre.spi.transport;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * One loop's I/O and clock. A transport only moves bytes: queues, pausing and closing are the channel's business.
 *
 * <p>The contract, which the {@code contract} module tests:
 *
 * <ul>
 *   <li>All methods but {@link #nanoTime}, {@link #wakeUp}, {@link #rebuilds} and {@link #accepts} are called by
 *       the thread that opened it.
 *   <li>Events are raised only inside {@link #dispatch} and {@link #close}. They may call back into the transport.
 *   <li>One dispatch does a bounded amount of work for each socket.
 *   <li>A transport borrows sockets. Their owner closes them, after the transport has said that it has let go.
 * </ul>
 */
public interface Transport {
    /** A timeout that never passes. */
    long FOREVER = Long.MAX_VALUE;

    /** The monotonic clock, with the same origin on every loop. */
    default long nanoTime() {
        return System.nanoTime();
    }

    /**
     * Submits what was asked for, then waits until there are events, {@link #wakeUp} is called or the timeout passes.
     * It may return early. An exception means that the transport cannot go on.
     */
    void poll(long timeoutNanos) throws IOException;

    /** Whether the next poll has work to do, and so would not wait. It may be wrongly false. */
    default boolean isBusy() {
        return false;
    }

    /** What it does badly on this system, if anything. It is then used only when it is asked for by name. */
    default @Nullable String drawback() {
        return null;
    }

    /** How often it has replaced its selector, if it has one. Any thread may ask. */
    default long rebuilds() {
        return 0;
    }

    /** Raises the events that the last poll found, and returns whether there were any. */
    boolean dispatch();

    /** Ends the current poll, or the next. Never called during or after {@link #close}. */
    void wakeUp();

    /** Whether this transport can take over the sockets of another. */
    boolean accepts(Transport other);

    /**
     * Opens a listening socket. The sockets accepted from it have the given options.
     *
     * @throws UnsupportedOperationException if the system lacks the address's family
     */
    Socket bind(SocketAddress address, SocketOptions options, int backlog) throws IOException;

    /** Prepares to accept from a listening socket, which other loops may share. Accepting starts off. */
    Listener listen(Socket socket, Listener.Events events) throws IOException;

    /** Starts to connect. */
    Dial connect(SocketAddress address, SocketOptions options, Dial.Events events) throws IOException;

    /** Prepares to move a connected socket's bytes. Receiving starts off. */
    Stream attach(Socket socket, Stream.Events events) throws IOException;

    /**
     * Opens a UDP socket, connected if there is a peer. Receiving starts off.
     *
     * @throws UnsupportedOperationException if the system lacks the address's family
     */
    Datagrams openDatagrams(
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            Datagrams.Options options,
            Datagrams.Events events)
            throws IOException;

    /** Closes a socket that has been detached, at the latest in the next poll. */
    default void discard(Socket socket) {
        socket.close();
    }

    /**
     * Finishes every detach and cancel that is under way, raising their events, and frees the transport. Everything has
     * been detached or cancelled before. It must work after {@link #poll} has failed.
     */
    void close();
}
