package io.gyre.testkit;

import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.SocketOptions;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Connects over the simulated network. A cancel can come too late, when the connection has been made. */
final class SimulatedDial extends Endpoint implements Dial {
    private final SocketAddress target;
    private final SocketOptions options;
    private final Events events;
    private @Nullable Runnable outcome;

    SimulatedDial(SimulatedTransport transport, SocketAddress target, SocketOptions options, Events events) {
        super(transport);
        this.target = target;
        this.options = options;
        this.events = events;
    }

    @Override
    public void cancel() {
        if (outcome == null) {
            outcome = () -> events.onConnectFailed(new ConnectException("cancelled"));
        }
    }

    @Override
    boolean isBusy() {
        return outcome != null;
    }

    @Override
    boolean hasWork() {
        return outcome != null
                || !(target instanceof InetSocketAddress inet && transport.network.silent.contains(inet.getAddress()));
    }

    @Override
    void work() {
        if (outcome != null) {
            leave(true);
            return;
        }
        try {
            WireEnd socket = transport.network.connect(target, options);
            outcome = () -> events.onConnected(socket);
        } catch (ConnectException e) {
            outcome = () -> events.onConnectFailed(e);
        }
    }

    @Override
    void onLeft(boolean late) {
        Objects.requireNonNull(outcome).run();
    }
}
