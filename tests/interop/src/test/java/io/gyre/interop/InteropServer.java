package io.gyre.interop;

import io.grpc.ServerInterceptors;
import io.grpc.protobuf.services.ProtoReflectionServiceV1;
import io.grpc.testing.integration.TestServiceImpl;
import io.gyre.grpc.GyreServerBuilder;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;

/** The server of {@code ./run grpc-interop}. */
public final class InteropServer {
    private InteropServer() {}

    public static void main(String[] args) throws Exception {
        if (args.length != 2 || !args[0].equals("--port")) {
            System.err.println("usage: ./run grpc-interop --port P");
            System.exit(2);
        }
        var service = new TestServiceImpl(Executors.newSingleThreadScheduledExecutor());
        var server = GyreServerBuilder.forAddress(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1])))
                .maxInboundMessageSize(16 << 20)
                .addService(ServerInterceptors.intercept(service, TestServiceImpl.interceptors()))
                .addService(ProtoReflectionServiceV1.newInstance())
                .build()
                .start();
        System.out.println("Listening on 127.0.0.1 port " + server.getPort());
        server.awaitTermination();
    }
}
