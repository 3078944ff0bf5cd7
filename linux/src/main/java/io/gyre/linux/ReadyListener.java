package io.gyre.linux;

import io.gyre.spi.transport.Listener;
import java.io.IOException;

/** Accepts connections when the listening socket is ready. */
final class ReadyListener implements Listener, Watch.Events {
    private static final int ACCEPTS_PER_TURN = 64;

    private final Sockets sockets;
    private final ListeningSocket socket;
    private final Listener.Events events;
    private final Watch watch;
    private boolean accepting;

    ReadyListener(LinuxTransport transport, ListeningSocket socket, Listener.Events events) throws IOException {
        sockets = transport.sockets;
        this.socket = socket;
        this.events = events;
        watch = transport.watchListener(socket.fd, this);
    }

    @Override
    public void accepting(boolean on) {
        accepting = on;
        watch.want(on ? Watch.IN : 0);
    }

    @Override
    public boolean detach() {
        accepting = false;
        return watch.detach();
    }

    @Override
    public void onReady(int ready) {
        try {
            // An accept that finds nothing costs the kernel nearly as much as one that succeeds.
            int count = Math.clamp(sockets.waiting(socket), 1, ACCEPTS_PER_TURN);
            for (int i = 0; i < count && accepting; i++) {
                LinuxSocket accepted = sockets.accept(socket);
                if (accepted == null) {
                    return;
                }
                events.onAccepted(accepted);
            }
        } catch (IOException | OutOfMemoryError e) {
            events.onAcceptFailed(e);
        }
    }

    /** The watch has accepted a connection itself. */
    void onAccepted(int fd, long remoteAt) {
        try {
            events.onAccepted(sockets.accepted(fd, remoteAt, socket));
        } catch (IOException | OutOfMemoryError e) {
            events.onAcceptFailed(e);
        }
    }

    @Override
    public void onWatchFailed(Errno cause) {
        events.onAcceptFailed(cause);
    }

    @Override
    public void onUnwatched() {
        events.onDetached();
    }
}
