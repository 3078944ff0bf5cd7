package io.gyre.channel;

import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.util.Comparator;
import java.util.function.Function;

/** Chooses the worker loop for a server's new connection. It is called on the boss loops, after any admission. */
@FunctionalInterface
public interface Placement {
    /** Returns one of the workers' loops. */
    EventLoop choose(EventLoopGroup workers, Connection connection);

    /** Each loop in turn. The default. */
    static Placement roundRobin() {
        return (workers, _) -> workers.next();
    }

    /** The loop with the fewest connections. */
    static Placement leastLoaded() {
        return (workers, connection) -> workers.loops().stream()
                .filter(loop -> !Reactor.of(loop).isShuttingDown())
                .min(Comparator.comparingInt(loop -> loop.connections() - (loop == connection.loop() ? 1 : 0)))
                .orElseGet(workers::next);
    }

    /** Connections with equal keys share a loop, and so can share state without locks. */
    static Placement byKey(Function<Connection, ?> key) {
        return (workers, connection) -> workers.loopFor(key.apply(connection));
    }
}
