package io.gyre.internal.offload;

import static io.gyre.internal.pipeline.StageAccess.STAGES;

import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Offload;
import io.gyre.internal.log.Log;
import io.gyre.internal.pipeline.HandlerLimit;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Runs a handler on an executor. At most one task runs for a channel at a time, and only while there is something that
 * it may deliver, so a channel that has to wait holds no thread.
 */
public final class OffloadStage<I, O> extends Mailbox<I, O> implements HandlerLimit.Task {
    private final ChannelHandler<I, O> handler;
    private volatile boolean pausedByHandler;

    // Guarded by the lock.
    private boolean scheduled;

    private volatile boolean rejected;
    private volatile boolean streaming;
    private volatile boolean openUnannounced;

    // Only the running task writes these. Another thread can never find itself in the first.
    private @Nullable Thread runner;
    private long writtenInCallback;
    private boolean dropped;

    public OffloadStage(Offload offload, ChannelHandler<I, O> handler) {
        super(offload);
        this.handler = handler;
    }

    @Override
    public void onOpen(Channel<O> channel) {
        signal(Type.OPEN, null);
    }

    @Override
    public void onWritable(Channel<O> channel) {
        synchronized (lock) {
            if (queue.peekLast() instanceof Signal<I> last && last.type() == Type.WRITABLE) {
                return;
            }
        }
        signal(Type.WRITABLE, null);
    }

    @Override
    public void onEvent(Channel<O> channel, Event event) {
        signal(Type.EVENT, event);
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) {
        announceOpen();
        core().retain();
        chargeWork(HandlerLimit.THREAD_BYTES);
        super.onClose(channel, reason);
    }

    /** The mailbox then fills, which pauses reading. */
    @Override
    public boolean takesPause(boolean on) {
        pausedByHandler = on;
        if (!on) {
            core().perform(core()::settleLater);
        }
        return true;
    }

    @Override
    public boolean isBehind() {
        return hasWork();
    }

    static CloseReason rejection(Throwable cause) {
        return new CloseReason(Kind.REJECTED, "the offload executor refused its work: " + cause, cause, false);
    }

    @Override
    boolean isPausedByConsumer() {
        return pausedByHandler;
    }

    /** A server stops reading while its answers are not read, so a client that waits to write must take them. */
    @Override
    boolean mustKeepReading() {
        return streaming && !core().isAccepted();
    }

    /**
     * Holds back a virtual thread that streams to its own channel. Replies never wait: a client that stopped reading
     * to send one could deadlock with its server.
     */
    @Override
    public void beforeRemoteWrite(int bytes) {
        Thread thread = Thread.currentThread();
        if (thread != runner || !thread.isVirtual()) {
            return;
        }
        if (writtenInCallback > core().limits().highWaterBytes()
                && core().writer().isFull()) {
            if (!streaming) {
                streaming = true;
                core().perform(core()::settleLater);
            }
            try {
                awaitRoom();
            } catch (InterruptedException e) {
                thread.interrupt();
            }
        }
        writtenInCallback += bytes;
    }

    @Override
    void wakeConsumer() {
        synchronized (lock) {
            wakeSleepers();
            if (scheduled || nextItem() == null) {
                return;
            }
            scheduled = true;
        }
        try {

            core().limits()
                    .handlers()
                    .start(
                            rejected ? Offload.virtualThreads().executor() : offload.executor(),
                            this,
                            !rejected && core().isOpen());
        } catch (Throwable refusal) {
            onRefused(refusal);
        }
    }

    @Override
    public void onRefused(Throwable refusal) {
        rejected = true;
        core().close(rejection(refusal));
        // Only onClose is still due, and it must not run on the loop.
        core().limits().handlers().start(Offload.virtualThreads().executor(), this, false);
    }

    @Override
    public void run() {
        Item<I> item = advance(null);
        while (item != null) {
            runner = Thread.currentThread();
            switch (item) {
                case Batch<I> batch -> deliver(batch);
                case Signal<I> signal -> deliver(signal);
            }
            runner = null;
            if (streaming) {
                streaming = false;
            }
            boolean wasBatch = item instanceof Batch;
            item = advance(item);
            if (item instanceof Batch && wasBatch && giveWay()) {
                return;
            }
        }
    }

    /** Goes to the back of the executor's line, so that a busy channel cannot keep a thread from the others. */
    private boolean giveWay() {
        try {
            core().limits().handlers().start(offload.executor(), this, false);
            return true;
        } catch (RuntimeException full) {
            return false;
        }
    }

    /** Ends the item that was delivered, if it is used up, and returns the next; or null, and then the task ends. */
    private @Nullable Item<I> advance(@Nullable Item<I> delivered) {
        synchronized (lock) {
            if (delivered instanceof Batch<I> batch && batch.isSpent()) {
                finished(queue.remove());
            } else if (delivered instanceof Signal<I>) {
                finished(delivered);
            }
            Item<I> item = nextItem();
            if (item instanceof Signal<I>) {
                // It leaves the queue before its callback, so that the same news can be queued again meanwhile.
                queue.remove(item);
            }
            scheduled = item != null;
            return item;
        }
    }

    /** With the lock: what may be delivered now. News that could end a wait passes the messages that are waiting. */
    private @Nullable Item<I> nextItem() {
        if (isRetired()) {
            // The connection can close before its new handler is in place, and then this one is still the one to tell.
            return queue.peekLast() instanceof Signal<I> last && last.type() == Type.CLOSE ? last : null;
        }
        Item<I> first = queue.peek();
        boolean waits = switch (first) {
            case null -> false;
            case Batch<I> _ -> mustWait();
            case Signal<I> signal -> signal.type() == Type.EOF && pausedByHandler && core().isDelivering();
        };
        if (!waits) {
            return first;
        }
        for (Item<I> item : queue) {
            if (item instanceof Signal<I> signal && passes(signal.type())) {
                return item;
            }
        }
        return null;
    }

    private boolean passes(Type type) {
        return type == Type.WRITABLE || type == Type.EVENT || (type == Type.DRAIN && pausedByHandler);
    }

    /** Like a handler on the loop, a client's goes on when its output is full, or it could deadlock with its server. */
    private boolean mustWait() {
        return (pausedByHandler || (core().isAccepted() && core().writer().isFull())) && core().isDelivering();
    }

    private void deliver(Batch<I> batch) {
        while (!batch.isSpent() && !isRetired()) {
            // Asked first, since the connection may end between the two questions.
            boolean waits = mustWait();
            if (dropped || core().isClosing() || (pausedByHandler && !core().isDelivering())) {
                batch.next = batch.messages.size();
                dropped = true;
            } else if (waits) {
                return;
            } else {
                writtenInCallback = 0;
                try {
                    handler.onRead(this, batch.take());
                } catch (Throwable thrown) {
                    report(thrown);
                }
            }
        }
    }

    private void deliver(Signal<I> signal) {
        writtenInCallback = 0;
        if (signal.type() == Type.CLOSE) {
            try {
                handler.onClose(this, (CloseReason) Objects.requireNonNull(signal.detail()));
            } catch (Throwable thrown) {
                Log.warn("onClose threw on " + core(), thrown);
            }
            core().post(() -> {
                abandon();
                chargeWork(-HandlerLimit.THREAD_BYTES);
                core().release();
            });
        } else if (signal.type() == Type.ERROR) {
            report((Exception) Objects.requireNonNull(signal.detail()));
        } else if (!rejected && signal.type() == Type.OPEN && !core().isAccepted()) {
            openClient();
        } else if (!rejected && (signal.type() == Type.OPEN || !core().isClosing())) {
            try {
                call(signal);
            } catch (Throwable thrown) {
                report(thrown);
            }
        }
    }

    /** The future of connect waits for this, so that its caller's writes come after those of {@code onOpen}. */
    private void openClient() {
        try {
            handler.onOpen(this);
        } catch (Throwable thrown) {
            // The caller never gets this channel, so it must close whatever onError would say.
            core().fail(thrown);
            return;
        }
        openUnannounced = true;
        core().reactor().submit(this::announceOpen);
    }

    private void announceOpen() {
        if (openUnannounced) {
            openUnannounced = false;
            core().pipeline().fire((_, _) -> STAGES.layerOf(this).next().onOpen(this));
        }
    }

    private void call(Signal<I> signal) throws Exception {
        switch (signal.type()) {
            case OPEN -> handler.onOpen(this);
            case WRITABLE -> handler.onWritable(this);
            case EVENT -> handler.onEvent(this, (Event) Objects.requireNonNull(signal.detail()));
            case EOF -> {
                // An EOF says that all before it was delivered.
                if (!dropped) {
                    handler.onEof(this);
                }
            }
            case DRAIN -> handler.onDrain(this);
            case ERROR, CLOSE -> throw new IllegalArgumentException(signal.type() + " is not an ordinary callback");
        }
    }

    private void report(Throwable thrown) {
        try {
            if (thrown instanceof Exception cause && !rejected && !isRetired()) {
                handler.onError(this, cause);
                if (!(cause instanceof BadInputException)) {
                    return;
                }
            }
            core().fail(thrown);
        } catch (Throwable untaken) {
            core().fail(untaken);
        }
    }
}
