package io.gyre.testkit;

import io.gyre.spi.transport.Datagrams;
import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.Listener;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import io.gyre.spi.transport.Stream;
import io.gyre.spi.transport.Transport;
import io.gyre.spi.transport.TransportProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One loop's view of the simulated network and clock. It fails the test if the loop breaks the transport's contract.
 */
final class SimulatedTransport implements Transport {
    final Network network;
    final Set<Endpoint> endpoints = new LinkedHashSet<>();

    private final Scheduler scheduler;
    private final Thread thread = Thread.currentThread();
    private volatile boolean woken;
    private boolean closed;

    /** Runs loops in a simulation. */
    record Provider(Scheduler scheduler, Network network) implements TransportProvider {
        @Override
        public String name() {
            return "simulation";
        }

        @Override
        public Runnable host(Runnable loop) {
            return scheduler.host(loop);
        }

        @Override
        public Transport open() {
            return new SimulatedTransport(scheduler, network);
        }
    }

    private SimulatedTransport(Scheduler scheduler, Network network) {
        this.scheduler = scheduler;
        this.network = network;
    }

    @Override
    public long nanoTime() {
        return scheduler.nanoTime();
    }

    @Override
    public void poll(long timeoutNanos) {
        scheduler.waitUntil(this::isDue, timeoutNanos);
        woken = false;
    }

    @Override
    public boolean dispatch() {
        List<Endpoint> due = new ArrayList<>(endpoints);
        due.removeIf(endpoint -> !endpoint.isDue());
        Collections.shuffle(due, network.choices.random);
        for (Endpoint endpoint : due) {
            if (endpoints.contains(endpoint)
                    && endpoint.isDue()
                    && (endpoint.isUrgent() || !network.choices.delays())) {
                endpoint.step();
            }
        }
        return !due.isEmpty();
    }

    @Override
    public void wakeUp() {
        check(!closed, "a transport was woken after it was closed");
        woken = true;
    }

    @Override
    public boolean accepts(Transport other) {
        return other instanceof SimulatedTransport simulated && simulated.network == network;
    }

    @Override
    public Socket bind(SocketAddress address, SocketOptions options, int backlog) throws IOException {
        return network.bind(address, options);
    }

    @Override
    public Listener listen(Socket socket, Listener.Events events) {
        return add(new SimulatedListener(this, (Network.Port) socket, events));
    }

    @Override
    public Dial connect(SocketAddress address, SocketOptions options, Dial.Events events) {
        return add(new SimulatedDial(this, address, options, events));
    }

    @Override
    public Datagrams openDatagrams(
            InetSocketAddress address,
            @Nullable InetSocketAddress peer,
            Datagrams.Options options,
            Datagrams.Events events)
            throws IOException {
        return add(new SimulatedDatagrams(this, address, peer, options.common(), events));
    }

    @Override
    public Stream attach(Socket socket, Stream.Events events) {
        return add(new SimulatedStream(this, (WireEnd) socket, events));
    }

    @Override
    public void close() {
        while (!endpoints.isEmpty()) {
            check(
                    endpoints.stream().allMatch(endpoint -> endpoint.isDetaching() || endpoint.isBusy()),
                    "a transport was closed with a socket still attached");
            dispatch();
        }
        closed = true;
    }

    /** For the calls that only the loop may make. */
    void require(boolean condition, String fault) {
        check(Thread.currentThread() == thread && !closed, "a transport was used by another thread, or when closed");
        check(condition, fault);
    }

    /** The loop would log what is thrown here and go on, so the test is told as well. */
    private void check(boolean condition, String fault) {
        if (!condition) {
            var error = new AssertionError(fault);
            scheduler.fail(new AssertionError(fault, error));
            throw error;
        }
    }

    private boolean isDue() {
        return woken || endpoints.stream().anyMatch(Endpoint::isDue);
    }

    private <E extends Endpoint> E add(E endpoint) {
        endpoint.checkAttached();
        endpoints.add(endpoint);
        return endpoint;
    }
}
