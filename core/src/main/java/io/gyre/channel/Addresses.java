package io.gyre.channel;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Turns names into addresses without making the caller, which may be a loop, wait. */
final class Addresses {
    private Addresses() {}

    static CompletableFuture<List<InetSocketAddress>> resolve(InetSocketAddress address) {
        if (!address.isUnresolved()) {
            return CompletableFuture.completedFuture(List.of(address));
        }
        String host = address.getHostString();
        try {
            return withPort(List.of(InetAddress.ofLiteral(host)), address.getPort());
        } catch (IllegalArgumentException aName) {
            var found = new CompletableFuture<List<InetAddress>>();
            // The system's resolver blocks in native code, where a virtual thread would hold on to its carrier.
            Thread.ofPlatform().name("gyre-resolver").daemon().start(() -> {
                try {
                    found.complete(List.of(InetAddress.getAllByName(host)));
                } catch (UnknownHostException | RuntimeException e) {
                    found.completeExceptionally(e);
                }
            });
            return found.thenCompose(hosts -> withPort(hosts, address.getPort()));
        }
    }

    static CompletableFuture<List<InetSocketAddress>> withPort(List<InetAddress> hosts, int port) {
        return CompletableFuture.completedFuture(
                hosts.stream().map(host -> new InetSocketAddress(host, port)).toList());
    }

    /** The exception behind a failed lookup. */
    static Throwable cause(Throwable failure) {
        return failure.getCause() != null ? failure.getCause() : failure;
    }
}
