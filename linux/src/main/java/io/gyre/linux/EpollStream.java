package io.gyre.linux;

import io.gyre.transport.OpenFile;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Moves one connection's bytes when epoll says that it is ready. */
final class EpollStream implements Stream, Watch.Events {
    private final EpollTransport transport;
    private final int fd;
    private final Stream.Events events;
    private final Watch watch;
    private int wanted;
    private int window;

    EpollStream(EpollTransport transport, int fd, Stream.Events events) {
        this.transport = transport;
        this.fd = fd;
        this.events = events;
        watch = transport.watch(fd, this);
    }

    @Override
    public void receive(int windowBytes) {
        window = Math.min(windowBytes, MAX_WINDOW_BYTES);
        want(Watch.IN, windowBytes > 0);
    }

    @Override
    public int send(Source source, int length) throws IOException {
        return transport.sendNow(fd, source, length);
    }

    @Override
    public int forward(ByteBuffer received, int offset, int length) throws IOException {
        return transport.sockets.send(fd, transport.receiveMemory.address() + offset, length);
    }

    @Override
    public int transfer(OpenFile file, long position, int length) throws IOException {
        return transport.files.send(fd, file, position, length);
    }

    @Override
    public void awaitSendable() {
        want(Watch.OUT, true);
    }

    @Override
    public void shutdownOutput() throws IOException {
        transport.sockets.shutdownOutput(fd);
    }

    @Override
    public boolean detach() {
        wanted = 0;
        return watch.detach();
    }

    @Override
    public void onReady(int ready) {
        int due = (ready & Watch.ERROR_OR_HANGUP) != 0 ? wanted : ready & wanted;
        if ((due & Watch.OUT) != 0) {
            want(Watch.OUT, false);
            events.onSendable();
        }
        if ((due & wanted & Watch.IN) != 0) {
            read();
        }
    }

    @Override
    public void onWatchFailed(Errno cause) {
        want(Watch.IN | Watch.OUT, false);
        events.onReceiveFailed(cause);
    }

    @Override
    public void onUnwatched() {
        events.onDetached();
    }

    private void read() {
        long count = transport.kernel.call(Kernel.RECVFROM, fd, transport.receiveMemory.address(), window);
        if (count > 0) {
            events.onReceived(transport.receiveMemory.bytes(), 0, (int) count);
        } else if (count == 0) {
            receive(0);
            events.onEndOfInput();
        } else if (count != -Errno.EAGAIN && count != -Errno.EINTR) {
            receive(0);
            events.onReceiveFailed(new Errno(count));
        }
    }

    private void want(int event, boolean on) {
        wanted = on ? wanted | event : wanted & ~event;
        watch.want(wanted);
    }
}
