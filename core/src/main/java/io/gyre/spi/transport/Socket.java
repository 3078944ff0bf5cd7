package io.gyre.spi.transport;

import io.gyre.channel.PeerCredentials;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** An open socket that belongs to no thread, so that it can pass from loop to loop. Its addresses outlive it. */
public interface Socket {
    /** The local address. */
    SocketAddress localAddress();

    /** The peer's address. Not for a listening socket. */
    SocketAddress remoteAddress();

    /** Those of a Unix socket's peer, or null. Only while it is open. */
    default @Nullable PeerCredentials peerCredentials() {
        return null;
    }

    /** Closes it. Called once, when no transport holds it. */
    void close();

    /** As {@link #close}, but the kernel drops what is unsent and resets the connection. */
    void reset();
}
