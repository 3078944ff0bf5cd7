package io.gyre.testkit;

import io.gyre.transport.Socket;
import io.gyre.transport.SocketOptions;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A simulation's one host: its listening sockets and its connections. It belongs to the running thread. */
final class Network {
    static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");

    private static final int FIRST_FREE_PORT = 32_768;

    final Chance chance;

    /** The connections that have an end open, oldest first. */
    final List<Wire> wires = new ArrayList<>();

    private final List<Port> ports = new ArrayList<>();
    private int nextPort = FIRST_FREE_PORT;

    /** A listening socket. */
    final class Port implements Socket {
        final ArrayDeque<WireEnd> backlog = new ArrayDeque<>();

        private final InetSocketAddress address;
        private final SocketOptions options;

        private Port(InetSocketAddress address, SocketOptions options) {
            this.address = address;
            this.options = options;
        }

        @Override
        public InetSocketAddress localAddress() {
            return address;
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return address;
        }

        @Override
        public void close() {
            if (!ports.remove(this)) {
                throw new AssertionError("the socket that listens on " + address + " was closed twice");
            }
            backlog.forEach(WireEnd::reset);
        }

        @Override
        public void reset() {
            close();
        }

        private boolean overlaps(InetSocketAddress other) {
            return address.getPort() == other.getPort()
                    && (address.getAddress().isAnyLocalAddress()
                            || other.getAddress().isAnyLocalAddress()
                            || address.getAddress().equals(other.getAddress()));
        }
    }

    Network(Chance chance) {
        this.chance = chance;
    }

    Port bind(InetSocketAddress wanted, SocketOptions options) throws BindException {
        var address = wanted.getPort() != 0 ? wanted : new InetSocketAddress(wanted.getAddress(), freePort());
        if (ports.stream()
                .anyMatch(port -> port.overlaps(address) && !(port.options.reusePort() && options.reusePort()))) {
            throw new BindException("Address already in use");
        }
        ports.add(new Port(address, options));
        return ports.getLast();
    }

    /** Returns the client's end of a new connection, whose other end waits to be accepted. */
    WireEnd connect(InetSocketAddress target, SocketOptions options) throws ConnectException {
        List<Port> listening =
                ports.stream().filter(port -> port.overlaps(target)).toList();
        if (listening.isEmpty()) {
            throw new ConnectException("Connection refused");
        }
        Port port = chance.oneOf(listening);
        var server = target.getAddress().isAnyLocalAddress() ? new InetSocketAddress(HOST, target.getPort()) : target;
        var wire = new Wire(this, new InetSocketAddress(HOST, freePort()), options, server, port.options);
        wires.add(wire);
        port.backlog.add(wire.server);
        return wire.client;
    }

    /** The sockets that Gyre has yet to close. */
    List<String> openSockets() {
        return Stream.concat(
                        ports.stream().map(port -> "listening on " + port.address),
                        wires.stream().map(Wire::toString))
                .toList();
    }

    private int freePort() {
        nextPort = nextPort == 0xffff ? FIRST_FREE_PORT : nextPort + 1;
        return nextPort;
    }
}
