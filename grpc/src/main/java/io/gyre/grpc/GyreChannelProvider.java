package io.gyre.grpc;

import io.grpc.ChannelCredentials;
import io.grpc.ManagedChannelProvider;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.gyre.grpc.internal.channel.ChannelTarget;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lets grpc-java find Gyre's channels. It gives way to grpc-netty, if that is there too. Any thread may call it. */
public final class GyreChannelProvider extends ManagedChannelProvider {
    /** For {@link java.util.ServiceLoader}. */
    public GyreChannelProvider() {}

    @Override
    protected boolean isAvailable() {
        return true;
    }

    @Override
    protected int priority() {
        return 4;
    }

    @Override
    protected GyreChannelBuilder builderForAddress(String host, int port) {
        return GyreChannelBuilder.forAddress(host, port);
    }

    @Override
    protected GyreChannelBuilder builderForTarget(String target) {
        return GyreChannelBuilder.forTarget(target);
    }

    @Override
    protected NewChannelBuilderResult newChannelBuilder(String target, ChannelCredentials credentials) {
        return newChannelBuilder(target, credentials, null, null);
    }

    @Override
    protected NewChannelBuilderResult newChannelBuilder(
            String target,
            ChannelCredentials credentials,
            @Nullable NameResolverRegistry resolvers,
            @Nullable NameResolverProvider resolver) {
        try {
            return NewChannelBuilderResult.channelBuilder(
                    new GyreChannelBuilder(new ChannelTarget(target, null, resolvers, resolver), credentials));
        } catch (IllegalArgumentException unusable) {
            return NewChannelBuilderResult.error(String.valueOf(unusable.getMessage()));
        }
    }

    @Override
    protected List<Class<? extends SocketAddress>> getSupportedSocketAddressTypes() {
        return ChannelTarget.ADDRESS_TYPES;
    }
}
