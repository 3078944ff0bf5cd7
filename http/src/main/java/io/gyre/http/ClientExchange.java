package io.gyre.http;

import io.gyre.channel.Channel;
import io.gyre.loop.EventLoop;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request of a client, and what becomes of it. Once it has been written, it belongs to the connection's loop. */
final class ClientExchange {
    /** How the caller wants its response. */
    record Wishes(
            long mostCollectedBytes,
            @Nullable Consumer<Response> onInterim,
            @Nullable BiConsumer<Response, Channel<?>> switcher) {
        static final Wishes WHOLE = new Wishes(Long.MAX_VALUE, null, null);
        static final Wishes STREAMED = new Wishes(0, null, null);

        /** Whether a body of this length, or with a negative number of an unknown one, is given as a stream. */
        boolean streams(long length) {
            return length < 0 ? mostCollectedBytes != Long.MAX_VALUE : length > mostCollectedBytes;
        }
    }

    final Request request;
    final Wishes wishes;
    final CompletableFuture<Response> response = new CallFuture<>();

    /** Completes when the connection has no more to do with it. */
    final CompletableFuture<@Nullable Void> over = new CompletableFuture<>();

    /** Whether a session has it, and so will end it. */
    volatile boolean taken;

    /** Whether any of it has been written, so that the server may have acted on it. */
    volatile boolean begun;

    /** Whether the kernel has taken the request's last byte. One without a body counts once it is written. */
    boolean sent;

    /** Whether the connection had served others, and ended without any sign that the server had seen this one. */
    volatile boolean wentStale;

    ClientExchange(Request request, Wishes wishes) {
        this.request = request;
        this.wishes = wishes;
    }

    /** A stream of which nothing was read is left for another request. */
    void fail(Throwable cause) {
        if (request.content() instanceof Body.Streamed(BodyStream stream) && stream.hasBegun()) {
            stream.cancel();
        }
        over.complete(null);
        response.completeExceptionally(cause);
    }

    /** If a call fails, its body's source is told so unless the body is sent again within the given time. */
    static void guardBody(Request request, CompletableFuture<?> call, Supplier<EventLoop> loop, Duration patience) {
        if (request.content() instanceof Body.Streamed(BodyStream stream)) {
            int claim = stream.claim();
            call.whenComplete((_, failure) -> {
                try {
                    if (failure != null && !stream.hasBegun()) {
                        loop.get().schedule(() -> stream.cancelUnlessReclaimed(claim), patience);
                    }
                } catch (RejectedExecutionException ended) {
                    stream.cancel();
                }
            });
        }
    }
}
