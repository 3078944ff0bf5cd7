package io.gyre.testkit;

import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A simulation's one host: its listening sockets and its connections. It belongs to the running thread. */
final class Network {
    static final InetAddress HOST = InetAddress.ofLiteral("127.0.0.1");

    private static final int FIRST_FREE_PORT = 32_768;

    final RandomChoices choices;

    /** The connections that have an end open, oldest first. */
    final List<Wire> wires = new ArrayList<>();

    final List<SimulatedDatagrams> datagramSockets = new ArrayList<>();

    /** The addresses that never answer an attempt to connect. */
    final Set<InetAddress> silent = new HashSet<>();

    private final List<Port> ports = new ArrayList<>();
    private int nextPort = FIRST_FREE_PORT;

    /** A listening socket. */
    final class Port implements Socket {
        final ArrayDeque<WireEnd> backlog = new ArrayDeque<>();

        private final SocketAddress address;
        private final SocketOptions options;

        private Port(SocketAddress address, SocketOptions options) {
            this.address = address;
            this.options = options;
        }

        @Override
        public SocketAddress localAddress() {
            return address;
        }

        @Override
        public SocketAddress remoteAddress() {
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
    }

    Network(RandomChoices choices) {
        this.choices = choices;
    }

    Port bind(SocketAddress wanted, SocketOptions options) throws BindException {
        SocketAddress address = wanted instanceof InetSocketAddress inet ? withFreePort(inet) : wanted;
        for (Port port : ports) {
            checkFree(address, options, port.address, port.options);
        }
        ports.add(new Port(address, options));
        return ports.getLast();
    }

    /** Returns the client's end of a new connection, whose other end waits to be accepted. */
    WireEnd connect(SocketAddress target, SocketOptions options) throws ConnectException {
        List<Port> listening =
                ports.stream().filter(port -> overlap(port.address, target)).toList();
        if (listening.isEmpty()) {
            throw new ConnectException("Connection refused");
        }
        Port port = choices.oneOf(listening);
        // Unlike a real one, a Unix socket's client has a name, so that its wire can be found.
        SocketAddress client = UnixDomainSocketAddress.of("client-" + freePort());
        SocketAddress server = target;
        if (target instanceof InetSocketAddress inet) {
            client = new InetSocketAddress(HOST, nextPort);
            server = inet.getAddress().isAnyLocalAddress() ? new InetSocketAddress(HOST, inet.getPort()) : inet;
        }
        var wire = new Wire(this, client, options, server, port.options);
        wires.add(wire);
        port.backlog.add(wire.server);
        return wire.client;
    }

    InetSocketAddress withFreePort(InetSocketAddress wanted) {
        return wanted.getPort() != 0 ? wanted : new InetSocketAddress(wanted.getAddress(), freePort());
    }

    static void checkFree(SocketAddress wanted, SocketOptions options, SocketAddress taken, SocketOptions theirs)
            throws BindException {
        if (overlap(wanted, taken) && !(options.reusePort() && theirs.reusePort())) {
            throw new BindException("Address already in use");
        }
    }

    static boolean overlap(SocketAddress one, SocketAddress other) {
        return one.equals(other)
                || (one instanceof InetSocketAddress a
                        && other instanceof InetSocketAddress b
                        && a.getPort() == b.getPort()
                        && (a.getAddress().isAnyLocalAddress() || b.getAddress().isAnyLocalAddress()));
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
