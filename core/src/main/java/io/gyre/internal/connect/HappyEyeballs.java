package io.gyre.internal.connect;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import io.gyre.spi.transport.Dial;
import io.gyre.spi.transport.Socket;
import io.gyre.spi.transport.SocketOptions;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Dials a name's addresses as Happy Eyeballs (RFC 8305) has it: the families take turns, and the next attempt starts
 * when the last has failed or has had its head start. It belongs to the loop.
 */
final class HappyEyeballs {
    private final EventLoop loop;
    private final SocketOptions options;
    private final long headStartNanos;
    private final Dial.Events events;
    private final ArrayDeque<SocketAddress> untried = new ArrayDeque<>();
    private final List<Attempt> attempts = new ArrayList<>(2);
    private final SequencedMap<SocketAddress, IOException> failures = new LinkedHashMap<>();
    private @Nullable Timer timer;
    private boolean won;

    private final class Attempt implements Dial.Events {
        final SocketAddress address;

        @Nullable
        Dial dial;

        Attempt(SocketAddress address) {
            this.address = address;
        }

        @Override
        public void onConnected(Socket socket) {
            if (address instanceof InetSocketAddress && socket.localAddress().equals(socket.remoteAddress())) {
                // A reset, or the connection would keep the port from its server for another minute.
                socket.reset();
                onConnectFailed(new ConnectException("Connection refused (the socket had connected to itself)"));
                return;
            }
            attempts.remove(this);
            if (won) {
                socket.reset();
            } else {
                won = true;
                cancel();
                events.onConnected(socket);
            }
        }

        @Override
        public void onConnectFailed(IOException cause) {
            attempts.remove(this);
            failures.put(address, cause);
            if (!untried.isEmpty()) {
                dialNext();
            } else if (attempts.isEmpty() && !won) {
                events.onConnectFailed(failure());
            }
        }
    }

    /** One event comes: the first success, or a failure when all attempts are over. */
    HappyEyeballs(EventLoop loop, SocketOptions options, long headStartNanos, Dial.Events events) {
        this.loop = loop;
        this.options = options;
        this.headStartNanos = headStartNanos;
        this.events = events;
    }

    void start(List<SocketAddress> addresses) {
        var byFamily = addresses.stream()
                .distinct()
                .collect(Collectors.partitioningBy(
                        address -> isV6(address) == isV6(addresses.getFirst()),
                        Collectors.toCollection(ArrayDeque::new)));
        var preferred = Objects.requireNonNull(byFamily.get(true));
        var others = Objects.requireNonNull(byFamily.get(false));
        while (!preferred.isEmpty() || !others.isEmpty()) {
            Stream.of(preferred.poll(), others.poll()).filter(Objects::nonNull).forEach(untried::add);
        }
        dialNext();
    }

    /** Gives up. The event still comes, and may yet be a success. */
    void cancel() {
        untried.clear();
        stopTimer();
        attempts.forEach(attempt -> Objects.requireNonNull(attempt.dial).cancel());
    }

    private void dialNext() {
        stopTimer();
        var attempt = new Attempt(untried.remove());
        try {
            attempt.dial = Reactor.of(loop).transport.connect(attempt.address, options, attempt);
        } catch (IOException | RuntimeException e) {
            attempt.onConnectFailed(e instanceof IOException cause ? cause : new IOException(e.toString(), e));
            return;
        }
        attempts.add(attempt);
        if (!untried.isEmpty()) {
            timer = loop.schedule(this::dialNext, headStartNanos, NANOSECONDS);
        }
    }

    private IOException failure() {
        if (failures.size() == 1) {
            return failures.firstEntry().getValue();
        }
        var all = new ConnectException(failures.entrySet().stream()
                .map(each -> each.getValue().getMessage() + " at " + each.getKey())
                .collect(Collectors.joining("; ")));
        failures.values().forEach(all::addSuppressed);
        return all;
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private static boolean isV6(SocketAddress address) {
        return address instanceof InetSocketAddress inet && inet.getAddress() instanceof Inet6Address;
    }
}
