package io.gyre.linux;

import io.gyre.spi.transport.Stream;
import java.io.IOException;

/** A connection in an epoll set, which is read and written with a call each time. */
final class EpollStream extends ReadyStream<EpollTransport> {
    private final int slot;
    private boolean registered;
    private boolean wantsRoom;

    EpollStream(EpollTransport transport, LinuxSocket socket, Stream.Events events) {
        super(transport, socket, events);
        slot = transport.streams.add(this);
    }

    @Override
    void watchInput() {
        if (!registered) {
            register();
        }
    }

    @Override
    public int send(Source source, int length, boolean more) throws IOException {
        return transport.sendNow(fd, source, length, more);
    }

    @Override
    public void awaitSendable() {
        if (!wantsRoom) {
            wantsRoom = true;
            register();
        }
    }

    /** Closing takes a socket out of the set. A child process can put that off, but a stale edge costs only a read. */
    @Override
    public boolean detach(boolean closing) {
        if (registered && !closing) {
            transport.control(EpollTransport.DELETE, fd, 0, slot);
        }
        stopReceiving();
        wantsRoom = false;
        transport.streams.remove(slot);
        return true;
    }

    void onReady(int ready) {
        if (wantsRoom && (ready & (Watch.OUT | Watch.ERROR_OR_HANGUP)) != 0) {
            wantsRoom = false;
            register();
            events.onSendable();
        }
        if ((ready & ~Watch.OUT) != 0) {
            onInputReady(ready);
        }
    }

    private void register() {
        int operation = registered ? EpollTransport.MODIFY : EpollTransport.ADD;
        int interest = INPUT | EpollTransport.EDGE_TRIGGERED | (wantsRoom ? Watch.OUT : 0);
        long result = transport.control(operation, fd, interest, slot);
        registered |= result >= 0;
        if (result < 0) {
            transport.defer(() -> {
                if (transport.streams.get(slot) == this) {
                    fail(new Errno("epoll_ctl", result));
                }
            });
        }
    }
}
