package io.gyre.spi.stream;

import io.gyre.buffer.Buffer;
import io.gyre.channel.Connection;
import io.gyre.channel.Initializer;
import io.gyre.spi.memory.MemoryBudget;

/** A connection that carries streams of its own, as HTTP/2's does. It belongs to the loop, except for {@link #post}. */
public interface Carrier {
    /** That of a connection which Gyre made. */
    static Carrier of(Connection connection) {
        return (Carrier) connection;
    }

    MemoryBudget budget();

    long writeTimeoutNanos();

    /** For how long it has not been read for lack of memory, in all. That time is not the peer's fault. */
    long waitedForMemoryNanos();

    /** Runs an action on the loop later, also if the connection has closed. Returns false if the loop has ended. */
    boolean post(Runnable action);

    /**
     * Says how much output its streams hold until the peer takes it. Unlike the channel's own queue, that makes nothing
     * unwritable.
     *
     * @param sharedBytes values that the budget has been charged for
     */
    void holdForStreams(long ownBytes, long sharedBytes);

    /** One of its messages has come whole, so others that wait for memory may have their turn. */
    void endMessage();

    /** For a {@link Relay} that is given input: has as much of that sent on as can go at once, without a copy. */
    void relay(Buffer input);

    /** Starts a channel on a stream, with this connection's limits and server, and a copy of its attributes. */
    Connection openChild(ChannelIo io, Initializer pipeline);
}
