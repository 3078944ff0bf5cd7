package io.gyre.channel;

import io.gyre.internal.offload.BlockingStage;
import io.gyre.internal.offload.Mailbox;
import io.gyre.internal.offload.OffloadStage;
import io.gyre.internal.offload.RespondingStage;
import io.gyre.internal.pipeline.Layer;
import io.gyre.internal.pipeline.MapStage;
import io.gyre.internal.pipeline.RawStage;
import io.gyre.internal.pipeline.StageLayer;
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
        final StageLayer<?, ?, ?, O> top;

        private Ready(StageLayer<?, ?, ?, O> top) {
            this.top = top;
        }
    }

    ChannelPipeline(Layer<I, O> top) {
        this.top = top;
    }

    /** The connection that this pipeline is for. */
    public Connection connection() {
        return top.core();
    }

    /** Whether any stage lies between its top and the socket. */
    public boolean hasStages() {
        return top instanceof StageLayer;
    }

    /**
     * Adds a stage.
     *
     * @throws IllegalStateException if the stage is already in a pipeline
     */
    public <I2, O2> ChannelPipeline<I2, O2> add(Stage<I, O, I2, O2> stage) {
        stage.layer.placeOn(top);
        return new ChannelPipeline<>(stage.layer);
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
        if (top instanceof StageLayer<?, ?, I, O> stage && !top.isByteLayer()) {
            if (stage.next() != null) {
                throw new IllegalStateException(
                        "this pipeline already has a handler; build on the one that the initializer was given");
            }
            stage.setNext(handler);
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
     * is full. EOF, bad input, a shutdown and a request that fails close the channel once the others have been answered.
     *
     * @throws IllegalStateException if the pipeline's top reads a raw {@code Buffer}
     */
    public Ready<O> respond(Offload offload, Responder<I, O> responder) {
        return end(RespondingStage.offloaded(
                Objects.requireNonNull(offload, "offload"), Objects.requireNonNull(responder, "responder"), null));
    }

    /** As {@link #respond(Offload, Responder)}, and a request that fails or is rejected gets a reply from {@code fallback}. */
    public Ready<O> respond(Offload offload, Responder<I, O> responder, Responder.Fallback<I, O> fallback) {
        return end(RespondingStage.offloaded(
                Objects.requireNonNull(offload, "offload"),
                Objects.requireNonNull(responder, "responder"),
                Objects.requireNonNull(fallback, "fallback")));
    }

    /** As {@link #respond(Responder)}, for code that runs on the loop and returns a future, which must complete some day. */
    public Ready<O> respondAsync(Responder.Async<I, O> responder) {
        return end(
                RespondingStage.async(Offload.virtualThreads(), Objects.requireNonNull(responder, "responder"), null));
    }

    /** As {@link #respondAsync(Responder.Async)}, with a fallback and other limits. The executor is not used. */
    public Ready<O> respondAsync(Offload limits, Responder.Async<I, O> responder, Responder.Fallback<I, O> fallback) {
        return end(RespondingStage.async(
                Objects.requireNonNull(limits, "limits"),
                Objects.requireNonNull(responder, "responder"),
                Objects.requireNonNull(fallback, "fallback")));
    }

    private Offload fitted(Offload offload) {
        return top.core().isBeingAdmitted() ? offload.noReadAhead() : offload;
    }

    /** Ends the pipeline with a stage that hands its messages to other threads. */
    Ready<O> end(Stage<I, O, I, O> stage) {
        if (top.isByteLayer()) {
            throw Mailbox.rawBuffer();
        }
        return add(stage).handle((_, _) -> {});
    }
}
