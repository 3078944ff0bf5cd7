package io.gyre.internal.nio;

import io.gyre.spi.transport.Datagrams;
import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.Listener;
import io.gyre.spi.transport.SendMemory;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import io.gyre.spi.transport.Stream;
import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The transport over {@code java.nio}: readiness from a selector, and one read for each ready socket. */
final class NioTransport implements Transport {
    private final GuardedSelector selector;
    private final Arena arena = Arena.ofConfined();
    final ByteBuffer receiveMemory = arena.allocate(Stream.MAX_WINDOW_BYTES).asByteBuffer();
    final SendMemory sendMemory =
            new SendMemory(arena.allocate(SendMemory.BYTES).asByteBuffer());

    /** Endpoints with a cancelled key. The JDK keeps their descriptors open until the selector's next poll. */
    private final ArrayDeque<NioEndpoint> leaving = new ArrayDeque<>();

    /** Streams to read without waiting for the selector, which reports only so many at a time. */
    private final ArrayDeque<NioStream> polled = new ArrayDeque<>();

    NioTransport(GuardedSelector selector) {
        this.selector = selector;
    }

    @Override
    public void poll(long timeoutNanos) throws IOException {
        selector.select(isBusy() ? 0 : timeoutNanos);
    }

    @Override
    public boolean isBusy() {
        return !leaving.isEmpty() || !polled.isEmpty();
    }

    @Override
    public long rebuilds() {
        return selector.rebuilds.get();
    }

    @Override
    public boolean dispatch() {
        int left = leaving.size();
        List<SelectionKey> ready = selector.ready();
        for (int i = 0; i < ready.size(); i++) {
            SelectionKey key = ready.get(i);
            var endpoint = (NioEndpoint) key.attachment();
            int operations = endpoint.takeReady();
            if (key.isValid()) {
                endpoint.onReady(operations);
            }
        }
        for (int count = polled.size(); count > 0; count--) {
            polled.remove().onReady(SelectionKey.OP_READ);
        }
        for (int i = 0; i < left; i++) {
            leaving.remove().onLeft();
        }
        return left > 0 || !ready.isEmpty();
    }

    @Override
    public void wakeUp() {
        selector.wakeUp();
    }

    @Override
    public boolean accepts(Transport other) {
        return other instanceof NioTransport;
    }

    @Override
    public Socket bind(SocketAddress address, SocketOptions options, int backlog) throws IOException {
        return NioSocket.bind(address, options, backlog);
    }

    @Override
    public Listener listen(Socket socket, Listener.Events events) throws IOException {
        return register(new NioListener(this, (NioSocket) socket, events), 0);
    }

    @Override
    public Dial connect(SocketAddress address, SocketOptions options, Dial.Events events) throws IOException {
        SocketChannel channel = address instanceof InetSocketAddress
                ? SocketChannel.open()
                : SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            NioSocket.configure(channel, options);
            if (options.localAddress() != null && address instanceof InetSocketAddress) {
                channel.bind(options.localAddress());
            }
            boolean connected = channel.connect(address);
            return register(
                    new NioDial(this, channel, options, events),
                    connected ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT);
        } catch (IOException | RuntimeException e) {
            NioSocket.close(channel);
            throw e;
        }
    }

    @Override
    public Datagrams openDatagrams(
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            Datagrams.Options options,
            Datagrams.Events events)
            throws IOException {
        DatagramChannel channel = DatagramChannel.open(NioSocket.family(address));
        try {
            return register(new NioDatagrams(this, channel, address, peer, options, events), 0);
        } catch (IOException | RuntimeException e) {
            NioSocket.close(channel);
            throw e;
        }
    }

    @Override
    public Stream attach(Socket socket, Stream.Events events) throws IOException {
        return register(new NioStream(this, (SocketChannel) ((NioSocket) socket).channel(), events), 0);
    }

    @Override
    public void close() {
        selector.close();
        while (!leaving.isEmpty()) {
            leaving.remove().onLeft();
        }
        arena.close();
    }

    void readSoon(NioStream stream) {
        polled.add(stream);
    }

    void leave(NioEndpoint endpoint) {
        leaving.add(endpoint);
    }

    private <E extends NioEndpoint> E register(E endpoint, int interest) throws IOException {
        selector.register(endpoint, interest);
        return endpoint;
    }
}
