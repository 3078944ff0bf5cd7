package io.gyre.internal.connect;

import io.gyre.spi.loop.Environment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Turns names into addresses without making the caller, which may be a loop, wait. Each lookup gets a thread, so that
 * one that hangs delays no other; callers that want the same name meanwhile share it. Any thread may call it.
 *
 * <p>A lookup cannot be stopped, and may never return. So once a caller has given up on one, the next caller starts
 * another, but only a few for each name: one name must not use up the threads of all. Any success serves every caller.
 */
@SuppressWarnings("UndefinedEquals") // the futures are Gyre's own, and are told apart by identity
public final class Lookups {
    private static final int MAX_THREADS = 1024;
    private static final int MAX_THREADS_PER_NAME = 8;
    private static final Semaphore THREADS = new Semaphore(MAX_THREADS);

    /** A way to find a name's addresses, which may block. */
    @FunctionalInterface
    public interface Source {
        /** Finds them. */
        List<InetAddress> find(String host) throws Exception;
    }

    /** A name that is being looked up. */
    private static final class Name {
        final Set<CompletableFuture<List<InetAddress>>> callers = new LinkedHashSet<>();
        int threads;

        /** Counts the lookups, so that each can tell whether it is the newest. */
        int started;

        /** Whether the newest lookup is worth waiting for. */
        boolean promising;
    }

    private final Source source;

    /** It is the lock for itself and its values. Futures are completed outside it. */
    private final Map<String, Name> names = new HashMap<>();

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

    /** Returns an address if it is of a kind that Gyre knows. */
    public static SocketAddress check(SocketAddress address) {
        if (Objects.requireNonNull(address, "address") instanceof InetSocketAddress
                || address instanceof UnixDomainSocketAddress) {
            return address;
        }
        throw new IllegalArgumentException(
                "address must be an InetSocketAddress or a UnixDomainSocketAddress, but is " + address);
    }

    /** The address itself if it needs no lookup, or else at least one. A caller that gives up cancels the future. */
    public CompletableFuture<List<SocketAddress>> resolve(SocketAddress address) {
        check(address);
        if (!(address instanceof InetSocketAddress inet && inet.isUnresolved())) {
            return CompletableFuture.completedFuture(List.of(address));
        }
        var result = new CompletableFuture<List<SocketAddress>>();
        try {
            result.complete(withPort(List.of(InetAddress.ofLiteral(inet.getHostString())), inet.getPort()));
        } catch (IllegalArgumentException aName) {
            var found = lookUp(inet.getHostString());
            result.whenComplete((_, _) -> found.cancel(false));
            found.whenComplete((hosts, failure) -> {
                var _ = failure == null
                        ? result.complete(withPort(hosts, inet.getPort()))
                        : result.completeExceptionally(failure);
            });
        }
        return result;
    }

    private CompletableFuture<List<InetAddress>> lookUp(String host) {
        var found = new CompletableFuture<List<InetAddress>>();
        Name name;
        boolean starts;
        int number;
        synchronized (names) {
            name = names.computeIfAbsent(host, _ -> new Name());
            name.callers.add(found);
            starts = !name.promising && name.threads < MAX_THREADS_PER_NAME;
            if (starts) {
                name.threads++;
                name.started++;
                name.promising = true;
            }
            number = name.started;
        }
        found.whenComplete((_, _) -> {
            synchronized (names) {
                if (name.callers.remove(found) && name.started == number) {
                    name.promising = false;
                }
            }
        });
        if (starts) {
            start(host, name, number);
        }
        return found;
    }

    private void start(String host, Name name, int number) {
        if (!THREADS.tryAcquire()) {
            var busy = new UnknownHostException(host + ": " + MAX_THREADS + " other lookups are under way");
            end(host, name, number, List.of(), busy);
            return;
        }
        try {
            // The system's resolver blocks in native code, where a virtual thread would hold on to its carrier.
            Environment.current().startPlatform("gyre-resolver", () -> find(host, name, number));
        } catch (OutOfMemoryError noThread) {
            THREADS.release();
            end(host, name, number, List.of(), noThread);
        }
    }

    private void find(String host, Name name, int number) {
        List<InetAddress> hosts = List.of();
        Throwable failure = null;
        try {
            hosts = List.copyOf(Objects.requireNonNullElse(source.find(host), hosts));
            if (hosts.isEmpty()) {
                failure = new UnknownHostException(host + ": the resolver found no address");
            }
        } catch (Throwable thrown) {
            failure = thrown;
        }
        THREADS.release();
        end(host, name, number, hosts, failure);
    }

    private void end(String host, Name name, int number, List<InetAddress> hosts, @Nullable Throwable failure) {
        List<CompletableFuture<List<InetAddress>>> answered = new ArrayList<>();
        synchronized (names) {
            if (--name.threads == 0) {
                names.remove(host);
            }
            // The late failure of an older lookup says nothing about a newer one that may yet succeed.
            if (failure == null || number == name.started || !name.promising) {
                answered.addAll(name.callers);
                name.callers.clear();
                name.promising = false;
            }
        }
        for (var caller : answered) {
            var _ = failure == null ? caller.complete(hosts) : caller.completeExceptionally(failure);
        }
    }

    private static List<SocketAddress> withPort(List<InetAddress> hosts, int port) {
        return hosts.stream()
                .<SocketAddress>map(host -> new InetSocketAddress(host, port))
                .toList();
    }
}
