package io.gyre.channel;

import io.gyre.buffer.Buffer;

/**
 * Sits between a byte layer and a handler of raw bytes. It spares the handler the empty reads that stages get, and gives
 * it a channel of its own, which an upgrade can retire while the byte layer lives on.
 */
final class RawStage<I, O> extends Stage<I, O, I, O> {
    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        if (!((Buffer) message).isEmpty()) {
            next.onRead(this, message);
        }
    }

    @Override
    protected void onWrite(Channel<O> channel, O message) throws Exception {
        below.accept(message);
    }
}
