package io.gyre.internal.nio;

import static java.nio.channels.SelectionKey.OP_ACCEPT;

import io.gyre.spi.transport.Listener;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Accepts connections. */
final class NioListener extends NioEndpoint implements Listener {
    private static final int ACCEPTS_PER_TURN = 64;

    private final SocketOptions options;
    private final Events events;

    NioListener(NioTransport transport, NioSocket socket, Events events) {
        super(transport, socket.channel());
        options = socket.options();
        this.events = events;
    }

    @Override
    public void accepting(boolean on) {
        want(OP_ACCEPT, on);
    }

    @Override
    void onReady(int operations) {
        for (int i = 0; i < ACCEPTS_PER_TURN && wants(OP_ACCEPT); i++) {
            SocketChannel accepted = null;
            NioSocket socket;
            try {
                accepted = ((ServerSocketChannel) channel).accept();
                if (accepted == null) {
                    return;
                }
                NioSocket.configure(accepted, options);
                socket = NioSocket.connected(accepted, options);
            } catch (IOException | OutOfMemoryError e) {
                if (accepted == null) {
                    events.onAcceptFailed(e);
                    return;
                }
                // Some systems refuse options on a connection that the peer has already reset.
                NioSocket.close(accepted);
                continue;
            }
            events.onAccepted(socket);
        }
    }

    @Override
    void onLeft() {
        events.onDetached();
    }
}
