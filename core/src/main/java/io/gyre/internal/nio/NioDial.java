package io.gyre.internal.nio;

import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** Waits for a connect to finish. */
final class NioDial extends NioEndpoint implements Dial {
    private final SocketOptions options;
    private final Events events;
    private @Nullable NioSocket connected;
    private @Nullable IOException failure;

    NioDial(NioTransport transport, SocketChannel channel, SocketOptions options, Events events) {
        super(transport, channel);
        this.options = options;
        this.events = events;
    }

    @Override
    public void cancel() {
        if (connected == null && failure == null) {
            fail(new ConnectException("cancelled"));
        }
    }

    @Override
    void onReady(int operations) {
        try {
            var socket = (SocketChannel) channel;
            if (socket.finishConnect()) {
                connected = NioSocket.connected(socket, options);
                detach();
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    @Override
    void onLeft() {
        if (connected != null) {
            events.onConnected(connected);
        } else if (failure != null) {
            NioSocket.close(channel);
            events.onConnectFailed(failure);
        }
    }

    private void fail(IOException cause) {
        failure = cause;
        detach();
    }
}
