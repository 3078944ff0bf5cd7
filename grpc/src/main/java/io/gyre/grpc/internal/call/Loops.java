package io.gyre.grpc.internal.call;

import io.gyre.loop.EventLoopGroup;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The loops of a server or a channel: the user's, or a group of daemons that lasts while anybody uses it. For any thread. */
public final class Loops implements AutoCloseable {
    // Guarded by the class.
    private static @Nullable EventLoopGroup shared;
    private static int users;

    private final EventLoopGroup group;
    private final AtomicBoolean borrowed;

    public Loops(@Nullable EventLoopGroup given) {
        borrowed = new AtomicBoolean(given == null);
        group = given != null ? given : borrow();
    }

    public EventLoopGroup group() {
        return group;
    }

    /** The shared group ends after its last user's connections, which must have been told to close. */
    @Override
    public void close() {
        if (borrowed.getAndSet(false)) {
            giveBack(group);
        }
    }

    private static synchronized EventLoopGroup borrow() {
        shared = shared != null
                ? shared
                : EventLoopGroup.builder().name("gyre-grpc").daemon(true).build();
        users++;
        return shared;
    }

    private static synchronized void giveBack(EventLoopGroup group) {
        if (--users == 0) {
            shared = null;
            group.shutdown(EventLoopGroup.DEFAULT_GRACE);
        }
    }
}
