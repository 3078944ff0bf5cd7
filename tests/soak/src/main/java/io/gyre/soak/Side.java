package io.gyre.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.channel.Settings;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.TransportKind;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import javax.management.JMException;

/** What the server's and the clients' processes share: their settings, and their end of the line to a {@link Child}. */
final class Side {
    static final String HOST = "127.0.0.1";

    /** For Gyre's deadlines, which must neither fail a slow run nor tidy away a connection that is stuck. */
    static final Duration NEVER = Duration.ofDays(30);

    /**
     * Asks for a sample. Every order is answered with one; an order that is a number says how many connections to keep.
     */
    static final String SAMPLE = "sample";

    /** Sends a {@link Crowd}, and waits until it has been served. */
    static final String CROWD = "crowd";

    /** As {@link #CROWD}, with so few that cold code keeps none of them waiting for seconds, which would count as a stall. */
    static final String FEW = "few";

    /** Shuts the loops down. */
    static final String STOP = "stop";

    /** Held here because the JDK forgets the settings of a logger that nobody refers to. */
    private static final Logger GYRE_LOG = Logger.getLogger("io.gyre");

    final Tally tally;
    private final TransportKind transport;
    private final List<EventLoopGroup> groups = new ArrayList<>();

    /** From now on a warning from Gyre is an error, and an exception that ends a thread ends the process. */
    Side(String name, TransportKind transport) {
        this.transport = transport;
        tally = new Tally(message -> System.err.println(name + ": ERROR " + message));
        GYRE_LOG.setLevel(Level.WARNING);
        GYRE_LOG.setFilter(entry -> {
            tally.error(new SimpleFormatter().format(entry).strip());
            return false;
        });
        Thread.setDefaultUncaughtExceptionHandler((_, thrown) -> {
            thrown.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
    }

    /** Left to itself, the kernel would take megabytes for each socket, and Gyre would never have output waiting. */
    static <B extends Settings<B>> B configure(B bootstrap) {
        return bootstrap.sendBufferBytes(64 * 1024).writeTimeout(NEVER).closeTimeout(NEVER);
    }

    EventLoopGroup group(String name, int loops) {
        var group = EventLoopGroup.builder()
                .name(name)
                .loops(loops)
                .transport(transport)
                .blockedLoopWarning(Duration.ZERO)
                .build();
        groups.add(group);
        return group;
    }

    /**
     * Greets the parent, and carries out its orders. This thread only reads them, so that the process ends with its
     * input, however the parent died and whatever hangs here.
     */
    void obey(String greeting, IntConsumer keepConnections, IntConsumer sendCrowd) {
        System.out.println(greeting);
        var worker = Executors.newSingleThreadExecutor();
        var orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        orders.lines().forEach(order -> worker.execute(() -> carryOut(order, keepConnections, sendCrowd)));
        Runtime.getRuntime().halt(0);
    }

    private void carryOut(String order, IntConsumer keepConnections, IntConsumer sendCrowd) {
        if (order.equals(STOP)) {
            groups.forEach(EventLoopGroup::close);
            groups.clear();
        } else if (order.equals(CROWD) || order.equals(FEW)) {
            sendCrowd.accept(order.equals(CROWD) ? 10 : 1);
        } else if (!order.equals(SAMPLE)) {
            keepConnections.accept(Integer.parseInt(order));
        }
        var loops = groups.stream().flatMap(group -> group.loops().stream()).toList();
        try {
            System.out.println(Gauges.sample(tally, loops).toLine());
        } catch (IOException | JMException e) {
            throw new IllegalStateException("could not measure this process", e);
        }
    }
}
