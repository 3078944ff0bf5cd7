package io.gyre.testkit;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Client;
import io.gyre.channel.Connection;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stage.Call;
import io.gyre.stage.Calls;
import io.gyre.stage.Idle;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A line-echo server that comes and goes, and a driver for it on loops of its own. Both keep records. */
final class EchoService {
    static final InetSocketAddress ADDRESS = InetSocketAddress.createUnresolved("echo", 7);

    /** The driver gives up on a server that is silent for so long. */
    static final Duration PATIENCE = Duration.ofMinutes(10);

    final EventLoopGroup clientLoops;
    final Client<Call<String, String>> client;
    final List<String> requests = new ArrayList<>();
    final List<Duration> lookups = new ArrayList<>();
    final List<Connection> connections = new ArrayList<>();

    /** The most connections that the driver has had at once. */
    long peak;

    boolean answers = true;
    boolean turnsAway;

    private final Simulation simulation;
    private final EventLoopGroup serverLoops;
    private Server server;

    EchoService(Simulation simulation) {
        this.simulation = simulation;
        serverLoops = simulation.group(1);
        clientLoops = simulation.group(2);
        client = new Bootstrap(clientLoops)
                .resolver(_ -> {
                    lookups.add(simulation.elapsed());
                    return List.of(Network.HOST);
                })
                .pipeline(p -> {
                    connections.add(p.connection());
                    peak = Math.max(peak, open());
                    return p.add(Codecs.lines())
                            .add(Idle.READ.closeAfter(PATIENCE))
                            .add(Calls.<String, String>inOrder())
                            .handle((_, _) -> {});
                });
        start();
    }

    /** How many connections the driver has. */
    long open() {
        return connections.stream().filter(each -> !each.closed().isDone()).count();
    }

    void start() {
        if (server == null) {
            server = new ServerBootstrap(serverLoops)
                    .pipeline(p -> {
                        if (turnsAway) {
                            simulation.wire(p.connection()).reset();
                        }
                        return p.add(Codecs.lines()).handle((channel, line) -> {
                            requests.add(line);
                            if (answers) {
                                channel.write(line);
                            }
                        });
                    })
                    .bind(ADDRESS.getPort())
                    .join();
        }
    }

    void stop() {
        if (server != null) {
            server.shutdown(Duration.ZERO).join();
            server = null;
        }
    }

    /** Does one thing, picked by the seed, to the server, the network or the clock. */
    void meddle() {
        var random = simulation.random();
        switch (random.nextInt(12)) {
            case 0 -> stop();
            case 1, 2, 3 -> start();
            case 4 -> simulation.disturb(Duration.ofSeconds(3));
            case 5 -> simulation.silence(Network.HOST, random.nextInt(3) == 0);
            case 6 -> simulation.freeze(Duration.ofMillis(random.nextInt(2000)));
            case 7 -> simulation.advance(Duration.ofMillis(random.nextInt(2000)));
            default -> simulation.step(random.nextInt(1, 20));
        }
    }

    /** Undoes all meddling, and outlasts every timeout but {@link #PATIENCE}. */
    void recover() {
        start();
        simulation.silence(Network.HOST, false);
        simulation.advance(Duration.ofMinutes(1));
    }
}
