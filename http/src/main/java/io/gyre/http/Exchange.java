package io.gyre.http;

import io.gyre.channel.Channel;
import io.gyre.spi.loop.GuardedFuture;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One request of a client, and what becomes of it. Once it has been written, it belongs to the connection's loop. */
final class Exchange {
    final Request request;
    final boolean streamed;

    /** Switches protocols, inside the callback that read the response which agrees to that. */
    final @Nullable BiConsumer<Response, Channel<?>> switcher;

    final CompletableFuture<Response> response = new GuardedFuture<>();

    /** Completes when the connection has no more to do with it. */
    final CompletableFuture<@Nullable Void> over = new CompletableFuture<>();

    /** Whether a session has it, and so will end it. */
    volatile boolean taken;

    /** Whether the kernel has taken the request's last byte. One without a body counts once it is written. */
    boolean sent;

    /** Whether the connection had served others, and ended without any sign that the server had seen this one. */
    volatile boolean wentStale;

    Exchange(Request request, boolean streamed, @Nullable BiConsumer<Response, Channel<?>> switcher) {
        this.request = request;
        this.streamed = streamed;
        this.switcher = switcher;
    }

    void fail(Throwable cause) {
        request.content().cancel();
        over.complete(null);
        response.completeExceptionally(cause);
    }
}
