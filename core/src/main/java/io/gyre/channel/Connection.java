package io.gyre.channel;

import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.Checks;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What all layers of a pipeline share. It stays the same through upgrades and the hand-over to a worker. Every method
 * may be called from any thread, also after the connection has closed.
 */
public interface Connection {
    /** A number that no other connection in this JVM has. */
    long id();

    /** This end's address. */
    SocketAddress localAddress();

    /** The peer's address. The client of a Unix socket has an empty path. */
    SocketAddress remoteAddress();

    /**
     * This end's IP address and port.
     *
     * @throws IllegalStateException on a Unix socket
     */
    default InetSocketAddress localInetAddress() {
        return Checks.inet(localAddress());
    }

    /**
     * The peer's IP address and port.
     *
     * @throws IllegalStateException on a Unix socket
     */
    default InetSocketAddress remoteInetAddress() {
        return Checks.inet(remoteAddress());
    }

    /** The loop that runs this connection's callbacks. It changes only when the connection is admitted. */
    EventLoop loop();

    /** Completes when the socket is closed and the loop has run {@code onClose}. */
    CompletableFuture<CloseReason> closed();

    /** An attribute's value, or null if it has none. */
    <T> @Nullable T get(Attribute<T> attribute);

    /** Gives an attribute a value, or with null removes it. */
    <T> void set(Attribute<T> attribute, @Nullable T value);
}
