package io.gyre.grpc.internal.channel;

import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a channel goes.
 *
 * @param name a target; or, with an address, the authority
 */
public record ChannelTarget(
        String name,
        @Nullable SocketAddress address,
        @Nullable NameResolverRegistry resolvers,
        @Nullable NameResolverProvider resolver) {
    public static final List<Class<? extends SocketAddress>> ADDRESS_TYPES =
            List.of(InetSocketAddress.class, UnixDomainSocketAddress.class);

    public static ChannelTarget of(String name) {
        return new ChannelTarget(name, null, null, null);
    }

    public static String authorityOf(String host, int port) {
        return (host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host) + ":" + port;
    }
}
