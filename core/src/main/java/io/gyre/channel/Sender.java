package io.gyre.channel;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.transport.Stream;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Gives a connection's queued bytes to the kernel, and notices when the peer stops taking them. It belongs to the loop,
 * and runs no callbacks. It is one object with its {@link Outbound} to spare each connection the memory of a second.
 */
abstract sealed class Sender permits Outbound {
    private static final int MIN_FORWARD_BYTES = 8 * 1024;
    private static final int MAX_ATTENTION_BYTES = 16 * 1024;
    private static final int MIN_OFFER_BYTES = 16 * 1024;
    private static final int FLUSH_BYTES_PER_TURN = 1024 * 1024;

    /** Opening a file takes about as long as sending this much. */
    private static final int MIN_FILE_COST_BYTES = 16 * 1024;

    private static final int MAX_REPLY_GUESS_BYTES = 64 * 1024;

    enum State {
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

    final OutputQueue queue = new OutputQueue();

    /** When the kernel last took bytes, or began to refuse them. */
    long activeAtNanos;

    final Link link;
    State state = State.OPEN;
    private Flow flow = Flow.READY;

    @Nullable
    Receipts receipts;

    /** How much may be queued before a write needs a closer look. */
    final short attentionBytes;

    int heldBytes;

    /** The length of the last send, or as much of it as the kernel took. */
    private int offeredBytes;

    volatile boolean unwritable;

    /** Set by whichever thread closes or shuts the output, so that the writes that follow are refused at once. */
    volatile boolean refusesWrites;

    /** Whether so much may be queued that writes must be measured against the limits. */
    boolean backedUp;

    /** Whether the kernel has refused bytes since the queue was last empty. */
    boolean waiting;

    boolean lostMessages;

    Sender(Link link) {
        this.link = link;
        attentionBytes = (short) Math.min(
                Math.min(link.limits.highWaterBytes(), link.limits.maxQueuedOutputBytes() / 4), MAX_ATTENTION_BYTES);
    }

    boolean isWaiting() {
        return waiting;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    /** What waits to be sent, apart from files and the largest message, which limits excuse. */
    long backlogBytes() {
        return memoryBytes() - largestMessageBytes();
    }

    /** A message that passes a byte stage a piece at a time is partly there and partly in the queue. */
    long largestMessageBytes() {
        return queue.largestMessageBytes() + (heldBytes == 0 ? 0 : link.chain.sum(Stage::excusedBytes));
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

    long memoryBytes() {
        return queue.size() - queue.fileBytes() + (heldBytes == 0 ? 0 : link.chain.sum(Stage::heldMemoryBytes));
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

    /**
     * Input is about to be delivered. Its replies are likely as long as the last ones, so make room for them at once.
     */
    void expectReplies() {
        if (!waiting) {
            link.reactor.pool.reserve(queue.tail, Math.min(offeredBytes, MAX_REPLY_GUESS_BYTES));
        }
    }

    /** Input has been delivered. If it had no replies, their room is given back. */
    void afterReplies() {
        link.reactor.pool.unreserve(queue.tail);
    }

    /** Sends input that is being passed on unread from where the kernel put it, if nothing is ahead of it. */
    void forward(Buffer input) {
        if (input.size() > MIN_FORWARD_BYTES && flow == Flow.READY && queuedBytes() == 0 && link.isAttached()) {
            try {
                link.reactor.meters.bytesWritten += link.reactor.pool.offerLent(input, link.stream()::forward);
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

    /** Sends what the kernel will take, without running any callback. */
    void send() {
        int budget = FLUSH_BYTES_PER_TURN;
        while (flow == Flow.READY && state != State.DROPPED && queue.size() > 0 && link.isAttached()) {
            if (budget <= 0) {
                link.settleLater();
                return;
            }
            flow = Flow.SENDING;
            try {
                Piece.InFile file = queue.frontFile();
                // After a short send, most of a long offer would be copied only to be refused.
                long most = waiting && file == null
                        ? Math.clamp(2L * offeredBytes, MIN_OFFER_BYTES, Stream.MAX_SEND_BYTES)
                        : Stream.MAX_SEND_BYTES;
                offeredBytes = queue.frontBytes(most);
                budget -= file == null ? offeredBytes : Math.max(offeredBytes, MIN_FILE_COST_BYTES);
                int count = file == null
                        ? link.stream().send(queue, offeredBytes)
                        : link.stream().transfer(file.file(), file.position(), offeredBytes);
                if (count != Stream.PENDING) {
                    sent(count);
                }
            } catch (FileSystemException e) {
                flow = Flow.BLOCKED;
                link.outbound.breakOff(e);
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
        if (unwritable || receipts != null || state != State.OPEN || queuedBytes() > 0 || link.isCharged()) {
            link.settleLater();
        }
    }

    private void sent(int count) {
        long now = link.reactor.now();
        // Room that comes some time after a refusal was made by the peer.
        if (count > 0 && waiting && now != activeAtNanos) {
            link.inbound.hear();
        }
        if (count > 0 || !waiting) {
            activeAtNanos = now;
        }
        if (receipts != null) {
            receipts.sent(count);
        }
        link.reactor.meters.bytesWritten += count;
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
        queue.release();
        link.reactor.pool.disown(queue.tail);
    }
}
