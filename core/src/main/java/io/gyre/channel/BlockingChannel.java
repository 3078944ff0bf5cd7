package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A channel for code that waits, best on a virtual thread: it receives {@code I} and sends {@code O} through an
 * ordinary pipeline. Any thread but a loop's may call it, and one may receive while others send. A wait that is
 * interrupted or times out has no effect, and the channel can still be used.
 */
public interface BlockingChannel<I, O> extends AutoCloseable {
    /** Blocking code that serves one connection. */
    @FunctionalInterface
    interface Session<I, O> {
        /** Runs once the channel is open. What it throws is logged, unless that only says that the channel closed. */
        void run(BlockingChannel<I, O> channel) throws Exception;
    }

    /** The stages under a blocking channel. */
    @FunctionalInterface
    interface Stages<I, O> {
        /** Adds them, as an {@link Initializer} does, and no handler. */
        ChannelPipeline<I, O> addTo(ChannelPipeline<Buffer, Payload> pipeline) throws Exception;
    }

    /**
     * Waits for the next message. Returns null when there will be no more: after the peer's EOF, an orderly close, or
     * the start of a graceful shutdown.
     *
     * @throws BadInputException if the peer broke the protocol; a last answer can still be sent before closing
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

    /**
     * As {@link Channel#upgrade}, and goes on blocking over the new stages. It needs {@link Offload#noReadAhead}.
     *
     * @return the channel to use from now on
     */
    <I2, O2> BlockingChannel<I2, O2> upgrade(Stages<I2, O2> stages);

    /** The same connection, for the calls that do not wait. */
    Channel<O> channel();

    /** As {@link Channel#close()}: it does not wait, and what was sent is still delivered. */
    @Override
    void close();
}
