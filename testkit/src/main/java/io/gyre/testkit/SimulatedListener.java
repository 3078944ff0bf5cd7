package io.gyre.testkit;

import io.gyre.spi.transport.Listener;
import org.jspecify.annotations.Nullable;

/** Accepts simulated connections, one of them perhaps after it has been told to stop. */
final class SimulatedListener extends Endpoint implements Listener {
    private final Network.Port port;
    private final Events events;
    private boolean accepting;
    private @Nullable WireEnd unheard;

    SimulatedListener(SimulatedTransport transport, Network.Port port, Events events) {
        super(transport);
        this.port = port;
        this.events = events;
    }

    @Override
    public void accepting(boolean on) {
        checkAttached();
        accepting = on;
    }

    @Override
    boolean isBusy() {
        return unheard != null;
    }

    @Override
    boolean hasWork() {
        return isBusy() || (accepting && !port.backlog.isEmpty());
    }

    @Override
    void work() {
        WireEnd accepted = unheard != null ? unheard : port.backlog.poll();
        unheard = choices.delays() ? accepted : null;
        if (accepted != null && unheard == null) {
            events.onAccepted(accepted);
        }
    }

    @Override
    void onLeft(boolean late) {
        if (late) {
            events.onDetached();
        }
    }
}
