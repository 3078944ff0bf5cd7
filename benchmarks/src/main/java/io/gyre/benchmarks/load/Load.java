package io.gyre.benchmarks.load;

import io.gyre.benchmarks.contenders.Setup;
import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.ChannelHandler;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.tls.ClientTls;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Clients that keep a server busy for one round. The public methods wait, and the rest belongs to the load's loop. */
public abstract class Load implements AutoCloseable {
    private static final int CONNECTS_AT_ONCE = 256;
    private static final long PATIENCE_SECONDS = 30;

    final Target target;
    private final Bootstrap bootstrap;
    private final Set<Channel<?>> open = new HashSet<>();
    private @Nullable ClientTls tls;
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    long answers;
    boolean stopped;

    Load(Target target) {
        this.target = target;
        bootstrap = new Bootstrap(target.loop());
    }

    /** How many answers have come. Throws if anything has gone wrong. */
    public final long answers() {
        long count = onLoop(() -> answers);
        checkFailure();
        return count;
    }

    /** Resets the connections, and throws if anything went wrong before. */
    @Override
    public void close() {
        List<Channel<?>> left = onLoop(() -> {
            stopped = true;
            return List.copyOf(open);
        });
        left.forEach(Channel::abort);
        left.forEach(channel -> await(channel.connection().closed()));
        checkFailure();
    }

    /** Waits for what only right replies bring about. If the load fails first, closes it and throws. */
    final <T> T awaitReplies(CompletableFuture<T> future) {
        await(CompletableFuture.anyOf(future, failure));
        if (failure.isDone()) {
            close();
        }
        return future.join();
    }

    /** Opens connections, a limited number at a time. */
    final void connectAll(
            int count, IntFunction<Script> scripts, IntFunction<ChannelHandler<Buffer, Payload>> conversations) {
        for (int from = 0; from < count; from += CONNECTS_AT_ONCE) {
            IntStream.range(from, Math.min(from + CONNECTS_AT_ONCE, count))
                    .mapToObj(index -> connect(index, scripts.apply(index).isSecure(), conversations.apply(index)))
                    .toList()
                    .forEach(Load::await);
        }
    }

    final CompletableFuture<Channel<Payload>> connect(
            int index, boolean secure, ChannelHandler<Buffer, Payload> handler) {
        String protocol = handler instanceof StreamConversation ? "h2" : "http/1.1";
        String name = serverName();
        return bootstrap
                .pipeline(p -> (secure ? p.add(tls(protocol).stage(name)) : p).handle(handler))
                .connect(target.address(index));
    }

    /** Returns false, with the channel aborted, if the round is over. */
    final boolean enter(Channel<?> channel) {
        if (stopped) {
            channel.abort();
            return false;
        }
        return open.add(channel);
    }

    final void leave(Channel<?> channel, CloseReason reason) {
        if (open.remove(channel) && reason.kind() != Kind.ABORTED && reason.kind() != Kind.CLOSED) {
            fail(new ChannelClosedException(reason));
        }
    }

    final void fail(Throwable cause) {
        if (!stopped) {
            failure.complete(cause);
        }
    }

    final <T> T onLoop(Supplier<T> work) {
        return await(CompletableFuture.supplyAsync(work, target.loop().next()));
    }

    static <T extends @Nullable Object> T await(CompletableFuture<T> future) {
        return future.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    }

    /** A session is resumed under the same name. */
    String serverName() {
        return Setup.HOST;
    }

    private void checkFailure() {
        if (failure.isDone()) {
            throw new IllegalStateException("the load failed", failure.join());
        }
    }

    private ClientTls tls(String protocol) {
        if (tls == null) {

            tls = ClientTls.builder(target.trust())
                    .applicationProtocols(protocol)
                    .build();
        }
        return tls;
    }
}
