package io.gyre.contract.support;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Stage;
import io.gyre.codec.Codecs;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A stage that shows what the loop has passed up to a mailbox, whether or not the code behind it has got that far. */
public final class MailboxProbe extends Stage<String, String, String, String> {
    public static final int MAX_LINE_BYTES = 1024;

    public final AtomicInteger decoded = new AtomicInteger();
    public final CompletableFuture<Void> eof = new CompletableFuture<>();
    public final CompletableFuture<Void> error = new CompletableFuture<>();
    public final CompletableFuture<Void> drain = new CompletableFuture<>();
    public final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** Adds a line codec, and this stage above it. */
    public ChannelPipeline<String, String> lines(ChannelPipeline<Buffer, Payload> pipeline) {
        return pipeline.add(Codecs.lines(MAX_LINE_BYTES)).add(this);
    }

    public void awaitDecoded(int count) {
        Rig.await(count + " messages are decoded", () -> decoded.get() >= count);
    }

    @Override
    public void onRead(Channel<String> channel, String message) throws Exception {
        decoded.incrementAndGet();
        next().onRead(this, message);
    }

    @Override
    protected void onWrite(Channel<String> channel, String message) {
        channel.write(message);
    }

    @Override
    public void onEof(Channel<String> channel) throws Exception {
        super.onEof(channel);
        eof.complete(null);
    }

    @Override
    public void onError(Channel<String> channel, Exception cause) throws Exception {
        super.onError(channel, cause);
        error.complete(null);
    }

    @Override
    public void onDrain(Channel<String> channel) throws Exception {
        super.onDrain(channel);
        drain.complete(null);
    }

    @Override
    public void onClose(Channel<String> channel, CloseReason reason) {
        closed.complete(null);
    }
}
