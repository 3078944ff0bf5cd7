package io.gyre.internal.pipeline;

import static io.gyre.internal.pipeline.StageAccess.STAGES;

import io.gyre.channel.Channel;
import io.gyre.channel.Stage;

/** Gives a handler of raw bytes a channel of its own, which an upgrade can retire while the byte layer lives on. */
public final class RawStage<I, O> extends Stage<I, O, I, O> {
    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        next().onRead(this, message);
    }

    @Override
    protected void onWrite(Channel<O> channel, O message) throws Exception {
        STAGES.layerOf(this).target().accept(message);
    }
}
