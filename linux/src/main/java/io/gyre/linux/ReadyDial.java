package io.gyre.linux;

import io.gyre.spi.transport.Dial;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Waits for a connecting socket to become ready, and then asks it how that went. */
final class ReadyDial implements Dial, Watch.Events {
    private final LinuxTransport transport;
    private final int fd;
    private final Dial.Events events;
    private final Watch watch;
    private boolean ended;
    private @Nullable Errno failure;

    ReadyDial(LinuxTransport transport, int fd, Dial.Events events) {
        this.transport = transport;
        this.fd = fd;
        this.events = events;
        watch = transport.watch(fd, this);
        watch.want(Watch.OUT);
    }

    @Override
    public void cancel() {
        onWatchFailed(new Errno(-Errno.ECANCELED));
    }

    @Override
    public void onWatchFailed(Errno cause) {
        failure = cause;
        if (end()) {
            transport.defer(this::onUnwatched);
        }
    }

    @Override
    public void onReady(int ready) {
        if (end()) {
            onUnwatched();
        }
    }

    @Override
    public void onUnwatched() {
        LinuxSocket socket;
        try {
            if (failure != null) {
                throw failure;
            }
            socket = transport.sockets.finishConnect(fd);
        } catch (IOException e) {
            transport.kernel.close(fd);
            events.onConnectFailed(e);
            return;
        }
        events.onConnected(socket);
    }

    /** Returns whether this call both began and finished the detach. */
    private boolean end() {
        boolean first = !ended;
        ended = true;
        return first && watch.detach();
    }
}
