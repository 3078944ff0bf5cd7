package io.gyre.channel;

import io.gyre.internal.connect.Connector;
import io.gyre.internal.connect.Lookups;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.offload.BlockingStage;
import io.gyre.internal.pipeline.HandlerLimit;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.loop.Checks;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sets up clients. For one thread at a time, which may be any. */
public final class Bootstrap extends Settings<Bootstrap> {
    private static final Duration MIN_ATTEMPT_DELAY = Duration.ofMillis(10);

    private final EventLoopGroup group;
    private long connectTimeoutNanos = Duration.ofSeconds(10).toNanos();
    private long attemptDelayNanos = Duration.ofMillis(250).toNanos();
    private @Nullable InetSocketAddress localAddress;
    private @Nullable Resolver resolver;
    private @Nullable ProxyServer proxy;

    /** Connections will run on the group's loops, each in turn. */
    public Bootstrap(EventLoopGroup group) {
        this.group = Objects.requireNonNull(group, "group");
    }

    /** How long a connect may take, from looking up the name to the handler's {@code onOpen}. By default 10 seconds. */
    public Bootstrap connectTimeout(Duration timeout) {
        connectTimeoutNanos = Checks.positiveNanos("connectTimeout", timeout);
        return this;
    }

    /** The address that TCP connections come from, with port 0 for any. It must be of the server's family. By default the system chooses. */
    public Bootstrap localAddress(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("localAddress must be resolved, but is " + address);
        }
        localAddress = address;
        return this;
    }

    /** How names are looked up. By default the system does it, with the JDK's cache. */
    public Bootstrap resolver(Resolver resolver) {
        this.resolver = Objects.requireNonNull(resolver, "resolver");
        return this;
    }

    /**
     * How long one of a name's addresses may take before the next is tried beside it. By default 250 ms, and at least
     * 10 ms, as RFC 8305 requires.
     */
    public Bootstrap connectAttemptDelay(Duration delay) {
        if (delay.compareTo(MIN_ATTEMPT_DELAY) < 0) {
            throw new IllegalArgumentException(
                    "connectAttemptDelay must be at least " + MIN_ATTEMPT_DELAY + ", but is " + delay);
        }
        attemptDelayNanos = Checks.positiveNanos("connectAttemptDelay", delay);
        return this;
    }

    /** Has connections to hosts go through a proxy. {@code connectTimeout} covers the talk with it. By default they are direct. */
    public Bootstrap proxy(ProxyServer through) {
        proxy = Objects.requireNonNull(through, "proxy");
        return this;
    }

    /** Says how to build each connection's pipeline, and returns a client with the settings made so far. */
    public <O> Client<O> pipeline(Initializer.Typed<O> initializer) {
        Objects.requireNonNull(initializer, "initializer");
        return new Client<>(
                group::next,
                new Connector.Plan<>(
                        initializer,
                        socketOptions(false, localAddress),
                        limits(
                                false,
                                new HandlerLimit(
                                        Integer.MAX_VALUE,
                                        false,
                                        Reactor.of(group.loops().getFirst()).budget)),
                        connectTimeoutNanos,
                        attemptDelayNanos,
                        resolver == null ? Lookups.system() : new Lookups(resolver::resolve),
                        proxy == null ? null : proxy.route(),
                        null));
    }

    /** As {@link #pipeline}, for blocking code: {@code stages} adds the stages, and there is no handler. */
    public <I, O> BlockingClient<I, O> blocking(BlockingChannel.Stages<I, O> stages) {
        return blocking(Offload.virtualThreads(), stages);
    }

    /** As {@link #blocking(BlockingChannel.Stages)}, with other limits on the mailbox. The executor is not used. */
    public <I, O> BlockingClient<I, O> blocking(Offload mailbox, BlockingChannel.Stages<I, O> stages) {
        Objects.requireNonNull(mailbox, "mailbox");
        Objects.requireNonNull(stages, "stages");
        return new BlockingClient<>(pipeline(p -> BlockingStage.end(stages.addTo(p), mailbox)));
    }

    @Override
    Bootstrap self() {
        return this;
    }
}
