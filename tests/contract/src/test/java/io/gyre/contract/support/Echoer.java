package io.gyre.contract.support;

import io.gyre.channel.Channel;

/** A recorder that also writes each message back. */
public class Echoer<T> extends Recorder<T, T> {
    @Override
    public void onRead(Channel<T> channel, T message) throws Exception {
        super.onRead(channel, message);
        channel.write(message);
    }
}
