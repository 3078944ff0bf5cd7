package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.CloseReason.Kind;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection's writing half: it has the pipeline encode messages into the queue, keeps that within its limits, and
 * says when there is room. It belongs to the loop, except for {@link #write} and {@link #isWritable}. Only
 * {@link #announce} and {@link #finish} run callbacks or complete pending futures.
 */
final class Outbound extends Sender {
    /** A queue this long is sent without waiting for the end of the turn, while it is still in the CPU's cache. */
    private static final int EAGER_BYTES = 256 * 1024;

    /** So is any but a short one, if the loop's channels have this much between them. */
    private static final int STRAINED_POOL_BYTES = 4 * 1024 * 1024;

    @FunctionalInterface
    interface Hooks {
        void run(Chain chain) throws Exception;
    }

    /** Carries an encoder's checked exception through the stages above it. */
    private static final class EncoderFailed extends RuntimeException {
        EncoderFailed(Exception cause) {
            super(cause);
        }
    }

    private boolean writing;

    Outbound(Link link) {
        super(link);
    }

    boolean isWriting() {
        return writing;
    }

    boolean isWritable() {
        Outbox outbox = link.outboxIfAny();
        return !unwritable && !refusesWrites && (outbox == null || outbox.hasRoom());
    }

    /** Whether output is backed up, as opposed to closed. Any thread may ask. */
    boolean isFull() {
        return !isWritable() && !refusesWrites;
    }

    <O> boolean write(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        Objects.requireNonNull(message, "message");
        if (!link.isLoop()) {
            layer.beforePost(message);
            return (!layer.retired && !refusesWrites && link.outbox().post(layer, message, receipt))
                    || refuse(layer, message, receipt);
        }
        if (writing) {
            return writeFromStage(layer, message, receipt);
        }
        link.takePosted();
        boolean open = state == State.OPEN || (state == State.ENDING && !link.chain.isTop(layer));
        return (open && !layer.retired) ? encode(layer, message, receipt) : refuse(layer, message, receipt);
    }

    /** Writes a message for which another thread has already been told yes. */
    <O> void writeAccepted(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        if (state == State.OPEN && !(layer instanceof Stage<?, ?, ?, ?> stage && stage.removed)) {
            encode(layer, message, receipt);
        } else {
            lostMessages = true;
            failLater(receipt, new ChannelClosedException(whyRefused(layer)));
        }
    }

    /** Writes bytes that were encoded elsewhere for the topmost byte layer, behind what the stages have been given. */
    void writeEncoded(Payload bytes) {
        if (heldBytes > 0 && link.chain.holdsMessages()) {
            runHooks(Chain::flushStages);
        }
        if (state == State.OPEN) {
            encode(link.chain.base(), bytes, null);
        }
    }

    private <O> boolean encode(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        // Below the threshold the exact amount does not matter, and adding it up would be a fifth of a small write.
        long before = backedUp || receipt != null ? memoryBytes() : -1;
        writing = true;
        try {
            layer.accept(message);
        } catch (Throwable thrown) {
            writing = false;
            return encoderFailed(thrown, receipt, memoryBytes() != before);
        }
        writing = false;
        link.settleLater();
        if (receipt != null) {
            expect(receipt);
        }
        if (backedUp) {
            onBacklog(before < 0 ? attentionBytes : before);
        }
        return true;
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

    /** Later messages must not follow a gap that nobody knows of, or half a message, so those close the channel. */
    private boolean encoderFailed(Throwable thrown, @Nullable CompletableFuture<@Nullable Void> receipt, boolean torn) {
        Throwable cause = unwrap(thrown);
        failLater(receipt, cause);
        if (state != State.DROPPED && (receipt == null || torn || cause instanceof Error)) {
            lostMessages = true;
            link.failNow(cause);
        }
        link.settleLater();
        return false;
    }

    private boolean refuse(Layer<?, ?> layer, Object message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        if (message instanceof Buffer buffer) {
            buffer.clear();
        }
        if (receipt != null) {
            receipt.completeExceptionally(new ChannelClosedException(whyRefused(layer)));
        }
        return false;
    }

    private CloseReason whyRefused(Layer<?, ?> layer) {
        CloseReason reason = link.reason();
        String what = layer.retired ? "the channel was replaced by an upgrade" : "the channel's output is closed";
        return reason != null ? reason : CloseReason.of(Kind.CLOSED, what);
    }

    private void failLater(@Nullable CompletableFuture<@Nullable Void> receipt, Throwable cause) {
        if (receipt != null) {
            link.reactor.submit(() -> receipt.completeExceptionally(cause));
        }
    }

    /** Has a future completed when all that has been written is with the kernel. */
    void expect(CompletableFuture<@Nullable Void> receipt) {
        if (link.isClosed()) {
            link.reactor.submit(() -> settleAfterClose(receipt));
            return;
        }
        if (receipts == null) {
            receipts = new Receipts();
        }
        receipts.add(receipt, heldBytes == 0 ? link.chain : link.chain.top());
        placeReceipts();
        link.settleLater();
    }

    /** For any thread, once the connection has closed. */
    void settleAfterClose(CompletableFuture<@Nullable Void> receipt) {
        link.closed().thenAccept(reason -> {
            var _ = reason.unsent()
                    ? receipt.completeExceptionally(new ChannelClosedException(reason))
                    : receipt.complete(null);
        });
    }

    /** Inside a write, bytes may be on their way from one stage to the next. */
    private void placeReceipts() {
        if (receipts != null && (heldBytes == 0 || !writing) && !lostMessages) {
            receipts.place(queue.size());
        }
    }

    private void onBacklog(long bytesBefore) {
        long queuedBytes = queuedBytes();
        long messageBytes = memoryBytes() - bytesBefore;
        if (messageBytes > attentionBytes && !link.chain.base().noteMessage(messageBytes)) {
            queue.noteMessage(messageBytes, heldBytes);
        }
        if (queuedBytes > link.limits.highWaterBytes() || isHeldBack()) {
            becomeUnwritable();
            link.inbound.onOutputFull();
        }
        if (queuedBytes > EAGER_BYTES || link.reactor.pool.bytesInUse() > STRAINED_POOL_BYTES) {
            send();
        }
        if (waiting) {
            queue.sealIfLarge();
        }
        long limit = link.limits.maxQueuedOutputBytes();
        if (backlogBytes() > limit) {
            link.abort(CloseReason.of(
                    Kind.LIMIT_EXCEEDED, queuedBytes() + " bytes wait to be sent; maxQueuedOutputBytes is " + limit));
        } else if (waiting || queuedBytes() > EAGER_BYTES) {
            link.recharge();
        }
    }

    /** When memory is short, a channel with any backlog at all counts as full. */
    private boolean isHeldBack() {
        return waiting && link.reactor.budget.isNearLimit();
    }

    void becomeUnwritable() {
        unwritable = true;
        link.settleLater();
    }

    /** Lets the stages write, as they would inside a message. */
    void runHooks(Hooks hooks) {
        if (state == State.SHUT || state == State.DROPPED) {
            return;
        }
        writing = true;
        try {
            hooks.run(link.chain);
        } catch (Throwable thrown) {
            breakOff(thrown);
        }
        writing = false;
    }

    /** As {@link #runHooks}, for output that the peer can cause, and that is therefore held to the limits. */
    void writeOwn(Hooks hooks) {
        runHooks(hooks);
        link.settleLater();
        if (backedUp && state != State.DROPPED) {
            onBacklog(memoryBytes());
        }
    }

    /** A stage has lost output that was accepted, so the stream has a hole and nothing more of it may be sent. */
    void breakOff(Throwable thrown) {
        if (state != State.DROPPED) {
            lostMessages = true;
            link.abort(link.explain(unwrap(thrown)));
        }
    }

    private static Throwable unwrap(Throwable thrown) {
        return thrown instanceof EncoderFailed ? Objects.requireNonNull(thrown.getCause()) : thrown;
    }

    /**
     * At the end of a turn: sends what can be sent. {@code closing} is set if the socket is about to be closed anyway.
     */
    void flush(boolean closing) {
        runHooks(state == State.ENDING ? Chain::endStages : Chain::flushStages);
        placeReceipts();
        send();
        if (heldBytes > 0 && queue.size() == 0 && link.chain.canGoOn()) {
            link.settleLater();
        }
        if (state == State.ENDING && queuedBytes() > 0) {
            link.watchProgress();
        } else if (state == State.ENDING) {
            state = State.SHUT;
            try {
                if (!closing) {
                    link.stream().shutdownOutput();
                }
            } catch (IOException e) {
                link.lose(e);
            }
        }
    }

    /** After a flush: completes receipts, and tells the handler if there is room again. */
    void announce() {
        if (receipts != null && !receipts.completeDue()) {
            receipts = null;
        }
        if (unwritable && queuedBytes() <= link.limits.lowWaterBytes() && !isHeldBack()) {
            unwritable = false;
            link.inbound.onOutputDrained();
            if (state == State.OPEN) {
                link.chain.fire(ChannelHandler::onWritable);
            }
        }
    }

    void finish(CloseReason reason) {
        Receipts pending = receipts;
        receipts = null;
        if (pending != null) {
            pending.finish(reason);
        }
    }
}
