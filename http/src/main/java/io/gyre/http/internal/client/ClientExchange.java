package io.gyre.http.internal.client;

import static io.gyre.http.internal.message.Messages.bodyOf;

import io.gyre.channel.Channel;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.http.internal.message.Body;
import io.gyre.http.internal.message.BodyPipe;
import io.gyre.loop.EventLoop;
import io.gyre.spi.loop.CallFuture;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One request of a client, and what becomes of it. Once it has been written, it belongs to the connection's loop. */
public final class ClientExchange {
    /** A connection's session. */
    public interface Reusable {
        /** Whether its server has been seen to work. Any thread may ask. */
        boolean isUsed();
    }

    /** How the caller wants its response. */
    public record Wishes(
            long mostCollectedBytes,
            @Nullable Consumer<Response> onInterim,
            @Nullable BiConsumer<Response, Channel<?>> switcher,
            @Nullable Inflation inflation) {
        public static final Wishes WHOLE = new Wishes(Long.MAX_VALUE, null, null, null);
        public static final Wishes STREAMED = new Wishes(0, null, null, null);

        public Wishes inflatedBy(@Nullable Inflation inflater) {
            return new Wishes(mostCollectedBytes, onInterim, switcher, inflater);
        }

        /** Whether a body of this length, or with a negative number of an unknown one, is given as a stream. */
        public boolean streams(long length) {
            return length < 0 ? mostCollectedBytes != Long.MAX_VALUE : length > mostCollectedBytes;
        }
    }

    public final Request request;
    public final Wishes wishes;
    public final CallFuture<Response> response = new CallFuture<>();

    private final Runnable release;
    private volatile boolean over;

    /** Whether a session has it, and so will end it. */
    public volatile boolean taken;

    /** Whether any of it has been written, so that the server may have acted on it. */
    public volatile boolean begun;

    /** Whether the kernel has taken the request's last byte. One without a body counts once it is written. */
    public boolean sent;

    /** Whether the connection had served others, and ended without any sign that the server had seen this one. */
    public volatile boolean wentStale;

    /** Whether its connection has gone over to the caller, with another protocol. */
    public volatile boolean switched;

    /** {@code release} runs when the connection has no more to do with it, unless it has {@link #switched}. */
    public ClientExchange(Request request, Wishes wishes, Runnable release) {
        this.release = release;
        this.request = request;
        this.wishes = wishes;
    }

    /** Gives it to a connection's session. Any thread may call it. */
    public void sendOn(Channel<ClientExchange> channel) {
        // On the loop, a write that is accepted has reached the session, so only a refusal needs a future to tell why.
        if (channel.loop().inEventLoop() && channel.write(this)) {
            return;
        }
        channel.send(this).whenComplete((_, failure) -> {
            if (failure != null && !taken) {
                wentStale = channel instanceof Reusable session && session.isUsed();
                fail(failure);
            }
        });
    }

    /** Whether the connection has no more to do with it. */
    public boolean isOver() {
        return over;
    }

    /** Notes that it is over. */
    public void end() {
        if (!over) {
            over = true;
            if (!switched) {
                release.run();
            }
        }
    }

    /** A stream of which nothing was read is left for another request. */
    public void fail(Throwable cause) {
        if (bodyOf(request) instanceof Body.Streamed(BodyPipe stream) && stream.hasBegun()) {
            stream.cancel();
        }
        end();
        response.completeExceptionally(cause);
    }

    /** If a call fails, its body's source is told so unless the body is sent again within the given time. */
    public static void guardBody(
            Request request, CompletableFuture<?> call, Supplier<EventLoop> loop, Duration patience) {
        if (bodyOf(request) instanceof Body.Streamed(BodyPipe stream)) {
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
