package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection's writing half: it encodes messages into the queue, sends the queue, and says when there is room. It
 * belongs to the loop, except for {@link #write} and {@link #isWritable}. Only {@link #announce} and {@link #finish}
 * run callbacks or complete pending futures.
 */
final class Outbound {
    /** A queue this long is sent without waiting for the end of the turn, while it is still in the CPU's cache. */
    private static final int EAGER_BYTES = 256 * 1024;

    /** So is any but a short one, if the loop's channels have this much between them. */
    private static final int STRAINED_POOL_BYTES = 4 * 1024 * 1024;

    private static final int MIN_FORWARD_BYTES = 8 * 1024;
    private static final int MAX_ATTENTION_BYTES = 16 * 1024;
    private static final int MIN_OFFER_BYTES = 16 * 1024;

    private static final int FLUSH_BYTES_PER_TURN = 1024 * 1024;
    private static final int MAX_REPLY_GUESS_BYTES = 64 * 1024;

    private enum State {
        OPEN,
        /** Only the stages may still write, and the rest is being sent. */
        ENDING,
        /** All has been sent, and then EOF. */
        SHUT,
        /** The connection was lost or aborted. */
        DROPPED
    }

    /** What the kernel is doing with the front of the queue. */
    private enum Flow {
        READY,
        SENDING,
        BLOCKED
    }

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

    final OutputQueue queue = new OutputQueue();

    /** When the kernel last took bytes, or began to refuse them. */
    long activeAtNanos;

    private final Link link;
    private State state = State.OPEN;
    private Flow flow = Flow.READY;
    private @Nullable Receipts receipts;

    /** How much may be queued before a write needs a closer look. */
    private final short attentionBytes;

    private int heldBytes;

    /** The length of the last send, or as much of it as the kernel took. */
    private int offeredBytes;

    private volatile boolean unwritable;

    /** Set by whichever thread closes or shuts the output, so that the writes that follow are refused at once. */
    volatile boolean refusesWrites;

    private boolean writing;

    /** Whether so much may be queued that writes must be measured against the limits. */
    private boolean backedUp;

    /** Whether the kernel has refused bytes since the queue was last empty. */
    private boolean waiting;

    private boolean lostMessages;

    Outbound(Link link) {
        this.link = link;
        attentionBytes = (short) Math.min(
                Math.min(link.limits.highWaterBytes(), link.limits.maxQueuedOutputBytes()), MAX_ATTENTION_BYTES);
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

    boolean isWaiting() {
        return waiting;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    /** What waits to be sent, apart from the largest message, which limits excuse. */
    long backlogBytes() {
        return queuedBytes() - queue.largestMessageBytes();
    }

    boolean isShut() {
        return state == State.SHUT;
    }

    void noteLoss() {
        lostMessages = true;
    }

    boolean hasUnsent() {
        return lostMessages || queuedBytes() > 0;
    }

    long queuedBytes() {
        return queue.size() + heldBytes;
    }

    void hold(int moreBytes) {
        heldBytes += moreBytes;
        backedUp |= queuedBytes() > attentionBytes;
    }

    void add(Payload payload) {
        queue.add(payload);
        backedUp |= queuedBytes() > attentionBytes;
    }

    void noteTail(int size) {
        if (size > attentionBytes) {
            backedUp = true;
        }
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
    void writeEncoded(Bytes bytes) {
        if (heldBytes > 0 && link.chain.holdsMessages()) {
            runHooks(Chain::flushStages);
        }
        if (state == State.OPEN) {
            encode(link.chain.base(), bytes, null);
        }
    }

    private <O> boolean encode(Layer<?, O> layer, O message, @Nullable CompletableFuture<@Nullable Void> receipt) {
        // Below the threshold the exact amount does not matter, and adding it up would be a fifth of a small write.
        long before = backedUp || receipt != null ? queuedBytes() : -1;
        writing = true;
        try {
            layer.accept(message);
        } catch (Throwable thrown) {
            writing = false;
            return encoderFailed(thrown, receipt, queuedBytes() != before);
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
        receipts.add(receipt);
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

    private void placeReceipts() {
        if (receipts != null && heldBytes == 0 && !lostMessages) {
            receipts.place(queue.size());
        }
    }

    private void onBacklog(long bytesBefore) {
        long queuedBytes = queuedBytes();
        queue.noteMessage(queuedBytes - bytesBefore, heldBytes);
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

    /** Input is about to be delivered. Its replies are likely as long as the last ones, so make room for them at once. */
    void expectReplies() {
        if (!waiting) {
            link.reactor.pool.reserve(queue.tail, Math.min(offeredBytes, MAX_REPLY_GUESS_BYTES));
        }
    }

    /** Input has been delivered. If it had no replies, their room is given back. */
    void afterReplies() {
        if (queue.tail.isEmpty()) {
            link.reactor.pool.tidy(queue.tail);
        }
    }

    /** Sends input that is being passed on unread from where the kernel put it, if nothing is ahead of it. */
    void forward(Buffer input) {
        if (input.size() > MIN_FORWARD_BYTES && flow == Flow.READY && queuedBytes() == 0 && link.isAttached()) {
            try {
                link.reactor.pool.offerLent(input, link.stream()::forward);
                activeAtNanos = link.reactor.now();
            } catch (IOException e) {
                link.lose(e);
            }
        }
    }

    /** Takes no more messages. What was written is sent, and then EOF. */
    void end() {
        if (state == State.OPEN) {
            state = State.ENDING;
            activeAtNanos = waiting ? activeAtNanos : link.reactor.now();
            refusesWrites = true;
            link.settleLater();
        }
    }

    /** Takes no more messages and sends nothing more. */
    void drop() {
        if (state != State.DROPPED) {
            state = State.DROPPED;
            waiting = false;
            refusesWrites = true;
            if (flow != Flow.SENDING) {
                lostMessages |= queue.dropBacklog();
            }
            link.inbound.onOutputDrained();
        }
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

    /** At the end of a turn: sends what can be sent. {@code closing} is set if the socket is about to be closed anyway. */
    void flush(boolean closing) {
        runHooks(state == State.ENDING ? Chain::endStages : Chain::flushStages);
        placeReceipts();
        send();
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

    /** Sends what the kernel will take, without running any callback. */
    void send() {
        int budget = FLUSH_BYTES_PER_TURN;
        while (flow == Flow.READY && state != State.DROPPED && queue.size() > 0 && link.isAttached()) {
            if (budget <= 0) {
                link.settleLater();
                return;
            }
            // After a short send, most of a long offer would be copied only to be refused.
            long most = waiting
                    ? Math.clamp(2L * offeredBytes, MIN_OFFER_BYTES, Stream.MAX_SEND_BYTES)
                    : Stream.MAX_SEND_BYTES;
            offeredBytes = (int) Math.min(queue.size(), most);
            budget -= offeredBytes;
            flow = Flow.SENDING;
            try {
                int count = link.stream().send(queue, offeredBytes);
                if (count != Stream.PENDING) {
                    sent(count);
                }
            } catch (IOException e) {
                sendFailed(e);
            }
        }
    }

    void sendFailed(IOException cause) {
        flow = Flow.BLOCKED;
        link.lose(cause);
    }

    /** The outcome of a send that was pending. */
    void sentLater(int count) {
        sent(count);
        if (unwritable || receipts != null || state != State.OPEN || queue.size() > 0 || link.isCharged()) {
            link.settleLater();
        }
    }

    private void sent(int count) {
        long now = link.reactor.now();
        if (count > 0 || !waiting) {
            activeAtNanos = now;
        }
        if (count > 0 && waiting) {
            link.inbound.hear();
        }
        if (receipts != null) {
            receipts.sent(count);
        }
        queue.sent(count);
        link.reactor.pool.tidy(queue.tail);
        if (count == offeredBytes) {
            flow = Flow.READY;
            waiting &= queue.size() > 0;
            backedUp = waiting || queuedBytes() > attentionBytes;
            return;
        }
        offeredBytes = count;
        flow = Flow.BLOCKED;
        waiting = state != State.DROPPED;
        backedUp = true;
        if (waiting && link.isAttached() && !isStalled(now)) {
            queue.sealIfLarge();
            link.reactor.pool.tidy(queue.tail);
            link.stream().awaitSendable();
            link.watchProgress();
            link.recharge();
        }
    }

    /** The kernel has room, or may have: it reports room only when there is plenty, and a slow reader makes little. */
    void retry() {
        if (flow == Flow.BLOCKED) {
            flow = Flow.READY;
            link.settleLater();
        }
    }

    /** Called now and then while output waits. Returns whether it still does. */
    boolean checkProgress() {
        if (queue.size() > 0 && state != State.DROPPED) {
            retry();
            return true;
        }
        return (state == State.ENDING || state == State.DROPPED) && !isStalled(link.reactor.now());
    }

    private boolean isStalled(long now) {
        long timeoutNanos = link.limits.writeTimeoutNanos();
        if (now - activeAtNanos < timeoutNanos) {
            return false;
        }
        link.abort(CloseReason.of(
                Kind.TIMED_OUT, "the peer took no bytes for writeTimeout (" + Duration.ofNanos(timeoutNanos) + ")"));
        return true;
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

    void attach() {
        link.reactor.pool.adopt(queue.tail);
        activeAtNanos = link.reactor.now();
        flow = Flow.READY;
    }

    /** Gives the loop its storage back. What is queued stays, unless the connection has closed. */
    void detach() {
        if (link.isClosed()) {
            queue.dropBacklog();
            queue.tail.clear();
        }
        queue.unshare();
        link.reactor.pool.disown(queue.tail);
    }

    void finish(CloseReason reason) {
        Receipts pending = receipts;
        receipts = null;
        if (pending != null) {
            pending.finish(reason);
        }
    }
}
