package io.gyre.internal.pipeline;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.spi.stream.SegmentQueue;

/** The bottom of a pipeline, whose writes go into the channel's queue. */
final class IoLayer extends Layer<Buffer, Payload> {
    private final SegmentQueue queue;

    IoLayer(ChannelCore core, SegmentQueue queue) {
        place(core, 0);
        this.queue = queue;
    }

    @Override
    public void accept(Payload message) {
        if (message instanceof Buffer input && queue.size() == 0) {
            core().forward(input);
        }
        queue.add(message);
    }

    @Override
    public Channel<Payload> channel() {
        return this;
    }

    @Override
    public Buffer sink() {
        return queue.tail();
    }
}
