package io.gyre.channel;

import io.gyre.buffer.Buffer;

/** Gives a handler of raw bytes a channel of its own, which an upgrade can retire while the byte layer lives on. */
final class RawStage<I, O> extends Stage<I, O, I, O> {
    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        next.onRead(this, message);
    }

    @Override
    protected void onWrite(Channel<O> channel, O message) throws Exception {
        if (below == link.chain && message instanceof Buffer buffer) {
            link.outbound.forward(buffer);
        }
        below.accept(message);
    }
}
