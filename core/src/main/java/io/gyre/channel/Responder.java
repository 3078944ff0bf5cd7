package io.gyre.channel;

import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Answers requests, for {@link ChannelPipeline#respond}. It may block, and many threads call it at once. */
@FunctionalInterface
public interface Responder<I, O> {
    /** Returns the reply, or null if the request has none. What it throws is logged, and closes the channel after the other replies. */
    @Nullable
    O respond(Connection connection, I request) throws Exception;

    /** Answers requests with futures, for {@link ChannelPipeline#respondAsync}. It runs on the loop, and must not block. */
    @FunctionalInterface
    interface Async<I, O> {
        /** Returns the future of the reply, which may be null if the request has none. Failing it is like throwing. */
        CompletionStage<? extends @Nullable O> respond(Connection connection, I request) throws Exception;
    }

    /** Turns a failure into a reply. It runs on the loop, and must not block. */
    @FunctionalInterface
    interface Fallback<I, O> {
        /**
         * Returns the reply, or null for none. The cause is what the responder or the reply's encoder threw, or a
         * {@link RejectedExecutionException} if the server is busy. What this throws closes the channel after the other replies.
         */
        @Nullable
        O respond(I request, Exception cause) throws Exception;
    }
}
