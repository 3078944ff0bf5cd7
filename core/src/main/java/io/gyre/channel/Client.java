package io.gyre.channel;

import io.gyre.internal.connect.Connector;
import io.gyre.internal.connect.Lookups;
import io.gyre.internal.connect.Route;
import io.gyre.loop.EventLoop;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes connections whose channels write {@code O}. It is immutable, and any thread may call it any number of times.
 */
public final class Client<O> {
    /**
     * The address that was given to {@code connect}, with its name if it had one. It is set before the pipeline is
     * built.
     */
    public static final Attribute<SocketAddress> TARGET = Attribute.named("target");

    private final Supplier<EventLoop> loops;
    private final Connector.Plan<O> plan;

    Client(Supplier<EventLoop> loops, Connector.Plan<O> plan) {
        this.loops = loops;
        this.plan = plan;
    }

    /** A client like this whose connections all run on the given loop, such as that of the channel they will serve. */
    public Client<O> on(EventLoop loop) {
        Objects.requireNonNull(loop, "loop");
        return new Client<>(() -> loop, plan);
    }

    /** A client like this whose connections go through the given proxy, or with null through none. */
    public Client<O> through(@Nullable ProxyServer proxy) {
        return new Client<>(loops, plan.by(proxy == null ? null : proxy.route()));
    }

    /** A client like this that connects to the given address whatever host it is asked for. TLS still checks that host's name. */
    public Client<O> at(SocketAddress address) {
        return new Client<>(loops, plan.by(new Route(Lookups.check(address), null)));
    }

    /**
     * A client like this whose connections count as made only when the future that {@code talk} returns has completed, within
     * {@code connectTimeout}. So no caller, pool or {@code Reconnecting} can use one before. {@code talk} runs on the loop, after
     * the handler's {@code onOpen}. If it fails, the connection is aborted, and {@code connect} fails with a {@link LoginException}.
     */
    public Client<O> login(Function<Channel<O>, ? extends CompletionStage<?>> talk) {
        return new Client<>(loops, plan.with(Objects.requireNonNull(talk, "talk")));
    }

    /** The loop that is next in turn. */
    public EventLoop nextLoop() {
        return loops.get();
    }

    /** Connects to a name or a literal address. A name is looked up off the loop, and its addresses raced. */
    public CompletableFuture<Channel<O>> connect(String host, int port) {
        return connect(InetSocketAddress.createUnresolved(host, port));
    }

    /**
     * Connects to an IP address or a {@link UnixDomainSocketAddress}. The future completes after the handler's
     * {@code onOpen}. It fails with a {@link java.net.ConnectException} if the peer refuses, and with a
     * {@link java.net.SocketTimeoutException} after {@code connectTimeout}. Cancelling it gives up the attempt.
     */
    public CompletableFuture<Channel<O>> connect(SocketAddress address) {
        return new Connector<>(loops.get(), plan, address).start();
    }
}
