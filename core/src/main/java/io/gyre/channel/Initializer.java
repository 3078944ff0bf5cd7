package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;

/**
 * Builds one connection's pipeline. It runs once for each connection, on that connection's loop, and must make new
 * stages each time. If it throws, that connection closes.
 */
@FunctionalInterface
public interface Initializer {
    /** Adds stages, and returns what {@link ChannelPipeline#handle} returned. */
    ChannelPipeline.Ready<?> initialize(ChannelPipeline<Buffer, Payload> pipeline) throws Exception;

    /**
     * For a server's pipeline: a connection is about to go through {@link ServerBootstrap#admission}. Set attributes here
     * that its stages need, such as the protocols for TLS to offer. It runs on a boss loop.
     */
    default void beforeAdmission(Connection connection) {}

    /** An initializer whose handler is known to write {@code O}, so that its channel can be handed out. */
    @FunctionalInterface
    interface Typed<O> extends Initializer {
        @Override
        ChannelPipeline.Ready<O> initialize(ChannelPipeline<Buffer, Payload> pipeline) throws Exception;
    }
}
