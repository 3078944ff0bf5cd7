package io.gyre.udp;

import io.gyre.internal.connect.Lookups;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.transport.Datagrams;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sets up and opens UDP sockets. For one thread at a time, which may be any. */
public final class UdpBootstrap {
    private static final int LONGEST_DATAGRAM_BYTES = 65_535;

    private final Supplier<EventLoop> loops;
    private @Nullable UdpHandler handler;
    private int maxDatagramBytes = LONGEST_DATAGRAM_BYTES;
    private long maxQueuedOutputBytes = 4L << 20;
    private int sendBufferBytes;
    private int receiveBufferBytes;
    private int trafficClass;
    private boolean reusePort;
    private boolean broadcast;
    private @Nullable NetworkInterface multicastVia;
    private int multicastHops = 1;

    /** Sockets will run on the group's loops, each in turn. */
    public UdpBootstrap(EventLoopGroup group) {
        loops = group::next;
    }

    /** Sockets will run on the given loop. */
    public UdpBootstrap(EventLoop loop) {
        Objects.requireNonNull(loop, "loop");
        loops = () -> loop;
    }

    /** What receives the datagrams. Required. */
    public UdpBootstrap handle(UdpHandler handler) {
        this.handler = Objects.requireNonNull(handler, "handler");
        return this;
    }

    /** A longer datagram is dropped, and {@code onError} is told. By default every datagram is received. */
    public UdpBootstrap maxDatagramBytes(int bytes) {
        maxDatagramBytes = Checks.inRange("maxDatagramBytes", bytes, 0, LONGEST_DATAGRAM_BYTES);
        return this;
    }

    /** With this much waiting to be sent, writes are refused. A datagram counts 64 bytes extra. By default 4 MiB. */
    public UdpBootstrap maxQueuedOutputBytes(long bytes) {
        maxQueuedOutputBytes = Checks.atLeast("maxQueuedOutputBytes", bytes, 1);
        return this;
    }

    /** {@code SO_SNDBUF}. By default the system sizes it. */
    public UdpBootstrap sendBufferBytes(int bytes) {
        sendBufferBytes = Checks.positive("sendBufferBytes", bytes);
        return this;
    }

    /** {@code SO_RCVBUF}, which bounds a burst that is received without loss. By default the system sizes it. */
    public UdpBootstrap receiveBufferBytes(int bytes) {
        receiveBufferBytes = Checks.positive("receiveBufferBytes", bytes);
        return this;
    }

    /** {@code IP_TOS} or {@code IPV6_TCLASS}, from 0 (the default) to 255. */
    public UdpBootstrap trafficClass(int value) {
        trafficClass = Checks.inRange("trafficClass", value, 0, 255);
        return this;
    }

    /**
     * {@code SO_REUSEPORT} and {@code SO_REUSEADDR}: several sockets, also of other programs, may bind one port. Each
     * gets every multicast datagram, and on Linux a share of the other senders, so binding once for each loop uses
     * them all. It is off by default.
     */
    public UdpBootstrap reusePort(boolean on) {
        reusePort = on;
        return this;
    }

    /** {@code SO_BROADCAST}: whether datagrams may go to a broadcast address. It is off by default. */
    public UdpBootstrap broadcast(boolean on) {
        broadcast = on;
        return this;
    }

    /** Where multicast datagrams leave. By default the routing table decides. */
    public UdpBootstrap multicastInterface(NetworkInterface via) {
        multicastVia = Objects.requireNonNull(via, "via");
        return this;
    }

    /** The hop limit of multicast datagrams: 0 keeps them on this host, and 1, the default, on the local network. */
    public UdpBootstrap multicastHops(int hops) {
        multicastHops = Checks.inRange("multicastHops", hops, 0, 255);
        return this;
    }

    /** Receives on a port of all interfaces, IPv4 and IPv6. Port 0 picks a free one. */
    public CompletableFuture<UdpChannel> bind(int port) {
        return open(CompletableFuture.completedFuture(Lookups.everywhere(port)), false);
    }

    /** Receives on a port of one address, or of the first that a name has. */
    public CompletableFuture<UdpChannel> bind(String host, int port) {
        return bind(InetSocketAddress.createUnresolved(host, port));
    }

    /** Receives on an address. The future fails with a {@link BindException} if that is taken. */
    public CompletableFuture<UdpChannel> bind(InetSocketAddress address) {
        return open(Lookups.system().resolve(address), false);
    }

    /** As {@link #connect(InetSocketAddress)}, to an address or the first that a name has. */
    public CompletableFuture<UdpChannel> connect(String host, int port) {
        return connect(InetSocketAddress.createUnresolved(host, port));
    }

    /** Opens a socket that exchanges datagrams with one peer only, and hears when that peer's port is closed. */
    public CompletableFuture<UdpChannel> connect(InetSocketAddress address) {
        return open(Lookups.system().resolve(address), true);
    }

    private CompletableFuture<UdpChannel> open(CompletableFuture<List<SocketAddress>> addresses, boolean connect) {
        if (handler == null) {
            throw new IllegalStateException("call handle(...) before bind or connect");
        }
        var common = new SocketOptions(false, false, reusePort, sendBufferBytes, receiveBufferBytes, trafficClass);
        var options = new Datagrams.Options(common, broadcast, multicastVia, multicastHops);
        var plan = new UdpLink.Plan(handler, options, maxDatagramBytes, maxQueuedOutputBytes);
        EventLoop loop = loops.get();
        var result = new GuardedFuture<UdpChannel>();
        addresses.whenComplete((found, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (!Reactor.of(loop).submit(() -> open(loop, plan, found, connect, result))) {
                result.completeExceptionally(new SocketException(loop + " has shut down"));
            }
        });
        return result;
    }

    private static void open(
            EventLoop loop,
            UdpLink.Plan plan,
            List<SocketAddress> candidates,
            boolean connect,
            CompletableFuture<UdpChannel> result) {
        Exception failure = new SocketException(loop + " has shut down");
        for (SocketAddress candidate : Reactor.of(loop).refusesClients() ? List.<SocketAddress>of() : candidates) {
            var address = (InetSocketAddress) candidate;
            try {
                var link = connect ? connected(loop, plan, address) : new UdpLink(loop, plan, address, null);
                link.open();
                if (!result.complete(link)) {
                    link.close();
                }
                return;
            } catch (UnsupportedOperationException noSuchFamily) {
                failure = noSuchFamily;
            } catch (IOException | RuntimeException e) {
                String what = Lookups.describe(address) + ": " + e.getMessage();
                failure = connect
                        ? new ConnectException("cannot connect to " + what)
                        : new BindException("cannot bind " + what);
                failure.initCause(e);
                break;
            }
        }
        result.completeExceptionally(failure);
    }

    /** A wildcard stands for this host. The kernel and the JDK would each put another address in its place. */
    private static UdpLink connected(EventLoop loop, UdpLink.Plan plan, InetSocketAddress peer) throws IOException {
        boolean v4 = peer.getAddress() instanceof Inet4Address;
        var local = new InetSocketAddress(InetAddress.ofLiteral(v4 ? "0.0.0.0" : "::"), 0);
        var loopback = new InetSocketAddress(InetAddress.ofLiteral(v4 ? "127.0.0.1" : "::1"), peer.getPort());
        InetSocketAddress target = peer.getAddress().isAnyLocalAddress() ? loopback : peer;
        var link = new UdpLink(loop, plan, local, target);
        if (!link.isConnectedToItself()) {
            return link;
        }
        try {
            // While the first holds that port, the second gets another.
            return new UdpLink(loop, plan, local, target);
        } finally {
            link.discard();
        }
    }
}
