package io.gyre.testkit;

import io.gyre.spi.transport.SocketOptions;
import java.net.SocketAddress;

/** The network between the two ends of a simulated connection. Any of the simulation's threads may call it. */
public final class Wire {
    final WireEnd client;
    final WireEnd server;

    private final Network network;
    private boolean stalled;

    Wire(
            Network network,
            SocketAddress clientAddress,
            SocketOptions clientOptions,
            SocketAddress serverAddress,
            SocketOptions serverOptions) {
        this.network = network;
        client = new WireEnd(this, clientAddress, serverAddress, clientOptions, network.choices);
        server = new WireEnd(this, serverAddress, clientAddress, serverOptions, network.choices);
    }

    /** Carries nothing more in either direction, not even a close, until {@link #resume}: a cable has been pulled. */
    public void stall() {
        stalled = true;
    }

    /** Undoes {@link #stall}. Nothing was lost meanwhile. */
    public void resume() {
        stalled = false;
        carry();
    }

    /** Resets both ends, as a firewall might. What had not yet arrived is lost. */
    public void reset() {
        client.onReset();
        server.onReset();
    }

    /** The two addresses. */
    @Override
    public String toString() {
        return client.localAddress() + " to " + server.localAddress();
    }

    /** Moves whatever can move, after either end has changed. */
    void carry() {
        if (!stalled) {
            client.carryTo(server);
            server.carryTo(client);
        }
        if (client.isClosed() && server.isClosed()) {
            network.wires.remove(this);
        }
    }
}
