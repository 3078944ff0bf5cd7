package io.gyre.internal.pipeline;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.FileRegion;
import io.gyre.buffer.Payload;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.internal.loop.CommandQueue;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.stream.SegmentQueue;
import io.gyre.spi.stream.Sequencer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The way of a message from {@code write} into the {@link WriteQueue}: from any thread, through the encoders, and past
 * the limits. It belongs to the loop, except where a method says otherwise, and runs no handler's callback.
 */
public final class ChannelWriter {
    /** A queue this long is sent without waiting for the end of the turn, while it is still in the CPU's cache. */
    static final int EAGER_BYTES = 256 * 1024;

    /** So is any but a short one, if the loop's channels have this much between them. */
    private static final int STRAINED_POOL_BYTES = 4 * 1024 * 1024;

    private static final int MIN_GUESS_BYTES = 64;

    /** Carries an encoder's checked exception through the stages above it. */
    private static final class EncoderFailed extends RuntimeException {
        EncoderFailed(Exception cause) {
            super(cause);
        }
    }

    /** A receipt that is failed if its message is refused or cannot be encoded, and is otherwise left to the stages. */
    public interface RefusalsOnly {}

    private final class RemoteWrite<O> extends CommandQueue.Command {
        private final Layer<?, O> layer;
        private final O message;
        private final @Nullable CompletableFuture<@Nullable Void> receipt;

        RemoteWrite(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
            this.layer = layer;
            this.message = message;
            this.receipt = receipt;
        }

        /** Its writer has already been told yes. */
        @Override
        public void run() {
            if (core.state() == Lifecycle.OPEN
                    && !(layer instanceof StageLayer<?, ?, ?, ?> stage && stage.isRemoved())) {
                encode(layer, message, receipt, receipt != null);
            } else {
                noteLoss();
                failLater(receipt, whyRefused(layer));
            }
        }
    }

    private final ChannelCore core;
    private final WriteQueue queue;
    private final short attentionBytes;

    private boolean encoding;

    /** Set by whichever thread closes or shuts the output, so that the writes that follow are refused at once. */
    private volatile boolean refusing;

    ChannelWriter(ChannelCore core, WriteQueue queue, Limits limits) {
        this.core = core;
        this.queue = queue;
        attentionBytes = (short) limits.attentionBytes();
    }

    /** Any thread may call it. */
    public <O> boolean write(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        Objects.requireNonNull(message, "message");
        if (!core.isLoop()) {
            return post(layer, message, receipt) || refuse(layer, message, receipt);
        }
        if (encoding) {
            return writeFromStage(layer, message, receipt);
        }
        if (core.hasPostedCommands() && !(layer.next() instanceof Sequencer)) {
            core.runPostedCommands();
        }
        Lifecycle state = core.state();
        boolean open = state == Lifecycle.OPEN
                || (state.isEndingOutput() && layer != core.pipeline().top());
        return (open && !layer.isRetired())
                ? encode(layer, message, receipt, receipt != null) == null
                : refuse(layer, message, receipt);
    }

    @SuppressWarnings("unchecked") // a Buffer is replaced by a Buffer
    private <O> boolean post(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        int bytes = weigh(message);
        Dispatcher dispatcher = layer.dispatcher();
        if (dispatcher != null) {
            dispatcher.beforeRemoteWrite(bytes);
        }
        if (layer.isRetired() || refusing) {
            return false;
        }
        O stable = message instanceof Buffer buffer ? (O) new Buffer().write(buffer) : message;
        int most = core.limits().maxPendingWrites();
        if (core.commands().post(new RemoteWrite<>(layer, stable, receipt), 1, bytes, most)) {
            return true;
        }
        if (!refusing) {
            core.close(CloseReason.of(
                    Kind.LIMIT_EXCEEDED,
                    "other threads write faster than the loop encodes; maxPendingWrites is " + most));
        }
        return false;
    }

    /** About how many bytes a message will take. */
    private int weigh(Object message) {
        long bytes = switch (message) {
            case Bytes value -> value.size();
            case Buffer buffer -> buffer.size();
            case FileRegion region -> region.size();
            case String text -> text.length();
            default -> core.commands().typicalWriteBytes();
        };
        return Math.clamp(bytes, MIN_GUESS_BYTES, Integer.MAX_VALUE);
    }

    /** Carries out what other threads have posted. */
    void take(CommandQueue commands) {
        long before = queue.totalBytes();
        CommandQueue.Command last = commands.take();
        if (last != null && last.bytes() > core.limits().highWaterBytes()) {
            // Someone may have seen that there was no room, and now waits to hear that there is.
            becomeFull();
            core.settleLater();
        }
        if (last != null && last.writes() > 0 && queue.totalBytes() > before) {
            commands.noteWrites(last.writes(), queue.totalBytes() - before);
        }
    }

    /** Writes bytes that were encoded elsewhere, behind what the stages above the given layer have been given. */
    public void writeEncoded(Layer<?, Payload> layer, Payload bytes) {
        if (queue.heldBytes() > 0
                && core.pipeline().sum(stage -> stage.depth() > layer.depth() ? stage.heldBytes() : 0) > 0) {
            flushStages(false);
        }
        if (core.state() == Lifecycle.OPEN) {
            encode(layer, bytes, null, false);
        }
    }

    /** Writes a reply, and returns null; or what its encoder threw, if that leaves the channel able to go on. */
    public <O> @Nullable Throwable tryWrite(Layer<?, O> layer, O message) {
        return core.state() == Lifecycle.OPEN ? encode(layer, message, null, true) : null;
    }

    /**
     * Returns what the encoders threw, if anything.
     *
     * @param reported whether the writer will hear of a failure, so that later messages may follow
     */
    private <O> @Nullable Throwable encode(
            Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt, boolean reported) {
        // First, since after an error there may be no stack left to ask with.
        core.settleLater();
        long before = reported ? queue.totalBytes() : -1;
        try {
            try {
                encoding = true;
                layer.accept(message);
                encoding = false;
            } catch (Throwable thrown) {
                encoding = false;
                return onEncoderFailed(unwrap(thrown), receipt, queue.totalBytes() != before);
            }
            if (receipt != null) {
                expect(receipt);
            }
            checkLimits();
            return null;
        } catch (VirtualMachineError inTheEngine) {
            // The queue is in an unknown state. See recover.
            encoding = true;
            throw inTheEngine;
        }
    }

    /** Later messages must not follow a gap that nobody knows of, or half a message. */
    private Throwable onEncoderFailed(
            Throwable failure, @Nullable CompletableFuture<@Nullable Void> receipt, boolean torn) {
        failLater(receipt, failure);
        if ((torn || failure instanceof Error) && core.state().sends()) {
            noteLoss();
            core.failNow(failure);
        }
        return failure;
    }

    private <O> boolean writeFromStage(
            Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        try {
            layer.accept(message);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new EncoderFailed(e);
        }
        if (receipt != null) {
            expect(receipt);
        }
        return true;
    }

    private boolean refuse(Layer<?, ?> layer, Object message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        if (message instanceof Buffer buffer) {
            buffer.clear();
        }
        if (receipt != null) {
            receipt.completeExceptionally(whyRefused(layer));
        }
        return false;
    }

    private ChannelClosedException whyRefused(Layer<?, ?> layer) {
        return core.cannot(
                layer.isRetired() ? "the channel was replaced by an upgrade" : "the channel's output is closed");
    }

    private void failLater(@Nullable CompletableFuture<@Nullable Void> receipt, Throwable cause) {
        if (receipt != null) {
            core.reactor().submit(() -> receipt.completeExceptionally(cause));
        }
    }

    /** Any thread may call it. */
    CompletableFuture<@Nullable Void> drained() {
        var receipt = new GuardedFuture<@Nullable Void>();
        if (!core.perform(() -> expect(receipt))) {
            core.closed().thenAccept(reason -> {
                var _ = reason.unsent()
                        ? receipt.completeExceptionally(new ChannelClosedException(reason))
                        : receipt.complete(null);
            });
        }
        return receipt;
    }

    private void expect(CompletableFuture<@Nullable Void> receipt) {
        if (receipt instanceof RefusalsOnly) {
            return;
        }
        queue.expect(receipt, core.pipeline().top());
        if (!encoding || queue.heldBytes() == 0) {
            queue.placeReceipts();
        }
        core.settleLater();
    }

    private void checkLimits() {
        if (queue.totalBytes() > attentionBytes || queue.isBlocked()) {
            onBacklog();
        }
    }

    private void onBacklog() {
        Limits limits = core.limits();
        long messageBytes = queue.noteMessage(bytesInMemory());
        if ((queue.totalBytes() > limits.highWaterBytes() && !core.putsOffFullness(messageBytes)) || isHeldBack()) {
            becomeFull();
            core.onOutputFull();
        }
        if (queue.totalBytes() > EAGER_BYTES || core.pool().bytesInUse() > STRAINED_POOL_BYTES) {
            core.send();
        }
        if (queue.isBlocked()) {
            queue.sealIfLarge();
        }
        if (backlogBytes() > limits.maxQueuedOutputBytes()) {
            core.abort(CloseReason.of(
                    Kind.LIMIT_EXCEEDED,
                    queue.totalBytes() + " bytes wait to be sent; maxQueuedOutputBytes is "
                            + limits.maxQueuedOutputBytes()));
        } else if (queue.isBlocked() || queue.totalBytes() > EAGER_BYTES) {
            core.recharge();
        }
    }

    void becomeFull() {
        queue.startClock(core.reactor().now());
        queue.setFull(true);
    }

    /** Clears the mark of full output if there is room again, and returns whether there is. */
    boolean becomesWritable() {
        boolean room = queue.isFull() && queue.totalBytes() <= core.limits().lowWaterBytes() && !isHeldBack();
        if (room) {
            queue.setFull(false);
        }
        return room;
    }

    /** When memory is short, a channel with any backlog at all counts as full. */
    private boolean isHeldBack() {
        return queue.isBlocked() && core.budget().isTight();
    }

    /** Lets the stages write what they hold. If {@code ending}, returns whether they have all written their last. */
    boolean flushStages(boolean ending) {
        encoding = true;
        try {
            return core.state().sends() && core.pipeline().flush(ending);
        } catch (Throwable thrown) {
            breakOff(thrown);
            return false;
        } finally {
            encoding = false;
        }
    }

    /** Has a byte stage write bytes of its own. The peer can cause those, so they are held to the limits. */
    public void flushOwn(ByteLayer layer) {
        if (encoding) {
            throw new IllegalStateException("flush cannot be called while output is being encoded");
        }
        if (core.state().sends()) {
            core.settleLater();
            encoding = true;
            try {
                layer.encode(true);
            } catch (Throwable thrown) {
                breakOff(thrown);
            }
            encoding = false;
            checkLimits();
        }
    }

    /** A stage has lost output that was accepted, so the stream has a hole and nothing more of it may be sent. */
    void breakOff(Throwable thrown) {
        if (core.state().sends()) {
            noteLoss();
            core.abort(core.explain(unwrap(thrown)));
        }
    }

    /** @param beginsOrEnds whether a stage that may wait for the peer has begun or ceased to hold any */
    void onHeld(int moreBytes, boolean beginsOrEnds) {
        queue.hold(moreBytes);
        if (beginsOrEnds) {
            core.reconsiderReading();
        }
        if (!encoding) {
            core.settleLater();
        }
    }

    void noteLoss() {
        queue.noteLoss();
    }

    /** Any thread may call it. */
    void refuse() {
        refusing = true;
    }

    boolean isEncoding() {
        return encoding;
    }

    /** For the top of the loop's stack, where no encoder can be at work. Returns whether an error had cut one short. */
    boolean recover() {
        boolean torn = encoding;
        encoding = false;
        return torn;
    }

    /** Any thread may ask. */
    boolean isWritable() {
        return !queue.isFull()
                && !refusing
                && core.pendingWriteBytes() <= core.limits().highWaterBytes();
    }

    /** Whether output is backed up, as opposed to closed. Any thread may ask. */
    public boolean isFull() {
        return !isWritable() && !refusing;
    }

    /** Whether messages are still sent. */
    public boolean isAccepting() {
        return core.state() == Lifecycle.OPEN;
    }

    /** Whether the peer is not taking the output as it comes. */
    public boolean isBlocked() {
        return queue.isBlocked();
    }

    /** All that waits, files included. */
    public long queuedBytes() {
        return queue.totalBytes();
    }

    long queuedAtBottom() {
        return queue.size();
    }

    /** What waits, apart from what limits excuse: files, the largest message, and replies whose number is bounded. */
    public long backlogBytes() {
        Dispatcher dispatcher = core.pipeline().dispatcher();
        return dispatcher != null && dispatcher.boundsOutput() ? 0 : queue.backlogOf(bytesInMemory());
    }

    /** Without files, and without the pieces of one that a stage is passing down. */
    long bytesInMemory() {
        long bytes = 0;
        for (var layer = queue.heldBytes() == 0 ? null : core.pipeline().top(); layer != null; layer = layer.lower()) {
            SegmentQueue own = layer.queue();
            bytes += own == null ? layer.heldBytes() : own.bytesInMemory();
            if (own != null && own.bytesInMemory() < own.size()) {
                return bytes;
            }
        }
        return bytes + queue.bytesInMemory();
    }

    private static Throwable unwrap(Throwable thrown) {
        return thrown instanceof EncoderFailed ? Objects.requireNonNull(thrown.getCause()) : thrown;
    }
}
