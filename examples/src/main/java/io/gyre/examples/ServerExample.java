package io.gyre.examples;

import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.loop.EventLoopGroup;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What every example server does: it reads the common options, listens, and drains when it is told to stop. */
abstract class ServerExample implements Callable<Integer> {
    @Mixin
    ListenOptions listen = new ListenOptions();

    @Option(names = "--boss", description = "How many loops only accept; with 0, the workers do.")
    int bosses;

    @Mixin
    TransportOption transport = new TransportOption();

    /** Gives the server its pipeline. */
    abstract void configure(ServerBootstrap bootstrap, EventLoopGroup workers);

    @Override
    public final Integer call() {
        if (bosses < 0) {
            throw new IllegalArgumentException("--boss must not be negative, but is " + bosses);
        }
        try (var workers = transport.group("worker", listen.loops);
                var boss = bosses == 0 ? workers : transport.group("boss", bosses)) {
            var bootstrap = new ServerBootstrap(boss, workers);
            configure(bootstrap, workers);
            Server server = bootstrap.bind(listen.host, listen.port).join();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                server.close();
                workers.close();
            }));
            listen.announce(server.port(), workers);
            server.closed().join();
        }
        return 0;
    }
}
