package io.gyre.grpc.internal.channel;

import io.grpc.CallCredentials;
import io.grpc.ChannelCredentials;
import io.grpc.NameResolverProvider;
import io.grpc.NameResolverRegistry;
import io.grpc.Status;
import io.grpc.internal.DisconnectError;
import io.grpc.internal.ManagedChannelImplBuilder;
import io.grpc.internal.ManagedClientTransport;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;

/** grpc-java changes its transport interface between releases, which would otherwise show only in the midst of a call. */
public final class Compatibility {
    private static final String TESTED = "1.85.1";

    private Compatibility() {}

    /** Throws {@link IllegalStateException} if the grpc-java that is there does not fit. */
    public static void check() {
        try {
            var _ = ManagedClientTransport.Listener.class.getMethod(
                    "transportShutdown", Status.class, DisconnectError.class);
            var _ = ManagedChannelImplBuilder.class.getConstructor(
                    String.class,
                    ChannelCredentials.class,
                    CallCredentials.class,
                    ManagedChannelImplBuilder.ClientTransportFactoryBuilder.class,
                    ManagedChannelImplBuilder.ChannelBuilderDefaultPortProvider.class,
                    NameResolverRegistry.class,
                    NameResolverProvider.class);
            for (Class<?> own : List.of(TransportFactory.class, Transport.class, ClientCallStream.class)) {
                for (Method method : own.getMethods()) {
                    if (Modifier.isAbstract(method.getModifiers())) {
                        throw new NoSuchMethodException(method.toString());
                    }
                }
            }
        } catch (NoSuchMethodException | LinkageError e) {
            throw new IllegalStateException(
                    "Gyre's channels do not fit grpc-java "
                            + Status.class.getPackage().getImplementationVersion() + "; use grpc-api and grpc-core "
                            + TESTED,
                    e);
        }
    }
}
