package io.gyre.internal.offload;

import static io.gyre.internal.pipeline.StageAccess.STAGES;

import io.gyre.buffer.Buffer;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Offload;
import io.gyre.channel.Stage;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.Dispatcher;
import io.gyre.internal.pipeline.OffloadLimiter;
import io.gyre.spi.loop.Environment;
import io.gyre.spi.memory.MemoryAccount;
import io.gyre.spi.transport.Transport;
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
public abstract sealed class Mailbox<I, O> extends Stage<I, O, I, O> implements Dispatcher
        permits BlockingStage, OffloadStage {
    private static final int MAX_BATCH_MESSAGES = 64;

    /** Something in the queue. */
    sealed interface Item<I> {}

    /** Messages, of which the consumer has taken those before {@code next}. */
    static final class Batch<I> implements Item<I> {
        final ArrayList<I> messages = new ArrayList<>(1);
        int next;
        private long bytes;
        private long charge;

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

    // Only the loop touches these.
    private @Nullable Batch<I> filling;
    private boolean heldInCallback;
    private boolean inputEnded;
    private boolean abandoned;
    private int items;
    private long bytes;
    private long charge;
    private boolean awaitsDrain;
    private @Nullable Exception lastError;

    // Guarded by the lock: what the consumer has finished with since the loop last looked.
    private int finishedItems;
    private long finishedBytes;
    private long finishedCharge;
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

    final ChannelCore core() {
        return STAGES.layerOf(this).core();
    }

    /** Whether an upgrade has replaced it. */
    final boolean isRetired() {
        return STAGES.layerOf(this).isRetired();
    }

    private OffloadLimiter limiter() {
        return STAGES.layerOf(this).limiter();
    }

    public static IllegalStateException rawBuffer() {
        return new IllegalStateException("a Buffer belongs to its loop and cannot be handled on another thread; add a"
                + " codec first, or Codecs.bytes() if there is no framing");
    }

    @Override
    public final void onRead(Channel<O> channel, I message) {
        if (message instanceof Buffer) {
            core().failNow(rawBuffer());
            return;
        }
        if (filling == null) {
            filling = new Batch<>();
            core().settleLater();
        }
        int size = limiter().measure();
        long weight = OffloadLimiter.weigh(message, size);
        filling.messages.add(message);
        filling.bytes += size;
        filling.charge += weight;
        count(1, size, weight);
        if (filling.messages.size() == MAX_BATCH_MESSAGES) {
            publish(null);
        }
        pauseIfFull();
    }

    @Override
    protected final void onWrite(Channel<O> channel, O message) throws Exception {
        STAGES.layerOf(this).target().accept(message);
    }

    @Override
    public final void onEof(Channel<O> channel) {
        inputEnded = true;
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
    public final void deferClose(BadInputException cause) {
        if (cause != lastError) {
            onError(this, cause);
        }
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) {
        signal(Type.CLOSE, reason);
        onSettled();
    }

    @Override
    protected final void onRemove() {
        wakeConsumer();
    }

    @Override
    public final void onInstalled() {
        limiter().measure();
    }

    @Override
    public final void onRemoved() {
        abandon();
        limiter().hold(false);
    }

    /** The consumer will take nothing more, so nothing is kept for it. */
    final void abandon() {
        count(-items, -bytes, -charge);
        abandoned = true;
    }

    @Override
    public final void onSettled() {
        if (filling != null) {
            publish(null);
        }
        synchronized (lock) {
            collectFinished();
            loopWantsNotice =
                    limiter().isHeld() || inputEnded || charge > MemoryAccount.FREE_BYTES || core().isClosed();
        }
        if (limiter().isHeld()
                && ((limiter().isHalfEmpty(offload) && !awaitsDrain && !isPausedByConsumer()) || mustKeepReading())) {
            heldInCallback = false;
            limiter().hold(false);
        }
        wakeConsumer();
    }

    @Override
    public final boolean isBetweenMessages() {
        return offload.maxMessages() == 1 && heldInCallback;
    }

    final boolean hasWork() {
        return items > 0;
    }

    private void count(int moreItems, long moreBytes, long moreCharge) {
        if (!abandoned) {
            items += moreItems;
            bytes += moreBytes;
            charge += moreCharge;
            limiter().add(moreItems, moreBytes, moreCharge);
        }
    }

    final void signal(Type type, @Nullable Object detail) {
        count(1, 0, 0);
        publish(new Signal<>(type, detail));
        core().settleLater();
        pauseIfFull();
    }

    /** For the consumer, with the lock: it is done with an item that it has removed from the queue. */
    final void finished(Item<I> item) {
        switch (item) {
            case Batch<I> batch -> {
                finishedItems += batch.messages.size();
                finishedBytes += batch.bytes;
                finishedCharge += batch.charge;
            }
            case Signal<I> signal -> {
                finishedItems++;
                drainFinished |= signal.type == Type.DRAIN;
            }
        }
        if (loopWantsNotice) {
            loopWantsNotice = false;
            core().post(this::onNotice);
        }
    }

    private void onNotice() {
        if (core().isClosed()) {
            onSettled();
        } else {
            core().settleLater();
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
        return !core().writer().isFull() || isRetired();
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
                heldInCallback = true;
                limiter().hold(true);
            }
        }
    }

    private boolean isFull() {
        return !abandoned && (awaitsDrain || limiter().isFull(offload));
    }

    private void collectFinished() {
        count(-finishedItems, -finishedBytes, -finishedCharge);
        finishedCharge = 0;
        finishedItems = 0;
        finishedBytes = 0;
        awaitsDrain &= !drainFinished;
    }
}
