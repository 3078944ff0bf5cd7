package io.gyre.contract.support;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.loop.EventLoop;
import io.gyre.spi.stream.ChannelIo;
import io.gyre.spi.stream.SegmentQueue;
import io.gyre.spi.transport.OpenFile;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * A second {@link ChannelIo}: a channel's bytes carried by another channel, whose handler this is, through a small window
 * each way. Like a multiplexed stream, it sends only against credit, which comes back later.
 */
final class NestedIo implements ChannelIo, ChannelHandler<Buffer, Payload> {
    private static final int WINDOW_BYTES = 12_000;

    private final Consumer<NestedIo> opener;
    private final Buffer received = new Buffer();
    private Channel<Payload> carrier;
    private Events events;
    private Runnable drain;
    private int credit = WINDOW_BYTES;
    private boolean reading;
    private boolean inputEnded;
    private boolean endDelivered;
    private boolean detached;
    private IOException failure;

    /** {@code opener} starts the inner channel, on the carrier's loop. */
    NestedIo(Consumer<NestedIo> opener) {
        this.opener = opener;
    }

    EventLoop loop() {
        return carrier.loop();
    }

    void onDrainRun(Runnable action) {
        drain = action;
    }

    @Override
    public void onOpen(Channel<Payload> channel) {
        carrier = channel;
        soon(() -> opener.accept(this));
    }

    @Override
    public void onRead(Channel<Payload> channel, Buffer input) {
        received.write(input, Math.min(input.size(), WINDOW_BYTES - received.size()));
        if (!input.isEmpty()) {
            channel.pauseReading();
        }
        soon(this::deliver);
    }

    @Override
    public void onEof(Channel<Payload> channel) {
        inputEnded = true;
        soon(this::deliver);
    }

    @Override
    public void onDrain(Channel<Payload> channel) {
        soon(() -> drain.run());
    }

    @Override
    public void onClose(Channel<Payload> channel, CloseReason reason) {
        if (!reason.isOrderly()) {
            failure = reason.cause() instanceof IOException cause ? cause : new IOException(reason.message());
            inputEnded = true;
            soon(this::deliver);
            soon(() -> events.onSendFailed(failure));
        }
    }

    private void deliver() {
        while (reading && !detached && !received.isEmpty()) {
            int count = Math.min(events.onReadable(), received.size());
            reading = count > 0;
            if (reading) {
                events.onReceived(ByteBuffer.wrap(received.readBytes(count).toArray()), 0, count);
            }
        }
        if (received.isEmpty()) {
            carrier.resumeReading();
            if (inputEnded && !endDelivered && !detached) {
                endDelivered = true;
                events.onEndOfInput(failure);
            }
        }
    }

    /** Events must not come from inside a callback of either channel. */
    private void soon(Runnable event) {
        Internals.reactor(loop()).submit(() -> {
            if (!detached) {
                event.run();
            }
        });
    }

    @Override
    public void attach(EventLoop loop, Events channel) {
        events = channel;
    }

    @Override
    public void resumeReading() {
        reading = true;
        soon(this::deliver);
    }

    @Override
    public void poll() {
        soon(this::deliver);
    }

    @Override
    public void send(SegmentQueue queue) {
        try {
            while (credit > 0 && queue.size() > 0 && failure == null) {
                OpenFile file = queue.frontFile();
                int count = queue.frontBytes(credit);
                var bytes = ByteBuffer.allocate(count);
                if (file == null) {
                    queue.copyTo(bytes, 0, count);
                } else {
                    bytes = file.read(bytes, queue.filePosition());
                }
                credit -= count;
                carrier.send(Bytes.copyOf(bytes))
                        .thenRun(() -> soon(() -> {
                            credit += count;
                            events.onSendable();
                        }));
                events.onSent(count, false);
            }
            if (queue.size() > 0) {
                events.onSent(0, true);
            }
        } catch (IOException e) {
            events.onSendFailed(e);
        }
    }

    @Override
    public void shutdownOutput() {
        carrier.shutdownOutput();
    }

    @Override
    public long undeliveredBytes() {
        return (long) WINDOW_BYTES - credit;
    }

    @Override
    public boolean detach(boolean closing) {
        detached = true;
        return true;
    }

    @Override
    public void close(boolean reset) {
        if (reset) {
            carrier.abort();
        } else {
            carrier.close();
        }
    }

    @Override
    public SocketAddress localAddress() {
        return carrier.connection().localAddress();
    }

    @Override
    public SocketAddress remoteAddress() {
        return carrier.connection().remoteAddress();
    }
}
