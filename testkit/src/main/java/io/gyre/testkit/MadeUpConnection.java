package io.gyre.testkit;

import io.gyre.channel.Attribute;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Connection;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.GuardedFuture;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A connection with no channel behind it, which never closes. Any thread may call it. */
record MadeUpConnection(long id, SocketAddress remoteAddress, EventLoop loop, Map<Attribute<?>, Object> attributes)
        implements Connection {
    /** Real connections count upwards. */
    private static final AtomicLong IDS = new AtomicLong();

    MadeUpConnection(SocketAddress remoteAddress, EventLoop loop) {
        this(IDS.decrementAndGet(), remoteAddress, loop, new ConcurrentHashMap<>());
    }

    @Override
    public SocketAddress localAddress() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 80);
    }

    @Override
    public CompletableFuture<CloseReason> closed() {
        return new GuardedFuture<>();
    }

    @Override
    @SuppressWarnings("unchecked") // set stores only a T under an Attribute<T>
    public <T> @Nullable T get(Attribute<T> attribute) {
        return (T) attributes.get(attribute);
    }

    @Override
    public <T> void set(Attribute<T> attribute, @Nullable T value) {
        attributes.compute(attribute, (_, _) -> value);
    }

    @Override
    public String toString() {
        return "a made-up connection with " + remoteAddress;
    }
}
