package io.gyre.internal.pipeline;

import io.gyre.buffer.Buffer;
import io.gyre.spi.stream.ChannelIo;
import io.gyre.spi.stream.Relay;
import org.jspecify.annotations.Nullable;

/**
 * A way from one channel's I/O straight to another's, for a {@link Relay}. It holds for one read. Whatever the target
 * does not take at once goes through the pipelines, so that backpressure, limits and failures have only the usual way.
 */
record Bypass(ChannelCore from, Relay relay, ChannelCore to) implements ChannelIo.Shortcut {
    /** Null unless input may take it now. */
    static @Nullable Bypass of(ChannelCore from) {
        Relay relay = from.pipeline().relay();
        if (relay == null || !(relay.relayTarget() instanceof ChannelCore to) || !to.isLoop()) {
            return null;
        }
        to.runPostedCommands();
        return to.takesRawBytes() && to.pipeline().relay() != null ? new Bypass(from, relay, to) : null;
    }

    /** Sends some of the input on from the receive memory. */
    void forward(Buffer input) {
        int before = input.size();
        to.forward(input, maxBytes());
        to.settleLater();
        relay.onRelayed(before - input.size());
    }

    @Override
    public ChannelIo target() {
        return to.io();
    }

    @Override
    public int maxBytes() {
        return (int) Math.min(relay.relayBytes(), Integer.MAX_VALUE);
    }

    @Override
    public void onPassed(int count) {
        from.onBypassed(relay, count);
    }
}
