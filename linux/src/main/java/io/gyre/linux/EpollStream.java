package io.gyre.linux;

import io.gyre.transport.OpenFile;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Moves one connection's bytes when epoll says that it is ready.
 *
 * <p>Events are edge-triggered, which spares the kernel a second look at each socket and lets a pause do without a
 * call. So the stream remembers whether input may be waiting, and if so asks for another turn. A read that did not fill
 * its window has emptied a TCP socket, unless an EOF, an error or an urgent byte lies behind it.
 */
final class EpollStream implements Stream {
    private static final int URGENT = 2;
    private static final int PEER_FINISHED = 0x2000;
    private static final int INPUT = Watch.IN | URGENT | PEER_FINISHED | EpollTransport.EDGE_TRIGGERED;

    private final EpollTransport transport;
    private final int fd;
    private final int slot;
    private final Stream.Events events;
    private int window;
    private boolean registered;
    private boolean wantsRoom;
    private boolean mayHaveInput;
    private boolean queued;

    /** Whether a short read proves nothing, so that only an empty one does. */
    private boolean readsUntilEmpty;

    EpollStream(EpollTransport transport, LinuxSocket socket, Stream.Events events) {
        this.transport = transport;
        fd = socket.fd;
        this.events = events;
        readsUntilEmpty = socket.isUnix();
        slot = transport.streams.add(this);
    }

    @Override
    public void receive(int windowBytes) {
        window = Math.min(windowBytes, MAX_WINDOW_BYTES);
        if (!registered && window > 0) {
            register();
        }
        queueIfDue();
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
        if (!wantsRoom) {
            wantsRoom = true;
            register();
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        transport.sockets.shutdownOutput(fd);
    }

    /** Closing takes a socket out of the set. A child process can put that off, but a stale edge costs only a read. */
    @Override
    public boolean detach(boolean closing) {
        if (registered && !closing) {
            transport.control(EpollTransport.DELETE, fd, 0, slot);
        }
        window = 0;
        wantsRoom = false;
        transport.streams.remove(slot);
        return true;
    }

    void onReady(int ready) {
        readsUntilEmpty |= (ready & (URGENT | PEER_FINISHED | Watch.ERROR_OR_HANGUP)) != 0;
        mayHaveInput |= (ready & ~Watch.OUT) != 0;
        if (wantsRoom && (ready & (Watch.OUT | Watch.ERROR_OR_HANGUP)) != 0) {
            wantsRoom = false;
            register();
            events.onSendable();
        }
        if (!queued) {
            read();
        }
    }

    /** The turn that it asked for. */
    void readAgain() {
        queued = false;
        read();
    }

    private void read() {
        if (window == 0 || !mayHaveInput) {
            return;
        }
        long count = transport.kernel.call(Kernel.RECVFROM, fd, transport.receiveMemory.address(), window);
        mayHaveInput = count == window || count == -Errno.EINTR || (count > 0 && readsUntilEmpty);
        if (count > 0) {
            events.onReceived(transport.receiveMemory.bytes(), 0, (int) count);
        } else if (count == 0) {
            window = 0;
            events.onEndOfInput();
        } else if (count != -Errno.EAGAIN && count != -Errno.EINTR) {
            window = 0;
            events.onReceiveFailed(new Errno(count));
        }
        queueIfDue();
    }

    private void queueIfDue() {
        if (mayHaveInput && window > 0 && !queued) {
            queued = true;
            transport.unfinished.add(this);
        }
    }

    private void register() {
        int operation = registered ? EpollTransport.MODIFY : EpollTransport.ADD;
        long result = transport.control(operation, fd, wantsRoom ? INPUT | Watch.OUT : INPUT, slot);
        registered |= result >= 0;
        if (result < 0) {
            transport.defer(() -> {
                if (transport.streams.get(slot) == this) {
                    window = 0;
                    events.onReceiveFailed(new Errno("epoll_ctl", result));
                }
            });
        }
    }
}
