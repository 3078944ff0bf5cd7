package io.gyre.channel;

import io.gyre.buffer.Buffer;
import org.jspecify.annotations.Nullable;

/** Gives each request a task of its own on an executor, and writes the replies. Its state belongs to the loop. */
final class RespondingStage<I, O> extends Stage<I, O, I, O> {
    private final Offload offload;
    private final Responder<I, O> responder;

    // The requests that are being answered.
    private int running;
    private long bytes;

    private int lastConsumed;

    /** Whether it takes no more requests, and closes after the last reply. */
    private boolean ending;

    private @Nullable BadInputException failure;
    private @Nullable Aftermath aftermath;

    RespondingStage(Offload offload, Responder<I, O> responder) {
        this.offload = offload;
        this.responder = responder;
    }

    @Override
    public void onRead(Channel<O> channel, I request) {
        if (request instanceof Buffer) {
            link.failNow(Mailbox.rawBuffer());
            return;
        }
        int consumed = link.chain.base().consumedBytes();
        int size = consumed - lastConsumed;
        lastConsumed = consumed;
        try {
            offload.executor().execute(() -> answer(request, size));
            running++;
            bytes += size;
        } catch (Throwable refusal) {
            link.reject(refusal);
        }
        adjust();
    }

    @Override
    protected void onWrite(Channel<O> channel, O reply) throws Exception {
        below.accept(reply);
    }

    @Override
    public void onWritable(Channel<O> channel) {
        adjust();
    }

    @Override
    public void onEof(Channel<O> channel) {
        end();
    }

    @Override
    public void onDrain(Channel<O> channel) {
        end();
    }

    @Override
    public void onError(Channel<O> channel, Exception cause) throws Exception {
        if (!(cause instanceof BadInputException bad && putsOff(bad))) {
            throw cause;
        }
    }

    @Override
    public void onClose(Channel<O> channel, CloseReason reason) {
        if (running > 0 && !link.reactor.isEvicting()) {
            aftermath = new Aftermath(link);
            // Code that runs cannot be stopped, so the charge only makes other channels hold back.
            aftermath.charge(unreadBytes(), () -> {});
        }
    }

    @Override
    boolean putsOff(BadInputException cause) {
        if (failure == null) {
            failure = cause;
            end();
        }
        return true;
    }

    @Override
    void onAttach() {
        lastConsumed = link.chain.base().consumedBytes();
    }

    @Override
    long unreadBytes() {
        return bytes + (long) running * Mailbox.MESSAGE_OVERHEAD_BYTES;
    }

    /** On the executor. */
    private void answer(I request, int size) {
        try {
            O reply = responder.respond(link, request);
            if (reply != null) {
                write(reply);
            }
        } catch (Throwable thrown) {
            link.fail(thrown);
        }
        link.reactor.submit(() -> finish(size));
    }

    private void finish(int size) {
        running--;
        bytes -= size;
        if (aftermath != null && running == 0) {
            aftermath.finish();
        }
        adjust();
        link.settleLater();
    }

    private void end() {
        ending = true;
        adjust();
    }

    private void adjust() {
        if (!link.isOpen()) {
            return;
        }
        if (ending && running == 0) {
            link.close(failure == null ? null : link.explain(failure));
            return;
        }
        boolean full = running >= offload.maxMessages()
                || bytes >= offload.maxBytes()
                || (running > 0 && link.reactor.budget.isNearLimit());
        link.inbound.pause(below, ending || full || link.outbound.isFull());
    }
}
