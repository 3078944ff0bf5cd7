package io.gyre.stage;

import io.gyre.channel.Channel;
import io.gyre.internal.pipeline.Transparent;
import java.time.Duration;

/** A stage that is told if it is still in an open pipeline some time after it was opened. */
abstract class Deadline<I, O> extends PassThrough<I, O> implements Transparent {
    private final Duration timeout;

    Deadline(Duration timeout) {
        this.timeout = timeout;
    }

    abstract void onDeadline();

    @Override
    protected final void onAlarm(Channel<O> channel) {
        if (isOpen()) {
            onDeadline();
        }
    }

    @Override
    public final void onOpen(Channel<O> channel) throws Exception {
        setDeadline(timeout);
        super.onOpen(channel);
    }
}
