package io.gyre.internal.pipeline;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Event;

/** A handler that passes every callback to another, for subclasses that intercept a few. */
public abstract class ForwardingHandler<I, O> implements ChannelHandler<I, O> {
    protected abstract ChannelHandler<I, O> target();

    @Override
    public void onOpen(Channel<O> channel) throws Exception {
        target().onOpen(channel);
    }

    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        target().onRead(channel, message);
    }

    @Override
    public void onWritable(Channel<O> channel) throws Exception {
        target().onWritable(channel);
    }

    @Override
    public void onEvent(Channel<O> channel, Event event) throws Exception {
        target().onEvent(channel, event);
    }

    @Override
    public void onEof(Channel<O> channel) throws Exception {
        target().onEof(channel);
    }

    @Override
    public void onDrain(Channel<O> channel) throws Exception {
        target().onDrain(channel);
    }

    @Override
    public void onError(Channel<O> channel, Exception cause) throws Exception {
        target().onError(channel, cause);
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) throws Exception {
        target().onClose(channel, reason);
    }
}
