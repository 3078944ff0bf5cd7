package io.gyre.grpc.internal.channel;

import io.grpc.CallCredentials;
import io.grpc.ChannelCredentials;
import io.grpc.ChannelLogger;
import io.grpc.ManagedChannelBuilder;
import io.grpc.internal.ClientTransportFactory;
import io.grpc.internal.ConnectionClientTransport;
import io.grpc.internal.ManagedChannelImplBuilder;
import io.gyre.channel.Bootstrap;
import io.gyre.grpc.internal.call.Loops;
import java.net.SocketAddress;
import java.util.Collection;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Makes one channel's connections. Any thread may call it. */
public final class TransportFactory implements ClientTransportFactory {
    private final TransportSettings settings;
    private final Loops loops;
    private final Bootstrap bootstrap;

    private TransportFactory(TransportSettings settings) {
        this.settings = settings;
        loops = new Loops(settings.group());
        bootstrap = new Bootstrap(loops.group());
        settings.options().accept(bootstrap);
    }

    /** grpc-java's own builder, on this transport. The suppliers are asked when the channel is built. */
    public static ManagedChannelBuilder<?> channelBuilder(
            ChannelTarget target,
            @Nullable ChannelCredentials credentials,
            @Nullable CallCredentials forCalls,
            Supplier<TransportSettings> settings,
            BooleanSupplier secure) {
        ManagedChannelImplBuilder.ClientTransportFactoryBuilder factory = () -> new TransportFactory(settings.get());
        ManagedChannelImplBuilder.ChannelBuilderDefaultPortProvider port = () -> secure.getAsBoolean() ? 443 : 80;
        return target.address() != null
                ? new ManagedChannelImplBuilder(target.address(), target.name(), credentials, forCalls, factory, port)
                : new ManagedChannelImplBuilder(
                        target.name(), credentials, forCalls, factory, port, target.resolvers(), target.resolver());
    }

    @Override
    public ConnectionClientTransport newClientTransport(
            SocketAddress address, ClientTransportOptions options, ChannelLogger logger) {
        return new Transport(bootstrap, settings, address, options);
    }

    @Override
    public ScheduledExecutorService getScheduledExecutorService() {
        return loops.group().next().asScheduledExecutor();
    }

    /** Null says that it cannot. */
    @Override
    public @Nullable SwapChannelCredentialsResult swapChannelCredentials(ChannelCredentials credentials) {
        return null;
    }

    @Override
    public Collection<Class<? extends SocketAddress>> getSupportedSocketAddressTypes() {
        return ChannelTarget.ADDRESS_TYPES;
    }

    @Override
    public void close() {
        loops.close();
    }
}
