package io.gyre.channel;

import io.gyre.reactor.GuardedFuture;
import io.gyre.reactor.Resident;
import io.gyre.transport.Socket;
import java.net.SocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link Link} that any thread may use: who the connection is, and what users have attached to it. Most
 * connections have no attributes and nobody waiting for their end, so both are made on demand.
 */
abstract sealed class Identity extends Resident implements Connection permits Link {
    private static final AtomicLong IDS = new AtomicLong();

    final Socket socket;
    private final long id = IDS.incrementAndGet();
    private volatile @Nullable Extras extras;
    private volatile @Nullable CloseReason finalReason;

    private static final class Extras {
        final GuardedFuture<CloseReason> closed = new GuardedFuture<>();
        final Map<Attribute<?>, Object> attributes = new HashMap<>(2); // guarded by itself
    }

    Identity(Socket socket) {
        this.socket = socket;
    }

    @Override
    public final long id() {
        return id;
    }

    @Override
    public final SocketAddress localAddress() {
        return socket.localAddress();
    }

    @Override
    public final SocketAddress remoteAddress() {
        return socket.remoteAddress();
    }

    /** A copy, so that one caller's {@code cancel} or {@code orTimeout} does not reach the others. */
    @Override
    public final CompletableFuture<CloseReason> closed() {
        GuardedFuture<CloseReason> closed = extras().closed;
        CloseReason reason = finalReason;
        return reason != null ? GuardedFuture.of(reason) : closed.copy();
    }

    @Override
    @SuppressWarnings("unchecked") // set stores only a T under an Attribute<T>
    public final <T> @Nullable T get(Attribute<T> attribute) {
        Extras seen = extras;
        if (seen == null) {
            return null;
        }
        synchronized (seen.attributes) {
            return (T) seen.attributes.get(attribute);
        }
    }

    @Override
    public final <T> void set(Attribute<T> attribute, @Nullable T value) {
        Map<Attribute<?>, Object> attributes = extras().attributes;
        synchronized (attributes) {
            attributes.compute(Objects.requireNonNull(attribute, "attribute"), (_, _) -> value);
        }
    }

    @Override
    public final String toString() {
        return "connection " + id + " with " + remoteAddress();
    }

    final void announceClosed(CloseReason reason) {
        finalReason = reason;
        Extras seen = extras;
        if (seen != null) {
            seen.closed.complete(reason);
        }
    }

    private Extras extras() {
        // The socket is the lock, because users can lock the connection.
        synchronized (socket) {
            Extras seen = extras;
            if (seen == null) {
                seen = new Extras();
                extras = seen;
            }
            return seen;
        }
    }
}
