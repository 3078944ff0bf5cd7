package io.gyre.linux;

import io.gyre.buffer.Bytes;
import io.gyre.spi.transport.Datagrams;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Moves a UDP socket's datagrams when it is ready, a batch in each call. */
final class ReadyDatagrams implements Datagrams, Watch.Events {
    private final LinuxTransport transport;
    private final MessageVector incoming;
    private final MessageVector outgoing;
    private final int fd;
    private final InetSocketAddress local;
    private final Datagrams.Events events;
    private final Watch watch;
    private int wanted;

    // Datagrams often come in runs from one sender to one local address, and then share those objects.
    private byte[] lastName = {};
    private InetSocketAddress lastSender;
    private byte[] lastControl = {};
    private @Nullable InetAddress lastLocal;

    ReadyDatagrams(
            LinuxTransport transport,
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            Options options,
            Datagrams.Events events)
            throws IOException {
        this.transport = transport;
        this.events = events;
        incoming = transport.messages(0);
        outgoing = transport.messages(1);
        LinuxSocket socket = transport.sockets.bindDatagrams(address, peer, options);
        fd = socket.fd;
        local = (InetSocketAddress) socket.localAddress();
        lastSender = local;
        watch = transport.watch(fd, this);
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public void receiving(boolean on) {
        want(Watch.IN, on);
    }

    @Override
    public int send(Batch batch, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            Bytes payload = batch.payload(i);
            InetSocketAddress target = batch.target(i);
            payload.copyTo(outgoing.slots, MessageVector.offset(i));
            InetAddress source = local.getAddress().isAnyLocalAddress() ? batch.source(i) : null;
            outgoing.prepare(
                    i,
                    payload.size(),
                    target == null ? 0 : SockAddr.put(outgoing.name(i), target),
                    source == null ? 0 : PacketInfo.put(outgoing.control(i), source));
        }
        long sent = transport.kernel.call(
                Kernel.SENDMMSG, fd, outgoing.headers, count, Sockets.MSG_DONTWAIT_NOSIGNAL, 0, 0);
        if (sent < 0 && sent != -Errno.EAGAIN) {
            throw failure(sent);
        }
        return (int) Math.max(sent, 0);
    }

    @Override
    public void awaitSendable() {
        want(Watch.OUT, true);
    }

    @Override
    public void membership(InetAddress group, NetworkInterface via, boolean member) throws IOException {
        transport.sockets.membership(fd, group, via, member);
    }

    @Override
    public boolean close() {
        wanted = 0;
        boolean done = watch.detach();
        if (done) {
            transport.kernel.close(fd);
        }
        return done;
    }

    @Override
    public void onReady(int ready) {
        int due = (ready & Watch.ERROR_OR_HANGUP) != 0 ? wanted : ready & wanted;
        if ((due & Watch.OUT) != 0) {
            want(Watch.OUT, false);
            events.onSendable();
        }
        if ((due & Watch.IN) != 0) {
            receive();
        }
    }

    @Override
    public void onWatchFailed(Errno cause) {
        events.onBroken(cause);
    }

    @Override
    public void onUnwatched() {
        transport.kernel.close(fd);
        events.onClosed();
    }

    private void receive() {
        long count = transport.kernel.call(Kernel.RECVMMSG, fd, incoming.headers, BATCH, 0, 0, 0);
        if (count < 0 && count != -Errno.EAGAIN && count != -Errno.EINTR) {
            events.onReceiveFailed(failure(count));
        }
        for (int i = 0; i < count; i++) {
            byte[] name = SockAddr.copy(incoming.name(i), incoming.nameLength(i));
            if (!Arrays.equals(name, lastName)) {
                lastName = name;
                lastSender = (InetSocketAddress) SockAddr.decode(name);
            }
            if (incoming.controlBytes(i) > 0) {
                noteLocalAddress(Memory.getBytes(incoming.control(i), incoming.controlBytes(i)));
            }
            incoming.prepareToReceive(i);
            events.onReceived(
                    incoming.slots, MessageVector.offset(i), incoming.receivedBytes(i), lastSender, lastLocal);
        }
    }

    private void noteLocalAddress(byte[] control) {
        if (!Arrays.equals(control, lastControl)) {
            lastControl = control;
            lastLocal = PacketInfo.decode(control);
        }
    }

    private void want(int event, boolean on) {
        wanted = on ? wanted | event : wanted & ~event;
        watch.want(wanted);
    }

    private static IOException failure(long result) {
        return result == -Errno.ECONNREFUSED
                ? new PortUnreachableException("the peer's port is closed")
                : new Errno(result);
    }
}
