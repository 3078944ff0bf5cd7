package io.gyre.client;

import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;

/** Runs an action when a loop begins to shut down, since from then on the loop's timers may never fire. */
final class ShutdownHook extends LoopResource {
    private final Reactor reactor;
    private final Runnable action;

    ShutdownHook(EventLoop loop, Runnable action) {
        reactor = Reactor.of(loop);
        this.action = action;
    }

    /** Any thread may call it. If the loop has ended, the action runs at once. */
    void add() {
        if (!reactor.submit(this::enter)) {
            action.run();
        }
    }

    /** Any thread may call it. */
    void remove() {
        reactor.submit(this::leave);
    }

    private void enter() {
        if (reactor.refusesClients()) {
            action.run();
        } else {

            reactor.enter(this);
        }
    }

    private void leave() {
        reactor.leave(this);
    }

    @Override
    protected void drain() {
        leave();
        action.run();
    }
}
