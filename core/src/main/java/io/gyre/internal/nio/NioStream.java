package io.gyre.internal.nio;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.gyre.spi.transport.OpenFile;
import io.gyre.spi.transport.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** Moves one connection's bytes. */
final class NioStream extends NioEndpoint implements Stream {
    /** The JDK does not tell what the peer has taken, so it is given the time for 16 KiB a second, up to a minute. */
    private static final long NANOS_PER_BYTE = SECONDS.toNanos(1) / (16 * 1024);

    private static final long MAX_DELIVERY_NANOS = SECONDS.toNanos(60);

    private final Events events;
    private long deliveredAtNanos = System.nanoTime();

    NioStream(NioTransport transport, SocketChannel channel, Events events) {
        super(transport, channel);
        this.events = events;
    }

    @Override
    public void resumeReceiving() {
        want(OP_READ, true);
    }

    @Override
    public void poll() {
        transport.readSoon(this);
    }

    @Override
    public int undeliveredBytes() {
        return (int) (Math.max(0, deliveredAtNanos - System.nanoTime()) / NANOS_PER_BYTE);
    }

    @Override
    public boolean confirmsDelivery() {
        return false;
    }

    @Override
    public int send(Source source, int length, boolean more) throws IOException {
        return sent(socket().write(transport.sendMemory.slice(source, length)));
    }

    @Override
    public int forward(Source head, int headLength, ByteBuffer received, int offset, int length) throws IOException {
        ByteBuffer rest = received.slice(offset, length);
        if (headLength == 0) {
            return sent(socket().write(rest));
        }
        return sent((int) socket().write(new ByteBuffer[] {transport.sendMemory.slice(head, headLength), rest}));
    }

    @Override
    public int transfer(OpenFile file, long position, int length) throws IOException {
        return sent(file.transferTo(socket(), position, length));
    }

    @Override
    public void awaitSendable() {
        want(OP_WRITE, true);
    }

    @Override
    public void shutdownOutput() throws IOException {
        socket().shutdownOutput();
    }

    @Override
    public boolean detach(boolean closing) {
        return detach();
    }

    @Override
    void onReady(int operations) {
        if ((operations & OP_WRITE) != 0) {
            want(OP_WRITE, false);
            events.onSendable();
        }
        if ((operations & OP_READ) != 0 && wants(OP_READ)) {
            read();
        }
    }

    @Override
    void onLeft() {
        events.onDetached();
    }

    private void read() {
        int window = events.onReadable();
        if (window == 0) {
            want(OP_READ, false);
            return;
        }
        ByteBuffer memory = transport.receiveMemory.clear().limit(window);
        int count;
        try {
            count = socket().read(memory);
        } catch (IOException e) {
            want(OP_READ, false);
            events.onReceiveFailed(e);
            return;
        }
        if (count > 0) {
            events.onReceived(memory, 0, count);
        } else if (count < 0) {
            want(OP_READ, false);
            events.onEndOfInput();
        }
    }

    private int sent(int count) {
        long now = System.nanoTime();
        deliveredAtNanos =
                now + Math.min(Math.max(0, deliveredAtNanos - now) + count * NANOS_PER_BYTE, MAX_DELIVERY_NANOS);
        return count;
    }

    private SocketChannel socket() {
        return (SocketChannel) channel;
    }
}
