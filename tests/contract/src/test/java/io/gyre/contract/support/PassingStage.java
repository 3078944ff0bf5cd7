package io.gyre.contract.support;

import io.gyre.channel.Channel;
import io.gyre.channel.Stage;

/** Passes everything on unchanged, for a test to override what it is about. */
public class PassingStage<I, O> extends Stage<I, O, I, O> {
    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        next().onRead(this, message);
    }

    @Override
    protected void onWrite(Channel<O> channel, O message) throws Exception {
        channel.write(message);
    }
}
