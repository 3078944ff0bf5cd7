package io.gyre.spi.stream;

import io.gyre.buffer.Buffer;
import io.gyre.channel.PeerCredentials;
import io.gyre.loop.EventLoop;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import org.jspecify.annotations.Nullable;

/**
 * What a channel's bytes come from and go to: a socket, or a stream inside another channel. It only moves bytes. All
 * but the addresses belong to the loop that it is attached to.
 *
 * <p>{@code onSent} and {@code onSendFailed} may come from inside {@link #send}. No other event may come from inside a
 * call of the channel's, since those run its callbacks.
 */
public interface ChannelIo {
    SocketAddress localAddress();

    SocketAddress remoteAddress();

    /** Those of a Unix socket's peer, or null. Only before {@link #close}. */
    default @Nullable PeerCredentials peerCredentials() {
        return null;
    }

    /** Begins to work on a loop, with reading off. */
    void attach(EventLoop loop, Events events) throws IOException;

    /** Has {@code onReadable} called whenever there may be input, until that asks for none. */
    void resumeReading();

    /** Looks for input and for room now, so that the next turn's tasks come after whatever the peer has done so far. */
    void poll();

    /** Takes what it can from the front of the queue, which the channel shortens at each {@code onSent}. */
    void send(SegmentQueue queue);

    /**
     * Offers up to {@code most} bytes of input that is being passed on unread. It may consume any of them, by sending them
     * after all that is queued, or by adding them to the queue.
     */
    default void forward(SegmentQueue queue, Buffer input, int most) {}

    /** Sends EOF, after all that it has taken. */
    void shutdownOutput() throws IOException;

    /** How much of what it has taken may not have reached the peer. */
    long undeliveredBytes();

    /** Whether {@link #undeliveredBytes} is known, as opposed to a guess. */
    default boolean confirmsDelivery() {
        return true;
    }

    /**
     * Stops working on its loop. Returns true if that is done, or else {@code onDetached} comes.
     *
     * @param closing whether {@link #close} follows, as opposed to {@link #attach} on another loop
     */
    boolean detach(boolean closing);

    /** Ends it, when it is not attached. After a reset, the peer does not take what it got for the whole. */
    void close(boolean reset);

    /** Another I/O on the same loop, with nothing queued, to which the next bytes may go without being delivered. */
    interface Shortcut {
        ChannelIo target();

        int maxBytes();

        /** The target has taken so many. */
        void onPassed(int count);
    }

    /** What happens to it. */
    interface Events {
        /** Input may be waiting. Returns how much may be delivered; 0 turns reading off. */
        int onReadable();

        /** It may ask this after {@link #onReadable}. The answer holds for one read. */
        @Nullable
        Shortcut shortcut();

        /** Bytes arrived. The memory is valid until this returns. */
        void onReceived(ByteBuffer memory, int offset, int length);

        /** Nothing more is received: with null because of the peer's EOF, and otherwise because of that failure. */
        void onEndOfInput(@Nullable IOException failure);

        /** It has taken so many bytes, perhaps none. If it is {@code blocked}, it refused more. */
        void onSent(int count, boolean blocked);

        /** Nothing more can be sent. A {@link FileSystemException} is a file's fault, and not the connection's. */
        void onSendFailed(IOException cause);

        /** Another {@link #send} is worth trying. */
        void onSendable();

        /** The last event. */
        void onDetached();
    }
}
