package io.gyre.channel;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A channel for code that waits, best on a virtual thread: it receives {@code I} and sends {@code O} through an ordinary
 * pipeline. Any thread but a loop's may call it, and one may receive while others send. A wait that is interrupted or
 * times out has no effect, and the channel can still be used.
 */
public interface BlockingChannel<I, O> extends AutoCloseable {
    /** Blocking code that serves one connection. */
    @FunctionalInterface
    interface Session<I, O> {
        /** Runs once the channel is open. What it throws is logged, unless that only says that the channel closed. */
        void run(BlockingChannel<I, O> channel) throws Exception;
    }

    /**
     * Waits for the next message. Returns null when there will be no more: after the peer's EOF, an orderly close, or
     * the start of a graceful shutdown.
     *
     * @throws BadInputException if the peer broke the protocol
     * @throws ChannelClosedException if the connection ended in any other way
     */
    @Nullable
    I receive() throws IOException, InterruptedException;

    /**
     * As {@link #receive()}, for at most the given time.
     *
     * @throws SocketTimeoutException if nothing came
     */
    @Nullable
    I receive(Duration timeout) throws IOException, InterruptedException;

    /**
     * Waits until there is room for output, and writes a message.
     *
     * @throws ChannelClosedException if the channel can no longer write
     */
    void send(O message) throws IOException, InterruptedException;

    /** The same connection, for the calls that do not wait. */
    Channel<O> channel();

    /** As {@link Channel#close()}: it does not wait, and what was sent is still delivered. */
    @Override
    void close();
}
