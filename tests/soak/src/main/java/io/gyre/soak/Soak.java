package io.gyre.soak;

import io.gyre.loop.TransportKind;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The soak command. It only starts, watches and judges; the server and the clients each have a JVM of their own. */
@Command(
        name = "./run soak",
        description = "Runs many connections on loopback, with churn, resets and slow readers, between two JVMs with"
                + " 128 MB of heap each. Then, for a third as long, crowds ask for ten times the memory budget over HTTP, WebSocket,"
                + " TLS and broadcast. Fails on a wrong or lost byte, an unasked close, a leak or growing memory.",
        showDefaultValues = true,
        sortOptions = false)
public final class Soak implements Callable<Integer> {
    /** For the JVM's own, and for connections that the server still holds when their successors arrive. */
    private static final int SPARE_DESCRIPTORS = 3 * Load.MAX_ROUNDS;

    @Option(
            names = "--minutes",
            required = true,
            showDefaultValue = CommandLine.Help.Visibility.NEVER,
            description = "How long to run once all are connected, such as 10 or 0.5.")
    double minutes;

    @Option(names = "--transport", description = "One of ${COMPLETION-CANDIDATES}.")
    TransportKind transport = TransportKind.AUTO;

    @Option(names = "--connections", description = "How many to keep open.")
    int connections = 15_000;

    @Option(
            names = "--rate",
            description = "At most this many rounds a second, each of about three requests and their answers.")
    int rate = 1500;

    @Option(names = "--churn", description = "At most this many connections a second end and are replaced.")
    int churn = 200;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    private final PrintWriter out;

    private Soak(PrintWriter out) {
        this.out = out;
    }

    /** Exits with 0 if the soak passed, 1 if it failed, and 2 if it could not be run as asked. */
    public static void main(String[] args) {
        System.exit(run(new PrintWriter(System.out, true, System.out.charset()), args));
    }

    static int run(PrintWriter out, String... args) {
        return new CommandLine(new Soak(out))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args);
    }

    @Override
    public Integer call() throws InterruptedException {
        if (!(minutes > 0) || connections < 1 || rate < 0 || churn < 0) {
            out.println("--minutes and --connections must be positive, and --rate and --churn must not be negative.");
            return CommandLine.ExitCode.USAGE;
        }
        long needed = (long) connections + SPARE_DESCRIPTORS;
        if (Gauges.maxDescriptors() < needed) {
            out.println(connections + " connections need " + needed + " descriptors in each process, but the limit is "
                    + Gauges.maxDescriptors() + ". Raise it (ulimit -n " + needed + "), or lower --connections.");
            return CommandLine.ExitCode.USAGE;
        }
        boolean passed = soak();
        out.println(passed ? "PASSED" : "FAILED");
        return passed ? 0 : 1;
    }

    private boolean soak() throws InterruptedException {
        try (var server = new Child("server", Servers.class, out, transport.name());
                var clients =
                        new Child("clients", Clients.class, out, transport.name(), rate, churn, server.nextLine())) {
            out.println("Soaking " + connections + " connections on " + clients.nextLine() + " for " + minutes
                    + " min; the server is process " + server.pid() + ", the clients " + clients.pid());
            return new Trial(server, clients, out).run(connections, Duration.ofMillis(Math.round(minutes * 60_000)));
        } catch (IOException e) {
            out.println("FAIL  " + e.getMessage());
            return false;
        }
    }
}
