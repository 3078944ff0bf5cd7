package io.gyre.grpc;

import io.grpc.ServerCredentials;
import io.grpc.ServerProvider;

/** Lets grpc-java find Gyre's server. It gives way to grpc-netty, if that is there too. Any thread may call it. */
public final class GyreServerProvider extends ServerProvider {
    /** For {@link java.util.ServiceLoader}. */
    public GyreServerProvider() {}

    @Override
    protected boolean isAvailable() {
        return true;
    }

    @Override
    protected int priority() {
        return 4;
    }

    @Override
    protected GyreServerBuilder builderForPort(int port) {
        return GyreServerBuilder.forPort(port);
    }

    @Override
    protected NewServerBuilderResult newServerBuilderForPort(int port, ServerCredentials credentials) {
        try {
            return NewServerBuilderResult.serverBuilder(GyreServerBuilder.forPort(port, credentials));
        } catch (IllegalArgumentException unusable) {
            return NewServerBuilderResult.error(String.valueOf(unusable.getMessage()));
        }
    }
}
