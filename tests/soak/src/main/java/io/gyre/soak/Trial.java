package io.gyre.soak;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** The course of one soak: rehearse, fill, watch, drain, overload, judge. For one thread. */
final class Trial {
    /** One for each pair of a port and an ending. */
    private static final int REHEARSAL_CONNECTIONS = 20;

    private static final int MIN_SAMPLES = 12;
    private static final Duration MAX_INTERVAL = Duration.ofSeconds(10);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(250);

    private record Reading(Sample server, Sample clients, long atNanos) {
        long sum(Figure figure) {
            return server.get(figure) + clients.get(figure);
        }
    }

    private final Child server;
    private final Child clients;
    private final PrintWriter out;
    private final long startedAtNanos = System.nanoTime();

    Trial(Child server, Child clients, PrintWriter out) {
        this.server = server;
        this.clients = clients;
        this.out = out;
    }

    /** Returns whether it passed. */
    boolean run(int connections, Duration length) throws IOException, InterruptedException {
        rehearse(Math.min(connections, REHEARSAL_CONNECTIONS));
        Reading start = read(Side.SAMPLE);
        print("start", start, start);

        List<Reading> readings = watch(fill(connections), length);
        drain(now -> Verdict.isEmpty(now.server) && Verdict.isEmpty(now.clients));
        overload(length.dividedBy(3));
        Reading end = drain(now ->
                Verdict.hasReturned(start.server, now.server) && Verdict.hasReturned(start.clients, now.clients));
        print("end", readings.getLast(), end);

        // A connection that is stuck is closed by this, and then says what it was waiting for.
        Reading stopped = read(Side.STOP);
        var verdict = new Verdict(out);
        verdict.judgeTraffic(stopped.server, stopped.clients);
        verdict.judgeDrain("server", start.server, end.server);
        verdict.judgeDrain("clients", start.clients, end.clients);
        verdict.judgeMemory("server", readings.stream().map(Reading::server).toList());
        verdict.judgeMemory("clients", readings.stream().map(Reading::clients).toList());
        verdict.judgeResidue("server", start.server, end.server, connections);
        verdict.judgeResidue("clients", start.clients, end.clients, connections);
        return verdict.hasPassed();
    }

    /** The JDK opens a few descriptors for good on first use, so the start is taken after everything has run once. */
    private void rehearse(int connections) throws IOException, InterruptedException {
        read(Side.FEW);
        fill(connections);
        Predicate<Reading> empty = now -> Verdict.isEmpty(now.server) && Verdict.isEmpty(now.clients);
        Reading drained = drain(empty);
        if (!empty.test(drained)) {
            read(Side.STOP);
            throw new IOException("the first few connections did not drain: the server has " + drained.server.figures()
                    + ", the clients " + drained.clients.figures());
        }
    }

    /** Sends one crowd after another for so long. */
    private void overload(Duration length) throws IOException, InterruptedException {
        Reading first = read(Side.SAMPLE);
        for (Reading previous = first; previous.atNanos - first.atNanos < length.toNanos(); ) {
            Reading now = read(Side.CROWD);
            print("crowd", previous, now);
            previous = now;
        }
    }

    /** Churn always has a few connections between their close and their successor. */
    private Reading fill(int connections) throws IOException, InterruptedException {
        long madeBefore = clients.order(Integer.toString(connections)).get(Figure.MADE);
        Predicate<Reading> full = now -> now.clients.get(Figure.MADE) >= madeBefore + connections
                && now.clients.get(Figure.OPEN) >= connections - Load.MAX_ROUNDS;
        Reading reading = await(full, Figure.OPEN);
        if (!full.test(reading)) {
            throw new IOException(
                    "only " + reading.clients.get(Figure.OPEN) + " of " + connections + " connections opened");
        }
        return reading;
    }

    private Reading drain(Predicate<Reading> drained) throws IOException, InterruptedException {
        clients.order("0");
        return await(drained, Figure.ENDED);
    }

    /** The number of samples is fixed, so a slow machine takes longer and is judged the same way. */
    private List<Reading> watch(Reading full, Duration length) throws IOException, InterruptedException {
        long count = Math.max(MIN_SAMPLES, length.dividedBy(MAX_INTERVAL));
        var readings = new ArrayList<Reading>();
        Reading previous = full;
        for (long i = 1; i <= count; i++) {
            pause(length.dividedBy(count).multipliedBy(i).minusNanos(System.nanoTime() - full.atNanos));
            Reading now = read(Side.SAMPLE);
            print("", previous, now);
            readings.add(now);
            previous = now;
        }
        return readings;
    }

    /** Returns the first reading that meets a condition, or the last when a figure has long ceased to rise. */
    private Reading await(Predicate<Reading> condition, Figure progress) throws IOException, InterruptedException {
        Reading now = read(Side.SAMPLE);
        Reading best = now;
        while (!condition.test(now) && now.atNanos - best.atNanos < Child.HANG.toNanos()) {
            pause(POLL_INTERVAL);
            now = read(Side.SAMPLE);
            best = now.sum(progress) > best.sum(progress) ? now : best;
        }
        return now;
    }

    /** Ends early if a child dies, which the next reading then reports. */
    private void pause(Duration time) {
        CompletableFuture.anyOf(server.onExit(), clients.onExit())
                .completeOnTimeout(time, time.toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    private Reading read(String order) throws IOException, InterruptedException {
        Sample ofClients = clients.order(order);
        return new Reading(server.order(order), ofClients, System.nanoTime());
    }

    private void print(String label, Reading previous, Reading now) {
        long cpuMillis = now.sum(Figure.CPU_MILLIS) - previous.sum(Figure.CPU_MILLIS);
        long millis =
                Math.max(1, Duration.ofNanos(now.atNanos - previous.atNanos).toMillis());
        out.println(String.format(
                Locale.ROOT,
                "%5s checked %s MiB, open %d, made %d, errors %d, cpu %d%% | server %s | clients %s",
                label.isEmpty() ? Duration.ofNanos(now.atNanos - startedAtNanos).toSeconds() + "s" : label,
                Sample.mebibytes(now.sum(Figure.CHECKED_BYTES)),
                now.server.get(Figure.OPEN),
                now.clients.get(Figure.MADE),
                now.sum(Figure.ERRORS),
                100 * cpuMillis / millis,
                now.server.resources(),
                now.clients.resources()));
    }
}
