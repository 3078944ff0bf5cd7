package io.gyre.internal.nio;

import io.gyre.buffer.Bytes;
import io.gyre.spi.transport.Datagrams;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.MembershipKey;
import java.nio.channels.SelectionKey;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Moves a UDP socket's datagrams, with a call for each. */
final class NioDatagrams extends NioEndpoint implements Datagrams {
    private final DatagramChannel socket;
    private final InetSocketAddress local;
    private final Events events;
    private final Map<List<Object>, MembershipKey> memberships = new HashMap<>();

    /** Binds and connects a channel that the caller closes if this fails. */
    NioDatagrams(
            NioTransport transport,
            DatagramChannel socket,
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            Options options,
            Events events)
            throws IOException {
        super(transport, socket);
        this.socket = socket;
        this.events = events;
        NioSocket.configure(socket, options.common());
        if (options.common().reusePort()) {
            // Other programs share a port by either option. Windows has only the first.
            socket.setOption(StandardSocketOptions.SO_REUSEADDR, true);
            NioSocket.setIf(true, socket, StandardSocketOptions.SO_REUSEPORT, true);
        }
        socket.setOption(StandardSocketOptions.SO_BROADCAST, options.broadcast());
        socket.setOption(StandardSocketOptions.IP_MULTICAST_TTL, options.multicastHops());
        if (options.multicastVia() != null) {
            socket.setOption(StandardSocketOptions.IP_MULTICAST_IF, options.multicastVia());
        }
        socket.bind(address);
        if (peer != null) {
            socket.connect(peer);
        }
        local = (InetSocketAddress) socket.getLocalAddress();
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public void receiving(boolean on) {
        want(SelectionKey.OP_READ, on);
    }

    @Override
    public int send(Batch batch, int count) throws IOException {
        Bytes payload = batch.payload(0);
        InetSocketAddress target = batch.target(0);
        if (target == null && payload.isEmpty()) {
            // It would return as if it had, without calling the kernel.
            throw new SocketException("the JDK cannot send an empty datagram on a connected socket; bind instead");
        }
        ByteBuffer memory = transport.sendMemory.take(payload.size()).slice(0, payload.size());
        payload.copyTo(memory, 0);
        try {
            // The JDK's answer does not tell an empty datagram that was sent from one that found no room.
            return (target == null ? socket.write(memory) : socket.send(memory, target)) == payload.size() ? 1 : 0;
        } catch (UnsupportedAddressTypeException e) {
            throw new SocketException("Address family not supported by protocol", e);
        }
    }

    @Override
    public void awaitSendable() {
        want(SelectionKey.OP_WRITE, true);
    }

    @Override
    public void membership(InetAddress group, NetworkInterface via, boolean member) throws IOException {
        List<Object> name = List.of(group, via);
        if (member) {
            memberships.put(name, socket.join(group, via));
        } else {
            Objects.requireNonNull(memberships.remove(name)).drop();
        }
    }

    @Override
    public boolean close() {
        return detach();
    }

    @Override
    void onReady(int operations) {
        if ((operations & SelectionKey.OP_WRITE) != 0) {
            want(SelectionKey.OP_WRITE, false);
            events.onSendable();
        }
        for (int i = 0; i < BATCH && wants(SelectionKey.OP_READ); i++) {
            ByteBuffer memory = transport.receiveMemory.clear();
            try {
                if (!(socket.receive(memory) instanceof InetSocketAddress from)) {
                    return;
                }
                events.onReceived(memory, 0, memory.position(), from, null);
            } catch (IOException e) {
                events.onReceiveFailed(e);
            }
        }
    }

    @Override
    void onLeft() {
        NioSocket.close(socket);
        events.onClosed();
    }
}
