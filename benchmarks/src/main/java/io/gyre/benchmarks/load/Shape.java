package io.gyre.benchmarks.load;

import io.gyre.benchmarks.contenders.Service;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A kind of load.
 *
 * @param services what the server must offer, each on a port of its own
 * @param starter starts the load, and returns once it is in full swing
 */
public record Shape(List<Service> services, Function<Target, Load> starter) {
    /**
     * Each connection sends some requests, awaits their replies, and begins again. Connections take the scripts in
     * turn.
     */
    public static Shape batches(int connections, int depth, Script... scripts) {
        return new Shape(
                Stream.of(scripts).map(Script::service).toList(),
                target -> new Batches(target, connections, depth, List.of(scripts), true));
    }

    /** As {@link #batches}, with the script's request as streams of HTTP/2. */
    public static Shape streams(int connections, int depth, Script script) {
        return new Shape(List.of(script.service()), target -> new Streams(target, connections, depth, script, true));
    }

    /** Each channel keeps so many gRPC calls on their way, or if {@code streaming} so many messages of one call. */
    public static Shape calls(int connections, int depth, int size, boolean streaming) {
        return new Shape(List.of(Service.GRPC), target -> new StubCalls(target, connections, depth, size, streaming));
    }

    /** As {@link #oneBatch}, with the script's request as streams of HTTP/2. */
    public static Shape oneBatchOfStreams(int connections, int depth, Script script) {
        return new Shape(List.of(script.service()), target -> new Streams(target, connections, depth, script, false));
    }

    /** Each connection sends one batch, and then stays open. */
    public static Shape oneBatch(int connections, int depth, Script script) {
        return new Shape(
                List.of(script.service()), target -> new Batches(target, connections, depth, List.of(script), false));
    }

    /**
     * Each client connects, has one exchange and resets, or with TLS has a full handshake and closes; and begins again.
     */
    public static Shape churn(int clients, Script script) {
        return new Shape(List.of(script.service()), target -> new Churn(target, clients, script, false));
    }

    /** As {@link #churn}, over TLS. Each client has one echo, with which comes the ticket for its next visit. */
    public static Shape resuming(int clients, Script script) {
        return new Shape(List.of(script.service()), target -> new Churn(target, clients, script, true));
    }

    /** One member sends the next frame when all have had the last. Each delivery is an answer. */
    public static Shape broadcast(int members, int size) {
        return new Shape(
                List.of(Service.BROADCAST),
                target -> new Audience(target, members, Script.echo(Service.BROADCAST, size)));
    }

    /** One connection keeps 256 KiB of requests on their way. */
    public static Shape flood(Script script) {
        return new Shape(List.of(script.service()), target -> new Flood(target, script));
    }

    /** Each socket keeps one datagram on its way. */
    public static Shape datagrams(int sockets, int size) {
        return new Shape(List.of(Service.UDP), target -> new Volley(target, sockets, Script.letters(size)));
    }

    /** Starts it. */
    public Load start(Target target) {
        return starter.apply(target);
    }
}
