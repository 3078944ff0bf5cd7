package io.gyre.stage;

import io.gyre.channel.Channel;
import java.time.Duration;

/** A stage whose alarm rings if it is still in the pipeline some time after it was opened. */
abstract class Deadline<I, O> extends PassThrough<I, O> {
    private final Duration timeout;

    Deadline(Duration timeout) {
        this.timeout = timeout;
    }

    @Override
    public final void onOpen(Channel<O> channel) throws Exception {
        setAlarm(timeout);
        super.onOpen(channel);
    }
}
