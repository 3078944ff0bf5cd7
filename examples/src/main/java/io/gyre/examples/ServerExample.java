package io.gyre.examples;

import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What every example server does: it reads the common options, listens, and drains when it is told to stop. */
abstract class ServerExample implements Callable<Integer> {
    @Option(names = "--port", description = "The port to listen on; 0 picks a free one.")
    int port = 8007;

    @Option(names = "--host", description = "The address to listen on.")
    String host = "127.0.0.1";

    @Option(names = "--loops", description = "How many loops serve connections.")
    int loops = Runtime.getRuntime().availableProcessors();

    @Option(names = "--boss", description = "How many loops only accept; with 0, the workers do.")
    int bosses;

    @Mixin
    TransportOption transport = new TransportOption();

    /** Gives the server its pipeline. */
    abstract void configure(ServerBootstrap bootstrap);

    @Override
    public final Integer call() {
        if (bosses < 0) {
            throw new IllegalArgumentException("--boss must not be negative, but is " + bosses);
        }
        try (var workers = transport.group("worker", loops);
                var boss = bosses == 0 ? workers : transport.group("boss", bosses)) {
            var bootstrap = new ServerBootstrap(boss, workers);
            configure(bootstrap);
            Server server = bootstrap.bind(host, port).join();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                server.close();
                workers.close();
            }));
            System.out.println("Listening on " + host + " port " + server.port() + ", with " + workers.transport());
            server.closed().join();
        }
        return 0;
    }
}
