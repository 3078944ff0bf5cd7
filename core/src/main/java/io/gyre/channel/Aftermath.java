package io.gyre.channel;

import io.gyre.reactor.MemoryBudget;
import io.gyre.reactor.Reactor;
import io.gyre.reactor.Resident;
import org.jspecify.annotations.Nullable;

/**
 * Work on another thread that can outlive its connection. A shutdown waits for it, and the messages that it has yet to
 * handle stay in the memory budget: otherwise a peer could fill mailbox after mailbox and reset each connection. It
 * belongs to the loop, except for {@link #finish}.
 */
final class Aftermath extends Resident {
    private final Reactor reactor;
    private final @Nullable Server server;
    private MemoryBudget.@Nullable Account account;
    private boolean over;

    Aftermath(Link link) {
        reactor = link.reactor;
        // A loop that is ending waits for nothing more, and would not hear of the end.
        server = reactor.isEvicting() ? null : link.server;
        if (server != null) {
            server.countOffload(1);
        }
        reactor.enter(this);
    }

    /** The connection has closed with this much unhandled. Past the budget, {@code discard} may be run. */
    void charge(long bytes, Runnable discard) {
        if (!over && bytes >= Link.UNCHARGED_BYTES) {
            account = reactor.budget.open(discard);
            account.update(bytes, 0, reactor.now(), reactor.now());
        }
    }

    /** The work is done. Any thread may call it. */
    void finish() {
        reactor.submit(() -> evict(null));
    }

    @Override
    protected void settle() {}

    @Override
    protected void drain() {}

    @Override
    protected void evict(@Nullable Throwable cause) {
        if (!over) {
            over = true;
            reactor.leave(this);
            if (account != null) {
                account.close();
            }
            if (server != null) {
                server.countOffload(-1);
            }
        }
    }
}
