package io.gyre.channel;

import org.jspecify.annotations.Nullable;

/** Answers requests, for {@link ChannelPipeline#respond}. It may block, and many threads call it at once. */
@FunctionalInterface
public interface Responder<I, O> {
    /** Returns the reply, or null if the request has none. What it throws is logged, and closes the channel. */
    @Nullable
    O respond(Connection connection, I request) throws Exception;
}
