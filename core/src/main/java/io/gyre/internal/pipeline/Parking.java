package io.gyre.internal.pipeline;

import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import java.util.ArrayDeque;

/**
 * Stands in for a stage's next handler while reading is paused, so that a stage which makes several messages from one
 * need not know about pauses. It belongs to the loop.
 */
final class Parking<I, O> extends ForwardingHandler<I, O> {
    private record Parked<I>(I message, long bytes) {}

    private final StageLayer<?, ?, I, O> layer;
    private final ArrayDeque<Parked<I>> messages = new ArrayDeque<>(2);
    private long bytes;
    private int decodedBefore;
    private boolean eof;

    Parking(StageLayer<?, ?, I, O> layer) {
        this.layer = layer;
    }

    @Override
    protected ChannelHandler<I, O> target() {
        return layer.next();
    }

    @Override
    public void onRead(Channel<O> channel, I message) {
        if (layer.isRetired()) {
            layer.core().fail(layer.decodedPastUpgrade());
        } else if (!layer.core().pipeline().isDiscarding()) {
            int decoded = layer.core().pipeline().decodedBytes();
            messages.add(new Parked<>(
                    message, OffloadLimiter.weigh(message, messages.isEmpty() ? 0 : decoded - decodedBefore)));
            decodedBefore = decoded;
            bytes += messages.getLast().bytes;
        }
    }

    @Override
    public void onEof(Channel<O> channel) {
        eof = true;
    }

    boolean isEmpty() {
        return messages.isEmpty();
    }

    long bytes() {
        return bytes;
    }

    /** Delivers what waits, until reading is paused again. */
    void replay() {
        while (layer.mayPassUp() && (eof || !messages.isEmpty())) {
            try {
                if (messages.isEmpty()) {
                    eof = false;
                    layer.next().onEof(layer.channel());
                } else {
                    bytes -= messages.getFirst().bytes;
                    layer.next().onRead(layer.channel(), messages.remove().message);
                }
            } catch (Throwable thrown) {
                layer.raise(thrown);
            }
            layer.core().runPostedCommands();
        }
    }
}
