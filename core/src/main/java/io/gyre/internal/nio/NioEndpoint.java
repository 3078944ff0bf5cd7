package io.gyre.internal.nio;

import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;

/** A socket that is registered with a loop's selector. */
abstract sealed class NioEndpoint permits NioDatagrams, NioDial, NioListener, NioStream {
    final NioTransport transport;
    final SelectableChannel channel;

    /** Set on registration, and again when the selector is replaced. */
    @SuppressWarnings("NullAway.Init")
    SelectionKey key;

    private byte ready;

    NioEndpoint(NioTransport transport, SelectableChannel channel) {
        this.transport = transport;
        this.channel = channel;
    }

    abstract void onReady(int operations);

    /** The selector has let go of the socket. */
    abstract void onLeft();

    /** Adds operations that a poll has found ready, and returns whether they are the first. */
    final boolean noteReady(int operations) {
        boolean first = ready == 0;
        ready |= (byte) operations;
        return first;
    }

    final int takeReady() {
        int operations = ready;
        ready = 0;
        return operations;
    }

    final boolean wants(int operation) {
        return key.isValid() && (key.interestOps() & operation) != 0;
    }

    final void want(int operation, boolean on) {
        if (key.isValid()) {
            key.interestOps(on ? key.interestOps() | operation : key.interestOps() & ~operation);
        }
    }

    public final boolean detach() {
        key.cancel();
        transport.leave(this);
        return false;
    }
}
