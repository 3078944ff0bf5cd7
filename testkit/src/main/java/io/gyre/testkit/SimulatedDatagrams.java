package io.gyre.testkit;

import io.gyre.buffer.Bytes;
import io.gyre.spi.transport.Datagrams;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A simulated UDP socket. Datagrams keep their order, and are lost only when the receiver's buffer is full. */
final class SimulatedDatagrams extends Endpoint implements Datagrams {
    private static final int RECEIVE_BUFFER_BYTES = 1 << 20;
    private static final int OVERHEAD_BYTES = 256;
    private static final int MAX_V4_BYTES = 65_507;

    private record Packet(
            Bytes payload, InetSocketAddress from, @Nullable InetAddress to) {}

    private final InetSocketAddress local;
    private final @Nullable InetSocketAddress peer;
    private final SocketOptions options;
    private final Events events;
    private final ArrayDeque<Packet> arrived = new ArrayDeque<>();
    private final List<InetAddress> groups = new ArrayList<>();
    private int arrivedBytes;
    private boolean receiving;
    private boolean wantsRoom;
    private boolean refused;

    SimulatedDatagrams(
            SimulatedTransport transport,
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            SocketOptions options,
            Events events)
            throws BindException {
        super(transport);
        local = transport.network.withFreePort(peer == null ? address : new InetSocketAddress(sourceFor(peer), 0));
        this.peer = peer;
        this.options = options;
        this.events = events;
        for (SimulatedDatagrams other : transport.network.datagramSockets) {
            Network.checkFree(local, options, other.local, other.options);
        }
        transport.network.datagramSockets.add(this);
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public void receiving(boolean on) {
        checkAttached();
        receiving = on;
    }

    @Override
    public int send(Batch batch, int count) throws IOException {
        checkAttached();
        reportRefusal();
        if (batch.payload(0).size() > MAX_V4_BYTES) {
            throw new SocketException("Message too long");
        }
        int most = choices.delays() ? 0 : choices.portion(count);
        int sent = 0;
        for (; sent < most && batch.payload(sent).size() <= MAX_V4_BYTES; sent++) {
            route(
                    batch.payload(sent),
                    Objects.requireNonNull(peer != null ? peer : batch.target(sent)),
                    batch.source(sent));
        }
        return sent;
    }

    @Override
    public void awaitSendable() {
        wantsRoom = true;
    }

    @Override
    public void membership(InetAddress group, NetworkInterface via, boolean member) {
        var _ = member ? groups.add(group) : groups.remove(group);
    }

    @Override
    public boolean close() {
        return detach();
    }

    @Override
    boolean hasWork() {
        return wantsRoom || (receiving && (refused || !arrived.isEmpty()));
    }

    @Override
    void work() {
        if (wantsRoom) {
            wantsRoom = false;
            events.onSendable();
            return;
        }
        try {
            reportRefusal();
        } catch (PortUnreachableException e) {
            events.onReceiveFailed(e);
        }
        for (int count = choices.portion(Math.min(arrived.size(), BATCH)); count > 0; count--) {
            Packet packet = arrived.remove();
            arrivedBytes -= packet.payload.size() + OVERHEAD_BYTES;
            events.onReceived(
                    packet.payload.asByteBuffer(),
                    0,
                    packet.payload.size(),
                    packet.from,
                    local.getAddress().isAnyLocalAddress() ? packet.to : null);
        }
    }

    @Override
    void onLeft(boolean late) {
        transport.network.datagramSockets.remove(this);
        if (late) {
            events.onClosed();
        }
    }

    private static InetAddress sourceFor(InetSocketAddress target) {
        return target.getAddress().isLoopbackAddress() ? target.getAddress() : Network.HOST;
    }

    private void reportRefusal() throws PortUnreachableException {
        if (refused) {
            refused = false;
            throw new PortUnreachableException("the peer's port is closed");
        }
    }

    private void route(Bytes payload, InetSocketAddress to, @Nullable InetAddress source) {
        var from = local.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(source != null ? source : sourceFor(to), local.getPort())
                : local;
        boolean multicast = to.getAddress().isMulticastAddress();
        List<SimulatedDatagrams> receivers = transport.network.datagramSockets.stream()
                .filter(other -> Network.overlap(other.local, to) && (other.peer == null || other.peer.equals(from)))
                .filter(other -> !multicast || other.groups.contains(to.getAddress()))
                .toList();
        if (multicast) {
            receivers.forEach(receiver -> receiver.take(new Packet(payload, from, null)));
        } else if (receivers.isEmpty()) {
            refused = peer != null;
        } else {
            receivers.get(from.getPort() % receivers.size()).take(new Packet(payload, from, to.getAddress()));
        }
    }

    private void take(Packet packet) {
        if (arrivedBytes < (options.receiveBufferBytes() > 0 ? options.receiveBufferBytes() : RECEIVE_BUFFER_BYTES)) {
            arrived.add(packet);
            arrivedBytes += packet.payload.size() + OVERHEAD_BYTES;
        }
    }
}
