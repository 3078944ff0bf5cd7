package io.gyre.internal.offload;

import static io.gyre.internal.pipeline.StageAccess.STAGES;

import io.gyre.channel.BadInputException;
import io.gyre.channel.BlockingChannel;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelPipeline;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Offload;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.Environment;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.transport.Transport;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A mailbox that threads wait on. An item counts as handled when the next one is asked for. */
public final class BlockingStage<I, O> extends Mailbox<I, O> {
    private final BlockingChannel<I, O> view = new View();
    private final BlockingChannel.@Nullable Session<I, O> session;

    /** What took this stage's place in an upgrade that went on blocking. */
    private volatile @Nullable BlockingStage<?, ?> successor;

    /** What a stage threw. Nothing more is received, and it is the reason when the channel is closed. */
    private volatile @Nullable Exception failure;

    /** How many threads wait for room. Without any, a turn that brings no input wakes nobody. */
    private final AtomicInteger writers = new AtomicInteger();

    /** Whether its session runs. Only the loop touches it. */
    private boolean running;

    // Guarded by the lock.
    private @Nullable Item<I> lastSignal;
    private boolean ended;

    /** A client's has no session, since the caller of connect is that. */
    public BlockingStage(Offload offload, BlockingChannel.@Nullable Session<I, O> session) {
        super(offload);
        this.session = session;
    }

    public BlockingChannel<I, O> view() {
        return view;
    }

    /** Ends a pipeline for code that has a thread already. */
    public static <I, O> ChannelPipeline.Ready<O> end(ChannelPipeline<I, O> pipeline, Offload offload) {
        return STAGES.end(pipeline, new BlockingStage<>(offload, null));
    }

    /** A client may never ask for what is left, so only a session's messages stay charged. */
    @Override
    public void onClose(Channel<O> channel, CloseReason reason) {
        super.onClose(channel, reason);
        if (!running) {
            abandon();
        }
    }

    @Override
    public void onOpen(Channel<O> channel) throws Exception {
        // One at a time, this keeps the first message undecoded until it is asked for.
        signal(Type.OPEN, null);
        if (session != null) {
            start(session);
        }
        super.onOpen(channel);
    }

    @Override
    void wakeConsumer() {
        synchronized (lock) {
            if (hasNews() || writers.get() > 0) {
                wakeSleepers();
            }
        }
    }

    private void start(BlockingChannel.Session<I, O> code) {
        running = true;
        core().retain();
        Runnable end = () -> {
            running = false;
            abandon();
            core().release();
        };
        try {
            offload.executor().execute(() -> {
                try {
                    code.run(view);
                    closeUnlessHandedOver();
                } catch (Throwable thrown) {
                    if (isOpen() || !(thrown instanceof ChannelClosedException)) {
                        core().fail(thrown instanceof ChannelClosedException && failure != null ? failure : thrown);
                    } else {
                        closeUnlessHandedOver();
                    }
                }
                core().post(end);
            });
        } catch (Throwable refusal) {
            end.run();
            core().close(OffloadStage.rejection(refusal));
        }
    }

    private void closeUnlessHandedOver() {
        if (successor != null) {
            successor.closeUnlessHandedOver();
        } else if (!isRetired()) {
            view.close();
        }
    }

    private @Nullable I receive(long timeoutNanos) throws IOException, InterruptedException {
        LoopThread.refuseToWait("receive");
        boolean timed = timeoutNanos != Transport.FOREVER;
        long began = timed ? Environment.current().nanoTime() : 0;
        while (true) {
            synchronized (lock) {
                I message = poll();
                if (message != null || hasNews()) {
                    return message != null ? message : endOfInput();
                }
            }
            long leftNanos = timed ? timeoutNanos - (Environment.current().nanoTime() - began) : timeoutNanos;
            if (leftNanos <= 0) {
                throw new SocketTimeoutException(
                        "nothing came within " + Duration.ofNanos(timeoutNanos) + " on " + core());
            }
            sleepUnless(this::hasNews, leftNanos);
        }
    }

    /** With the lock: whether a receive has no cause to wait. */
    private boolean hasNews() {
        return !queue.isEmpty()
                || ended
                || isRetired()
                || failure != null
                || (core().isClosing() && core().reason() != null);
    }

    /** With the lock: the next message, or null if the queue has run dry or the input is over. */
    private @Nullable I poll() throws IOException {
        while (true) {
            if (lastSignal != null) {
                finished(lastSignal);
                lastSignal = null;
            }
            Item<I> item = isRetired() || failure != null || ended ? null : queue.peek();
            if (item instanceof Batch<I> batch && !batch.isSpent() && !core().isClosing()) {
                return batch.take();
            } else if (item instanceof Signal<I> signal) {
                hear(signal);
            } else if (item != null) {
                finished(queue.remove());
            } else {
                return null;
            }
        }
    }

    /** With the lock: null if the input has ended in an orderly way, and otherwise it throws. */
    private @Nullable I endOfInput() throws IOException {
        if (isRetired()) {
            throw core().cannot("the channel was replaced by an upgrade");
        }
        if (failure != null) {
            throw failure instanceof BadInputException bad ? bad : new ChannelClosedException(reasonFor(failure));
        }
        CloseReason reason = core().reason();
        if (!ended && reason != null && !reason.isOrderly()) {
            throw new ChannelClosedException(reason);
        }
        return null;
    }

    /** A signal that ends the input stays unfinished, so that nothing more is read. */
    private void hear(Signal<I> signal) throws IOException {
        if (signal.detail() instanceof CloseReason reason && !reason.isOrderly()) {
            throw new ChannelClosedException(reason);
        }
        queue.remove();
        switch (signal.type()) {
            case EOF, DRAIN, CLOSE -> ended = true;
            case ERROR -> failure = (Exception) signal.detail();
            default -> lastSignal = signal;
        }
    }

    private static CloseReason reasonFor(Exception cause) {
        return cause instanceof BadInputException bad ? bad.reason() : CloseReason.of(Kind.ERROR, cause);
    }

    private final class View implements BlockingChannel<I, O> {
        @Override
        public @Nullable I receive() throws IOException, InterruptedException {
            return BlockingStage.this.receive(Transport.FOREVER);
        }

        @Override
        public @Nullable I receive(Duration timeout) throws IOException, InterruptedException {
            return BlockingStage.this.receive(Checks.nanos("timeout", timeout));
        }

        @Override
        public void send(O message) throws IOException, InterruptedException {
            LoopThread.refuseToWait("send");
            if (core().writer().isFull()) {
                writers.incrementAndGet();
                try {
                    awaitRoom();
                } finally {
                    writers.decrementAndGet();
                }
            }
            if (!write(message)) {
                throw core().cannot("the channel's output is closed");
            }
        }

        @Override
        @SuppressWarnings("unchecked") // the new pipeline ends with that stage
        public <I2, O2> BlockingChannel<I2, O2> upgrade(Stages<I2, O2> stages) {
            var replacement = (BlockingStage<I2, O2>) BlockingStage.this.upgrade(p -> end(stages.addTo(p), offload));
            successor = replacement;
            return replacement.view;
        }

        @Override
        public Channel<O> channel() {
            return BlockingStage.this;
        }

        @Override
        public void close() {
            // The caller has been told of a failure, so unlike a handler's untaken exception it is not logged.
            core().close(failure == null ? null : reasonFor(failure));
        }
    }
}
