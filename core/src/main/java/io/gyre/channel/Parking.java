package io.gyre.channel;

import java.util.ArrayDeque;

/**
 * Stands in for a stage's next handler while reading is halted, so that a stage which makes several messages from one
 * need not know about pauses. It belongs to the connection's loop.
 */
final class Parking<I, O> extends Relay<I, O> {
    private final Stage<?, ?, I, O> stage;
    private final ArrayDeque<I> messages = new ArrayDeque<>();
    private boolean eof;

    Parking(Stage<?, ?, I, O> stage) {
        this.stage = stage;
    }

    @Override
    ChannelHandler<I, O> target() {
        return stage.next;
    }

    @Override
    public void onRead(Channel<O> channel, I message) {
        if (stage.retired) {
            stage.link.fail(decodedPastUpgrade(stage));
        } else if (!stage.link.inbound.isDiscarding()) {
            messages.add(message);
        }
    }

    @Override
    public void onEof(Channel<O> channel) {
        eof = true;
    }

    boolean isEmpty() {
        return messages.isEmpty();
    }

    /** Delivers what waits, until reading halts again. */
    void replay() {
        while (!stage.link.inbound.halted && (eof || !messages.isEmpty())) {
            try {
                if (messages.isEmpty()) {
                    eof = false;
                    stage.next.onEof(stage);
                } else {
                    stage.next.onRead(stage, messages.remove());
                }
            } catch (Throwable thrown) {
                stage.raise(thrown);
            }
            stage.link.takePosted();
        }
    }

    static IllegalStateException decodedPastUpgrade(Stage<?, ?, ?, ?> stage) {
        return new IllegalStateException("the channel was upgraded, but "
                + stage.getClass().getName() + " had already decoded input past the current message");
    }
}
