package io.gyre.contract.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;

/** A recorder that also notes each callback by name, and leaves messages to the test's own handler. */
public class Probe<I, O> extends Recorder<I, O> {
    public final List<String> events = Collections.synchronizedList(new ArrayList<>());
    public final Semaphore writable = new Semaphore(0);

    /** Set it to stay open after the peer's EOF. */
    public volatile boolean halfOpen;

    private final ChannelHandler<I, O> reader;

    public Probe() {
        this((_, _) -> {});
    }

    public Probe(ChannelHandler<I, O> reader) {
        this.reader = reader;
    }

    @Override
    public void onOpen(Channel<O> channel) throws Exception {
        events.add("open");
        super.onOpen(channel);
    }

    @Override
    public void onRead(Channel<O> channel, I message) throws Exception {
        if (message instanceof String line) {
            events.add("read " + line);
            super.onRead(channel, message);
        }
        reader.onRead(channel, message);
    }

    @Override
    public void onWritable(Channel<O> channel) throws Exception {
        writable.release();
    }

    @Override
    public void onEof(Channel<O> channel) throws Exception {
        events.add("eof");
        if (!halfOpen) {
            channel.close();
        }
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) throws Exception {
        events.add("close");
        super.onClose(channel, reason);
    }

    public void awaitEvent(String event) {
        Rig.await(event, () -> events.contains(event));
    }

    public void assertEnded(Kind kind, boolean unsent) throws Exception {
        CloseReason reason = reason();
        assertThat(reason.kind()).as("the kind of %s", reason).isEqualTo(kind);
        assertThat(reason.unsent()).as("the unsent flag of %s", reason).isEqualTo(unsent);
    }
}
