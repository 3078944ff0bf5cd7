package io.gyre.channel;

import java.util.Objects;

/**
 * A pipeline under construction, whose top so far reads {@code I} and writes {@code O}. Stages are added from the
 * socket upwards, and a handler ends it. Use it only inside the {@link Initializer} that was given it.
 */
public final class ChannelPipeline<I, O> {
    private final Layer<I, O> top;

    /** Turns one message into another. */
    @FunctionalInterface
    public interface Converter<F, T> {
        /** Converts a message, on the channel's loop. */
        T convert(F message) throws Exception;
    }

    /** A pipeline with a handler that writes {@code O}: what an initializer must return. */
    public static final class Ready<O> {
        final Stage<?, ?, ?, O> top;

        private Ready(Stage<?, ?, ?, O> top) {
            this.top = top;
        }
    }

    ChannelPipeline(Layer<I, O> top) {
        this.top = top;
    }

    /** The connection that this pipeline is for. */
    public Connection connection() {
        return top.link;
    }

    /**
     * Adds a stage.
     *
     * @throws IllegalStateException if the stage is already in a pipeline
     */
    public <I2, O2> ChannelPipeline<I2, O2> add(Stage<I, O, I2, O2> stage) {
        stage.placeOn(top);
        return new ChannelPipeline<>(stage);
    }

    /** Adds a stage that converts each message that is read, and each that is written. */
    public <I2, O2> ChannelPipeline<I2, O2> map(Converter<I, I2> decode, Converter<O2, O> encode) {
        return add(new MapStage<>(decode, encode));
    }

    /**
     * Ends the pipeline with a handler that runs on the loop. One handler may serve many connections.
     *
     * @throws IllegalStateException if the top stage already has a handler
     */
    public Ready<O> handle(ChannelHandler<I, O> handler) {
        if (Objects.requireNonNull(handler, "handler") instanceof Stage) {
            throw new IllegalArgumentException("a Stage needs a handler above it; pass it to add, not to handle");
        }
        if (top instanceof Stage<?, ?, I, O> stage && !top.isByteLayer()) {
            if (stage.next != null) {
                throw new IllegalStateException(
                        "this pipeline already has a handler; build on the one that the initializer was given");
            }
            stage.next = handler;
            return new Ready<>(stage);
        }
        return add(new RawStage<>()).handle(handler);
    }

    /** As {@link #offload(Offload, ChannelHandler)}, on virtual threads. */
    public Ready<O> offload(ChannelHandler<I, O> handler) {
        return offload(Offload.virtualThreads(), handler);
    }

    /**
     * Ends the pipeline with a handler that runs off the loop, and so may block. One channel's callbacks still run one
     * at a time and in order; different channels run in parallel. The stages stay on the loop.
     *
     * @throws IllegalStateException if the pipeline's top reads a raw {@code Buffer}
     */
    public Ready<O> offload(Offload offload, ChannelHandler<I, O> handler) {
        return end(new OffloadStage<>(fitted(offload), Objects.requireNonNull(handler, "handler")));
    }

    /** As {@link #blocking(Offload, BlockingChannel.Session)}, on a virtual thread. */
    public Ready<O> blocking(BlockingChannel.Session<I, O> session) {
        return blocking(Offload.virtualThreads(), session);
    }

    /**
     * Ends the pipeline with blocking code, which gets a thread for as long as it runs. When it returns or throws, the
     * channel closes.
     *
     * @throws IllegalStateException if the pipeline's top reads a raw {@code Buffer}
     */
    public Ready<O> blocking(Offload offload, BlockingChannel.Session<I, O> session) {
        return end(new BlockingStage<>(fitted(offload), Objects.requireNonNull(session, "session")));
    }

    /** As {@link #respond(Offload, Responder)}, on virtual threads. */
    public Ready<O> respond(Responder<I, O> responder) {
        return respond(Offload.virtualThreads(), responder);
    }

    /**
     * Ends the pipeline with code that answers requests off the loop, side by side even on one channel. Replies leave
     * as they are ready, so the protocol needs ids. Reading pauses while the offload's limits are reached or the output
     * is full. EOF, bad input and a shutdown close the channel once the requests before them have been answered.
     *
     * @throws IllegalStateException if the pipeline's top reads a raw {@code Buffer}
     */
    public Ready<O> respond(Offload offload, Responder<I, O> responder) {
        return end(new RespondingStage<>(
                Objects.requireNonNull(offload, "offload"), Objects.requireNonNull(responder, "responder")));
    }

    private Offload fitted(Offload offload) {
        return top.link.admission != null ? offload.noReadAhead() : offload;
    }

    /** Ends the pipeline with a stage that hands its messages to other threads. */
    Ready<O> end(Stage<I, O, I, O> stage) {
        if (top.isByteLayer()) {
            throw Mailbox.rawBuffer();
        }
        return add(stage).handle((_, _) -> {});
    }
}
