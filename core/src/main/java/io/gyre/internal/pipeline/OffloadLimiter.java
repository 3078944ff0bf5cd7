package io.gyre.internal.pipeline;

import io.gyre.buffer.Bytes;
import io.gyre.channel.Offload;
import io.gyre.spi.loop.GuardedFuture;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The work that one stage has in flight on other threads. It is charged, and keeps a shutdown waiting, until it has
 * ended, also after the connection has. While there is too much of it, the channel is not read. It belongs to the loop.
 */
public final class OffloadLimiter {
    /** What a decoded message is taken to need on the heap, beyond its bytes. */
    private static final int MESSAGE_OVERHEAD_BYTES = 64;

    private final ChannelCore core;
    private int messages;
    private long bytes;
    private int decodedBefore;
    private int queuedTasks;
    private boolean held;
    private boolean paused;

    public OffloadLimiter(ChannelCore core) {
        this.core = core;
    }

    /** The size of the message that has just been decoded: what it took on the wire, and what inflating added. */
    public int measure() {
        int before = decodedBefore;
        decodedBefore = core.pipeline().decodedBytes();
        return Math.max(0, decodedBefore - before);
    }

    /** What to charge for a message of that size. */
    public static long weigh(Object message, int size) {
        return MESSAGE_OVERHEAD_BYTES
                + Math.max(
                        size,
                        message instanceof String text
                                ? 2L * text.length()
                                : message instanceof Bytes value ? value.size() : 0);
    }

    /** Counts messages that are taken on or, with negative numbers, that are finished. */
    public void add(int moreMessages, long moreBytes, long charge) {
        messages += moreMessages;
        bytes += moreBytes;
        core.chargeWork(charge);
    }

    public boolean isIdle() {
        return messages == 0;
    }

    /** Whether so much is in flight that nothing more should be decoded. When memory is short, one message is. */
    public boolean isFull(Offload limits) {
        return messages >= limits.maxMessages()
                || bytes >= limits.maxBytes()
                || (messages > 0 && core.budget().isTight());
    }

    public boolean isHalfEmpty(Offload limits) {
        return core.budget().isTight()
                ? messages == 0
                : messages <= limits.maxMessages() / 2 && bytes <= limits.maxBytes() / 2;
    }

    public boolean isHeld() {
        return held;
    }

    /** Pauses or resumes reading. It stays paused while a task waits for the server's limit. */
    public void hold(boolean on) {
        held = on;
        if (paused != (held || queuedTasks > 0)) {
            paused = !paused;
            core.pause(paused);
        }
    }

    /**
     * Runs code on an executor, under the server's limit. Afterwards the loop runs {@code onEnd} and completes the future.
     * If that has been cancelled, code that has not begun does not run.
     */
    public <T extends @Nullable Object> CompletableFuture<T> call(
            Executor executor, Callable<? extends T> code, Runnable onEnd) {
        var result = new GuardedFuture<T>();
        var task = new HandlerLimit.Task() {
            @Override
            @SuppressWarnings("NullAway") // a future that is done takes no value
            public void run() {
                try {
                    T value = result.isDone() ? null : code.call();
                    end(() -> result.complete(value));
                } catch (Throwable thrown) {
                    end(() -> result.completeExceptionally(thrown));
                }
            }

            @Override
            public void onDequeued() {
                core.post(() -> countQueued(-1));
            }

            @Override
            public void onRefused(Throwable refusal) {
                end(() -> result.completeExceptionally(
                        refusal instanceof RejectedExecutionException
                                ? refusal
                                : new RejectedExecutionException(refusal)));
            }

            private void end(Runnable complete) {
                boolean posted = core.post(() -> {
                    onEnd.run();
                    complete.run();
                    core.release();
                });
                if (!posted) {
                    complete.run();
                }
            }
        };
        core.retain();
        try {
            if (!core.limits().handlers().start(executor, task, true)) {
                countQueued(1);
            }
        } catch (Throwable refusal) {
            task.onRefused(refusal);
        }
        return result;
    }

    private void countQueued(int change) {
        queuedTasks += change;
        hold(held);
    }
}
