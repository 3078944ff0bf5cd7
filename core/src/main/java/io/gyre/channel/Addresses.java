package io.gyre.channel;

import io.gyre.reactor.Environment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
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
            return Environment.current().lookUp(host).thenCompose(hosts -> withPort(hosts, address.getPort()));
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
