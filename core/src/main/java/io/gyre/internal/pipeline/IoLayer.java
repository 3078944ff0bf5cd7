package io.gyre.internal.pipeline;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.spi.stream.SegmentQueue;

/** The bottom of a pipeline, whose writes go into the channel's queue. */
final class IoLayer extends Layer<Buffer, Payload> {
    IoLayer(ChannelCore core) {
        place(core, 0);
    }

    @Override
    public void accept(Payload message) {
        SegmentQueue queue = core().output();
        if (message instanceof Buffer input) {
            core().forward(input, Integer.MAX_VALUE);
        }
        queue.add(message);
    }

    @Override
    public Channel<Payload> channel() {
        return this;
    }

    @Override
    public Buffer sink() {
        return core().output().tail();
    }
}
