package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.transport.Stream;
import java.nio.ByteBuffer;

/**
 * A connection's reading half: its input, the reasons not to deliver it, and the end of it. It belongs to the loop.
 *
 * <p>Any reason to stop sets {@code halted} at once, and stages look at that between messages. Only {@link #deliver}
 * clears it, outside any callback. So a resume never delivers anything itself, and what was parked keeps its place.
 */
final class Inbound {
    /** How much to read while halted. A short pause then costs no system call, and a reset is noticed. */
    private static final int READ_AHEAD_BYTES = 16 * 1024;

    private static final int MIN_WINDOW_BYTES = 2048;

    private enum State {
        OPEN,
        /** The peer's EOF has come, and waits behind the rest of the input. */
        EOF_WAITING,
        EOF_DELIVERED,
        /** The connection failed. What came before may still wait to be delivered. */
        FAILED
    }

    final Buffer input = new Buffer();
    boolean halted = true;

    private final Link link;

    /** When the peer was last heard of; or, while that clock is stopped by a pause, for how long it had not been. */
    private long heardNanos;

    private boolean clockStopped;

    /**
     * How much one turn may read. It doubles while the pipeline keeps up and halves when it does not, so that little is
     * read ahead of a slow handler: the rest stays with the kernel, which holds the peer back.
     */
    private int windowBytes = MIN_WINDOW_BYTES;

    private int orderedBytes;
    private State state = State.OPEN;
    private int receivedBytes;
    private short pausedLayers;
    private boolean backpressured;
    private boolean discarding;
    private boolean reading;

    Inbound(Link link) {
        this.link = link;
    }

    boolean isDiscarding() {
        return discarding;
    }

    /** Whether nothing more will come from the socket. */
    boolean hasEnded() {
        return state != State.OPEN;
    }

    boolean hasDeliveredEof() {
        return state == State.EOF_DELIVERED;
    }

    /** Whether the connection has failed, and the handler has had all that came before. */
    boolean isExhausted() {
        return state == State.FAILED
                && (!halted
                        || discarding
                        || (input.isEmpty() && link.chain.stages().stream().noneMatch(Stage::hasUndelivered)));
    }

    /** How many bytes have been consumed from the input, modulo 2^32. */
    int consumedBytes() {
        return receivedBytes - input.size();
    }

    long unreadBytes() {
        return input.size() + link.chain.unreadBytes();
    }

    void received(ByteBuffer memory, int offset, int length) {
        if (discarding || state != State.OPEN) {
            return;
        }
        hear();
        receivedBytes += length;
        try {
            link.reactor.pool.lend(input, memory, offset, length);
            link.outbound.expectReplies();
            int growth = link.chain.isStraining() ? 0 : length;
            deliver();
            windowBytes = (halted && !input.isEmpty())
                    ? Math.max(windowBytes / 2, MIN_WINDOW_BYTES)
                    : Math.min(windowBytes + growth, Stream.MAX_WINDOW_BYTES);
        } finally {
            tidy();
        }
    }

    void ended(boolean failed) {
        orderedBytes = 0;
        if (failed) {
            state = State.FAILED;
        } else {
            endEarly();
        }
    }

    /** Takes nothing more from the socket, because the peer has said that it has finished. */
    void endEarly() {
        if (state == State.OPEN) {
            state = State.EOF_WAITING;
            halted = true;
        }
    }

    /** The connection is lost, so an EOF that has come is not the peer's choice. */
    void distrustEof() {
        if (state != State.OPEN) {
            state = State.FAILED;
        }
    }

    void pause(Layer<?, ?> layer, boolean on) {
        if (on && layer.retired) {
            return;
        }
        layer.pausedInCallback = on && (layer.pausedInCallback || link.chain.isInCallback());
        if (layer.paused != on) {
            layer.paused = on;
            pausedLayers += (short) (on ? 1 : -1);
            restart();
        }
    }

    /** Output is over its high mark. That halts reading only if an accepted channel's own input caused it. */
    void onOutputFull() {
        if (reading && link.isAccepted()) {
            backpressured = true;
            halted = true;
        }
    }

    void onOutputDrained() {
        if (backpressured) {
            backpressured = false;
            restart();
        }
    }

    void discard() {
        discarding = true;
        restart();
    }

    /** Halts, and has the end of the turn decide whether to go on. */
    void restart() {
        halted = true;
        link.settleLater();
    }

    /** Whether someone on this side is holding reading up. */
    boolean isPaused() {
        return pausedLayers > 0 || (backpressured && !link.chain.awaitsHandshake()) || discarding || link.isLeaving();
    }

    /** At the end of a turn: delivers what a resume, an upgrade or the peer's EOF has made deliverable. */
    void catchUp() {
        if (halted) {
            deliver();
            tidy();
        }
    }

    private void deliver() {
        if (halted) {
            link.chain.fire((_, _) -> {});
            stopClock(isPaused());
            if (clockStopped) {
                return;
            }
            halted = false;
            read((_, socket) -> socket.resumeStages());
        }
        if (!halted && !input.isEmpty()) {
            read((first, socket) -> first.onRead(socket, socket.link.inbound.input));
        }
        if (!halted && state == State.EOF_WAITING) {
            state = State.EOF_DELIVERED;
            read(ChannelHandler::onEof);
        }
    }

    private void read(Chain.Callback callback) {
        reading = true;
        link.chain.fire(callback);
        reading = false;
    }

    /** A chain that was installed after the EOF was delivered has yet to hear of it. */
    void repeatEof() {
        if (state == State.EOF_DELIVERED) {
            state = State.EOF_WAITING;
        }
    }

    /** Closes the channel if this much unread input is too much. */
    boolean isOverLimit(long unreadBytes) {
        long limit = link.limits.maxUnreadInputBytes();
        if (unreadBytes > limit && !discarding) {
            link.close(CloseReason.of(
                    Kind.LIMIT_EXCEEDED, unreadBytes + " bytes are unread; maxUnreadInputBytes is " + limit));
        }
        return unreadBytes > limit;
    }

    private void tidy() {
        long unread = unreadBytes();
        if ((!halted && isOverLimit(unread)) || discarding) {
            input.clear();
        }
        link.reactor.pool.tidy(input);
        link.outbound.afterReplies();
        if (unread > 0 || link.isCharged()) {
            link.recharge();
        }
        int wanted =
                state != State.OPEN ? 0 : discarding ? Stream.MAX_WINDOW_BYTES : halted ? readAhead() : windowBytes;
        if (wanted != orderedBytes && link.isAttached()) {
            orderedBytes = wanted;
            link.stream().receive(wanted);
        }
    }

    private int readAhead() {
        if (link.reactor.budget.isNearLimit()) {
            return input.isEmpty() ? MIN_WINDOW_BYTES : 0;
        }
        return input.size() < READ_AHEAD_BYTES ? windowBytes : 0;
    }

    /** The peer has shown a sign of life. */
    void hear() {
        heardNanos = clockStopped ? 0 : link.reactor.now();
    }

    long silentNanos(long now) {
        return clockStopped ? heardNanos : now - heardNanos;
    }

    private void stopClock(boolean stop) {
        if (stop != clockStopped) {
            clockStopped = stop;
            heardNanos = link.reactor.now() - heardNanos;
        }
    }

    void attach() {
        link.reactor.pool.adopt(input);
        hear();
        restart();
    }

    void detach() {
        if (link.isClosed()) {
            input.clear();
        }
        link.reactor.pool.disown(input);
        orderedBytes = 0;
    }
}
