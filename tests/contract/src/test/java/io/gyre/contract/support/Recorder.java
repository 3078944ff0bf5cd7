package io.gyre.contract.support;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** A handler for one connection that lets the test wait for its channel, its messages and its end. */
public class Recorder<I, O> implements ChannelHandler<I, O> {
    public final CompletableFuture<Channel<O>> opened = new CompletableFuture<>();
    public final CompletableFuture<CloseReason> closed = new CompletableFuture<>();
    public final BlockingQueue<I> messages = new LinkedBlockingQueue<>();

    @Override
    public void onOpen(Channel<O> channel) throws Exception {
        opened.complete(channel);
    }

    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        messages.add(message);
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) throws Exception {
        closed.complete(reason);
    }

    public Channel<O> channel() throws Exception {
        return Rig.await(opened);
    }

    public CloseReason reason() throws Exception {
        return Rig.await(closed);
    }

    public I next() throws InterruptedException {
        I message = messages.poll(Rig.PATIENCE_SECONDS, SECONDS);
        assertThat(message).as("the next message").isNotNull();
        return message;
    }
}
