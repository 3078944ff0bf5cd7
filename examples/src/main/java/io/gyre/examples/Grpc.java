package io.gyre.examples;

import io.grpc.Server;
import io.gyre.grpc.GyreServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "grpc", description = "Serves the gRPC service yardstick.Echo in cleartext.")
final class Grpc implements Callable<Integer> {
    @Mixin
    ListenOptions listen = new ListenOptions();

    @Mixin
    TransportOption transport = new TransportOption();

    @Option(
            names = "--offload",
            description = "Run the service on virtual threads, as is the default, and not on the loops.")
    boolean offload;

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (var group = transport.group("worker", listen.loops)) {
            var builder = GyreServerBuilder.forAddress(new InetSocketAddress(listen.host, listen.port))
                    .group(group)
                    .addService(EchoService.definition());
            Server server =
                    (offload ? builder : builder.directExecutor()).build().start();
            Runtime.getRuntime().addShutdownHook(new Thread(group::close));
            listen.announce(server.getPort(), group);
            server.awaitTermination();
        }
        return 0;
    }
}
