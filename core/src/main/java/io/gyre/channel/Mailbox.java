package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.reactor.Environment;
import io.gyre.transport.Transport;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The top of a pipeline whose messages are consumed on another thread, and that consumer's channel. It queues messages
 * and signals in order, and pauses reading while it is full.
 *
 * <p>The loop fills a batch without any lock, and hands it over at the end of the turn. The queue, and the count of
 * what the consumer has finished with, are guarded by {@code lock}.
 */
abstract sealed class Mailbox<I, O> extends Stage<I, O, I, O> permits BlockingStage, OffloadStage {
    private static final int MAX_BATCH_MESSAGES = 64;

    /** What a decoded message is taken to need on the heap, beyond its bytes. */
    static final int MESSAGE_OVERHEAD_BYTES = 64;

    /** Something in the queue. */
    sealed interface Item<I> {}

    /** Messages, of which the consumer has taken those before {@code next}. */
    static final class Batch<I> implements Item<I> {
        final ArrayList<I> messages = new ArrayList<>(1);
        int next;
        private long bytes;

        boolean isSpent() {
            return next == messages.size();
        }

        /** Lets go of the message, so that a slow consumer does not keep those that it has handled. */
        @SuppressWarnings("NullAway")
        I take() {
            return messages.set(next++, null);
        }
    }

    /** Anything but a message. */
    record Signal<I>(Type type, @Nullable Object detail) implements Item<I> {}

    enum Type {
        OPEN,
        WRITABLE,
        EVENT,
        EOF,
        DRAIN,
        ERROR,
        CLOSE
    }

    final Offload offload;
    final Object lock = new Object();
    final ArrayDeque<Item<I>> queue = new ArrayDeque<>(2);

    /** Set by the loop once the consumer may outlive the connection. */
    volatile @Nullable Aftermath aftermath;

    // Only the loop touches these.
    private @Nullable Batch<I> filling;
    private int lastConsumed;
    private int items;
    private long bytes;
    private boolean awaitsDrain;
    private @Nullable Exception lastError;

    // Guarded by the lock: what the consumer has finished with since the loop last looked.
    private int finishedItems;
    private long finishedBytes;
    private boolean loopWantsNotice;
    private boolean drainFinished;

    /** Guarded by the lock. */
    private final ArrayList<Thread> sleepers = new ArrayList<>(0);

    Mailbox(Offload offload) {
        this.offload = offload;
    }

    /** The queue has grown, or the channel's state has changed. Called on the loop, without the lock. */
    abstract void wakeConsumer();

    /** Whether the consumer has asked for no more messages. */
    boolean isPausedByConsumer() {
        return false;
    }

    /** Whether reading must go on although the mailbox is full, up to the hard limit on unread input. */
    boolean mustKeepReading() {
        return false;
    }

    static IllegalStateException rawBuffer() {
        return new IllegalStateException("a Buffer belongs to its loop and cannot be handled on another thread; add a"
                + " codec first, or Codecs.bytes() if there is no framing");
    }

    @Override
    public final void onRead(Channel<O> channel, I message) {
        if (message instanceof Buffer) {
            link.failNow(rawBuffer());
            return;
        }
        if (filling == null) {
            filling = new Batch<>();
            link.settleLater();
        }
        int consumed = link.chain.base().consumedBytes();
        int size = consumed - lastConsumed;
        lastConsumed = consumed;
        filling.messages.add(message);
        filling.bytes += size;
        bytes += size;
        items++;
        if (filling.messages.size() == MAX_BATCH_MESSAGES) {
            publish(null);
        }
        pauseIfFull();
    }

    @Override
    protected final void onWrite(Channel<O> channel, O message) throws Exception {
        below.accept(message);
    }

    @Override
    public final void onEof(Channel<O> channel) {
        signal(Type.EOF, null);
    }

    /** Reading stops until the consumer has got this far, so that no work is taken on that would go unanswered. */
    @Override
    public final void onDrain(Channel<O> channel) {
        awaitsDrain = true;
        signal(Type.DRAIN, null);
    }

    @Override
    public final void onError(Channel<O> channel, Exception cause) {
        lastError = cause;
        signal(Type.ERROR, cause);
    }

    /** A stage below may have kept the error to itself, but the consumer must hear of it in order to close. */
    @Override
    final boolean putsOff(BadInputException cause) {
        if (cause != lastError) {
            onError(below, cause);
        }
        return true;
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) {
        Aftermath work = aftermath;
        if (work != null && !link.reactor.isEvicting()) {
            synchronized (lock) {
                collectFinished();
            }
            work.charge(unreadBytes(), () -> link.abort(reason));
        }
        signal(Type.CLOSE, reason);
        wakeConsumer();
    }

    @Override
    protected final void onRemove() {
        wakeConsumer();
    }

    @Override
    final void onAttach() {
        lastConsumed = link.chain.base().consumedBytes();
    }

    @Override
    final void onTurnEnd() {
        if (filling != null) {
            publish(null);
        }
        synchronized (lock) {
            collectFinished();
            loopWantsNotice = below.paused || link.isCharged() || link.inbound.hasDeliveredEof();
        }
        boolean roomy = link.reactor.budget.isNearLimit()
                ? items == 0
                : items <= offload.maxMessages() / 2 && bytes <= offload.maxBytes() / 2;
        if (below.paused && ((roomy && !awaitsDrain && !isPausedByConsumer()) || mustKeepReading())) {
            link.inbound.pause(below, false);
        }
        wakeConsumer();
    }

    @Override
    final long unreadBytes() {
        return bytes + (long) items * MESSAGE_OVERHEAD_BYTES;
    }

    @Override
    final boolean isBetweenMessages() {
        return offload.maxMessages() == 1 && below.pausedInCallback;
    }

    /**
     * Whether the consumer is behind while other channels hold a fair part of the budget, so that reads should not
     * grow.
     */
    final boolean isStraining() {
        return items > 0 && link.reactor.budget.totalBytes() > link.reactor.budget.limitBytes() / 16;
    }

    final void signal(Type type, @Nullable Object detail) {
        items++;
        publish(new Signal<>(type, detail));
        link.settleLater();
        pauseIfFull();
    }

    /** For the consumer, with the lock: it is done with an item that it has removed from the queue. */
    final void finished(Item<I> item) {
        switch (item) {
            case Batch<I> batch -> {
                finishedItems += batch.messages.size();
                finishedBytes += batch.bytes;
            }
            case Signal<I> signal -> {
                finishedItems++;
                drainFinished |= signal.type == Type.DRAIN;
            }
        }
        if (loopWantsNotice) {
            loopWantsNotice = false;
            link.outbox().post(link::settleLater);
        }
    }

    /**
     * For the consumer, without the lock: unless {@code isOver}, asked with the lock, waits for {@link #wakeSleepers}
     * or the timeout. It may return early. A monitor's own wait would cost a virtual thread two more context switches.
     */
    final void sleepUnless(BooleanSupplier isOver, long timeoutNanos) throws InterruptedException {
        Thread self = Thread.currentThread();
        synchronized (lock) {
            if (isOver.getAsBoolean()) {
                return;
            }
            sleepers.add(self);
        }
        Environment.current().park(timeoutNanos);
        synchronized (lock) {
            sleepers.remove(self);
        }
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    /** For the consumer, without the lock: waits while the output is full. */
    final void awaitRoom() throws InterruptedException {
        while (!mayWrite()) {
            sleepUnless(this::mayWrite, Transport.FOREVER);
        }
    }

    private boolean mayWrite() {
        return !link.outbound.isFull() || retired;
    }

    /** With the lock. */
    final void wakeSleepers() {
        while (!sleepers.isEmpty()) {
            Environment.current().unpark(sleepers.removeLast());
        }
    }

    private void publish(@Nullable Signal<I> signal) {
        synchronized (lock) {
            if (filling != null) {
                queue.add(filling);
                filling = null;
            }
            if (signal != null) {
                queue.add(signal);
            }
        }
    }

    private void pauseIfFull() {
        if (isFull()) {
            synchronized (lock) {
                collectFinished();
            }
            if (isFull() && !mustKeepReading()) {
                link.inbound.pause(below, true);
            }
        }
    }

    private boolean isFull() {
        return items >= offload.maxMessages()
                || bytes >= offload.maxBytes()
                || awaitsDrain
                || (items > 0 && link.reactor.budget.isNearLimit());
    }

    private void collectFinished() {
        items -= finishedItems;
        bytes -= finishedBytes;
        finishedItems = 0;
        finishedBytes = 0;
        awaitsDrain &= !drainFinished;
    }
}
