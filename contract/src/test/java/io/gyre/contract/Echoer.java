package io.gyre.contract;

import io.gyre.channel.Channel;

/** A recorder that also writes each message back. */
class Echoer<T> extends Recorder<T, T> {
    @Override
    public void onRead(Channel<T> channel, T message) throws Exception {
        super.onRead(channel, message);
        channel.write(message);
    }
}
