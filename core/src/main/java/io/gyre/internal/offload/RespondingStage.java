package io.gyre.internal.offload;

import static io.gyre.internal.pipeline.StageAccess.STAGES;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Bytes;
import io.gyre.channel.BadInputException;
import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.Offload;
import io.gyre.channel.Responder;
import io.gyre.channel.Stage;
import io.gyre.internal.pipeline.ChannelCore;
import io.gyre.internal.pipeline.ChannelWriter;
import io.gyre.internal.pipeline.Dispatcher;
import io.gyre.internal.pipeline.OffloadLimiter;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Has each request answered by itself, and writes the replies as they come. It belongs to the loop. */
public final class RespondingStage<I, O> extends Stage<I, O, I, O> implements Dispatcher {
    /** What the futures of one request take on the heap. */
    private static final int FUTURES_BYTES = 320;

    /** Starts on a request. The future completes on the loop. */
    private interface Starter<I, O> {
        CompletableFuture<@Nullable O> start(RespondingStage<I, O> stage, I request);
    }

    private final Offload limits;
    private final Starter<I, O> starter;
    private final Responder.@Nullable Fallback<I, O> fallback;

    /** Whether it takes no more requests, and closes after the last reply. */
    private boolean ending;

    private @Nullable CloseReason failure;

    private RespondingStage(Offload limits, Starter<I, O> starter, Responder.@Nullable Fallback<I, O> fallback) {
        this.limits = limits;
        this.starter = starter;
        this.fallback = fallback;
    }

    public static <I, O> RespondingStage<I, O> offloaded(
            Offload offload, Responder<I, O> responder, Responder.@Nullable Fallback<I, O> fallback) {
        return new RespondingStage<>(
                offload,
                (stage, request) -> stage.<@Nullable O>offload(
                        offload.executor(), 0, () -> responder.respond(stage.connection(), request)),
                fallback);
    }

    public static <I, O> RespondingStage<I, O> async(
            Offload limits, Responder.Async<I, O> responder, Responder.@Nullable Fallback<I, O> fallback) {
        return new RespondingStage<>(limits, (stage, request) -> stage.await(responder, request), fallback);
    }

    private CompletableFuture<@Nullable O> await(Responder.Async<I, O> responder, I request) {
        var reply = new CompletableFuture<@Nullable O>();
        try {
            responder
                    .respond(connection(), request)
                    .whenComplete((value, thrown) -> core().post(() -> {
                        var _ = thrown == null ? reply.complete(value) : reply.completeExceptionally(thrown);
                    }));
        } catch (Throwable thrown) {
            reply.completeExceptionally(thrown);
        }
        return reply;
    }

    @Override
    public void onRead(Channel<O> channel, I request) {
        if (request instanceof Buffer) {
            core().failNow(Mailbox.rawBuffer());
            return;
        }
        int size = limiter().measure();
        long charge = FUTURES_BYTES
                + OffloadLimiter.weigh(request, size)
                + core().limits().handlers().replies().bytes();
        limiter().add(1, size, charge);
        starter.start(this, request).whenComplete((reply, thrown) -> {
            answer(
                    request,
                    reply,
                    thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown);
            limiter().add(-1, -size, -charge);
            adjust();
        });
        adjust();
    }

    private void answer(I request, @Nullable O reply, @Nullable Throwable thrown) {
        Throwable trouble = thrown != null ? thrown : reply(reply);
        if (trouble instanceof Exception cause && fallback != null) {
            try {
                trouble = reply(fallback.respond(request, cause));
            } catch (Throwable untaken) {
                trouble = untaken;
            }
        }
        if (trouble != null) {
            fail(
                    trouble instanceof RejectedExecutionException
                            ? OffloadStage.rejection(trouble)
                            : core().explain(trouble));
        }
    }

    /** Returns what the reply's encoder threw, if anything. */
    private @Nullable Throwable reply(@Nullable O reply) {
        ChannelWriter writer = core().writer();
        long before = writer.queuedBytes();
        Throwable thrown = reply == null ? null : writer.tryWrite(STAGES.layerOf(this), reply);
        core().limits()
                .handlers()
                .replies()
                .note(reply instanceof Bytes bytes ? bytes.size() : Math.max(0, writer.queuedBytes() - before));
        return thrown;
    }

    @Override
    protected void onWrite(Channel<O> channel, O reply) throws Exception {
        STAGES.layerOf(this).target().accept(reply);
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

    /** A stage below has thrown. */
    @Override
    public void onError(Channel<O> channel, Exception cause) {
        fail(failure != null ? failure : core().explain(cause));
    }

    @Override
    public void onInstalled() {
        limiter().measure();
    }

    @Override
    public void deferClose(BadInputException cause) {
        onError(this, cause);
    }

    @Override
    public boolean boundsOutput() {
        return true;
    }

    private void fail(CloseReason why) {
        failure = failure != null ? failure : why;
        end();
    }

    private void end() {
        ending = true;
        adjust();
    }

    private void adjust() {
        if (!core().isDelivering() || core().isClosed()) {
            return;
        }
        if (ending && limiter().isIdle()) {
            core().close(failure);
        } else {
            limiter().hold(ending || limiter().isFull(limits) || core().writer().isFull());
        }
    }

    @Override
    protected void onConnectionLost(Channel<O> channel) {
        adjust();
    }

    private ChannelCore core() {
        return STAGES.layerOf(this).core();
    }

    private OffloadLimiter limiter() {
        return STAGES.layerOf(this).limiter();
    }
}
