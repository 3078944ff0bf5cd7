package io.gyre.internal.pipeline;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.ByteStage;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.Stage;
import io.gyre.internal.Bridge;

/** The parts of a {@link Stage} that only its layer may call. */
public interface StageAccess {
    StageAccess STAGES = Bridge.open(Stage.class, StageAccess.class);

    <I, O, I2, O2> StageLayer<I, O, I2, O2> layerOf(Stage<I, O, I2, O2> stage);

    <O, O2> void onWrite(Stage<?, O, ?, O2> stage, Channel<O> below, O2 message) throws Exception;

    /** Calls one of the callbacks that take only the channel below. */
    <O> void call(Stage<?, O, ?, ?> stage, Hook hook, Channel<O> below) throws Exception;

    boolean hasPartialMessage(Stage<?, ?, ?, ?> stage);

    long keptBytes(Stage<?, ?, ?, ?> stage);

    long spareBytes(Stage<?, ?, ?, ?> stage);

    boolean needsInput(Stage<?, ?, ?, ?> stage);

    void encode(ByteStage stage, Buffer in, Buffer out) throws Exception;

    ChannelPipeline<Buffer, Payload> pipelineOn(Layer<Buffer, Payload> base);

    <O> StageLayer<?, ?, ?, O> topOf(ChannelPipeline.Ready<O> ready);

    /** Ends a pipeline with a {@link Dispatcher}. */
    <I, O> ChannelPipeline.Ready<O> end(ChannelPipeline<I, O> pipeline, Stage<I, O, I, O> dispatcher);

    enum Hook {
        FLUSH,
        OUTPUT_END,
        ALARM,
        LOST,
        /** Reading has resumed: pass up whatever needs no new input. */
        RESUME,

        REMOVE
    }
}
