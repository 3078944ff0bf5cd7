package io.gyre.reactor;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;

/**
 * Turns names into addresses without making the caller, which may be a loop, wait. Each lookup gets a thread, so that one
 * that hangs delays no other; callers that want the same name meanwhile share it. Any thread may call it.
 */
public final class Lookups {
    private static final int MAX_THREADS = 1024;
    private static final Semaphore THREADS = new Semaphore(MAX_THREADS);

    /** A way to find a name's addresses, which may block. */
    @FunctionalInterface
    public interface Source {
        /** Finds them. */
        List<InetAddress> find(String host) throws Exception;
    }

    private final Source source;
    private final Map<String, CompletableFuture<List<InetAddress>>> running = new ConcurrentHashMap<>();

    /** Looks names up in the given way. */
    public Lookups(Source source) {
        this.source = source;
    }

    /** Looks names up as the system does. */
    public static Lookups system() {
        return new Lookups(host -> Environment.current().lookUp(host));
    }

    /** The wildcard addresses, the one that covers both families first. */
    public static List<SocketAddress> everywhere(int port) {
        return withPort(List.of(InetAddress.ofLiteral("::"), InetAddress.ofLiteral("0.0.0.0")), port);
    }

    /** An address as messages name it. */
    public static String describe(SocketAddress address) {
        return address instanceof InetSocketAddress inet
                ? inet.getHostString() + " port " + inet.getPort()
                : address.toString();
    }

    /** The address itself if it needs no lookup, or else at least one. */
    public CompletableFuture<List<SocketAddress>> resolve(SocketAddress address) {
        if (!(Objects.requireNonNull(address, "address") instanceof InetSocketAddress
                || address instanceof UnixDomainSocketAddress)) {
            throw new IllegalArgumentException("an address must be an InetSocketAddress or a UnixDomainSocketAddress");
        }
        if (!(address instanceof InetSocketAddress inet && inet.isUnresolved())) {
            return CompletableFuture.completedFuture(List.of(address));
        }
        var result = new CompletableFuture<List<SocketAddress>>();
        try {
            result.complete(withPort(List.of(InetAddress.ofLiteral(inet.getHostString())), inet.getPort()));
        } catch (IllegalArgumentException aName) {
            lookUp(inet.getHostString()).whenComplete((hosts, failure) -> {
                var _ = failure == null
                        ? result.complete(withPort(hosts, inet.getPort()))
                        : result.completeExceptionally(failure);
            });
        }
        return result;
    }

    /** A caller has given up on this address, so the next one must not wait for the same lookup. */
    public void forget(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            running.remove(inet.getHostString());
        }
    }

    private CompletableFuture<List<InetAddress>> lookUp(String host) {
        var found = new CompletableFuture<List<InetAddress>>();
        var shared = running.putIfAbsent(host, found);
        if (shared != null) {
            return shared;
        }
        if (THREADS.tryAcquire()) {
            // The system's resolver blocks in native code, where a virtual thread would hold on to its carrier.
            Environment.current().startPlatform("gyre-resolver", () -> find(host, found));
        } else {
            running.remove(host, found);
            found.completeExceptionally(
                    new UnknownHostException(host + ": " + MAX_THREADS + " other lookups are under way"));
        }
        return found;
    }

    private void find(String host, CompletableFuture<List<InetAddress>> found) {
        try {
            List<InetAddress> hosts;
            try {
                hosts = List.copyOf(source.find(host));
            } finally {
                THREADS.release();
                running.remove(host, found);
            }
            if (hosts.isEmpty()) {
                throw new UnknownHostException(host + ": the resolver found no address");
            }
            found.complete(hosts);
        } catch (Throwable thrown) {
            found.completeExceptionally(thrown);
        }
    }

    private static List<SocketAddress> withPort(List<InetAddress> hosts, int port) {
        return hosts.stream()
                .<SocketAddress>map(host -> new InetSocketAddress(host, port))
                .toList();
    }
}
