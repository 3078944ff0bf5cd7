package io.gyre.spi.loop;

import io.gyre.internal.Bridge;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.transport.TransportProvider;

/** What loops and groups show only to Gyre's own modules. */
public interface LoopAccess {
    LoopAccess LOOPS = Bridge.open(EventLoopGroup.class, LoopAccess.class);

    /** Has a builder use a transport that is none of the usual kinds, and returns it. */
    EventLoopGroup.Builder withTransport(EventLoopGroup.Builder builder, TransportProvider provider);

    /** As {@link EventLoop#nanoTime}, but free to read and up to a turn behind. Only for the loop's thread. */
    long recentNanoTime(EventLoop loop);

    /** Whether no storage is in use and no connection is counted, as must be so once the loop has ended. */
    boolean holdsNothing(EventLoop loop);
}
