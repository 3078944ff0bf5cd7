package io.gyre.client;

import io.gyre.loop.EventLoop;
import io.gyre.reactor.Reactor;
import io.gyre.reactor.Resident;
import org.jspecify.annotations.Nullable;

/** Runs an action when a loop begins to shut down, since from then on the loop's timers may never fire. */
final class ShutdownHook extends Resident {
    private final Reactor reactor;
    private final Runnable action;
    private boolean entered;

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
        if (reactor.isShuttingDown()) {
            action.run();
        } else {
            entered = true;
            reactor.enter(this);
        }
    }

    private void leave() {
        if (entered) {
            entered = false;
            reactor.leave(this);
        }
    }

    @Override
    protected void settle() {}

    @Override
    protected void drain() {
        leave();
        action.run();
    }

    @Override
    protected void evict(@Nullable Throwable cause) {
        drain();
    }
}
