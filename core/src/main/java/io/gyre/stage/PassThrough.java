package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.channel.Stage;

/** A stage that passes everything on unchanged, for those that only watch to extend. */
public abstract class PassThrough<I, O> extends Stage<I, O, I, O> {
    /** Makes a stage. Any thread may call it. */
    protected PassThrough() {}

    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        next().onRead(this, message);
    }

    @Override
    protected void onWrite(Channel<O> channel, O message) throws Exception {
        channel.write(message);
    }
}
