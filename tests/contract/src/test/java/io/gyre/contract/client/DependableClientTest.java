package io.gyre.contract.client;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.Client;
import io.gyre.channel.Server;
import io.gyre.client.Backoff;
import io.gyre.client.ChannelPool;
import io.gyre.client.PoolLimits;
import io.gyre.client.Reconnecting;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Descriptors;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.stage.Call;
import io.gyre.stage.Caller;
import io.gyre.stage.Calls;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Names, races, reconnecting and pools with real sockets and threads. The testkit's tests cover their deadlines. */
class DependableClientTest {
    private static final Duration HOUR = ofHours(1);

    @OnEveryTransport
    void aSilentAndARefusingAddressLoseTheRaceAndLeaveNoDescriptor(Rig rig) throws Exception {
        int port = ConnectFailureTest.portWithAFullBacklog(rig);
        assumeTrue(Descriptors.areListed(), "only Linux lists descriptors, and has so many loopback addresses");
        var refusing = InetAddress.ofLiteral("127.0.0.2");
        var working = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.3"), port);
        rig.closeLater(new Socket()).bind(new InetSocketAddress(refusing, port));
        Rig.await(rig.server().pipeline(Loops.ECHO).bind(working));
        Set<String> before = ConnectFailureTest.sockets(rig);

        var channel = Rig.await(driver(rig.client()
                        .connectAttemptDelay(ofMillis(10))
                        .resolver(_ -> List.of(Rig.LOOPBACK, refusing, working.getAddress())))
                .connect("db", port));
        assertThat(channel.connection().remoteAddress()).isEqualTo(working);
        assertEchoes(channel);
        channel.close();
        Rig.await("every socket is closed", () -> before.containsAll(ConnectFailureTest.sockets(rig)));
    }

    @OnEveryTransport
    void aResolverThatHangsDelaysNoOtherChannelOrName(Rig rig) throws Exception {
        int port = rig.serve(Loops.ECHO).port();
        var asked = new CompletableFuture<Void>();
        var release = new CountDownLatch(1);
        rig.closeLater(release::countDown);
        var client = driver(rig.client().resolver(host -> {
            if (host.equals("slow")) {
                asked.complete(null);
                release.await();
            }
            return List.of(Rig.LOOPBACK);
        }));
        var established = Rig.await(client.connect("quick", port));

        var slow = Rig.callOn(rig.loop(), () -> client.connect("slow", port));
        Rig.await(asked);
        assertEchoes(established);
        assertEchoes(Rig.await(client.connect("another", port)));
        assertThat(slow).isNotDone();

        release.countDown();
        assertEchoes(Rig.await(slow));
    }

    @OnEveryTransport
    void tenThousandThreadsShareAConnectionWhileItsServerGoesSilentAndRestarts(Rig rig) throws Exception {
        int threads = Loops.rounds(rig, 10_000);
        var service = new Service(rig);
        Server first = service.start();
        var client = Reconnecting.to(driver(rig.client()), service.address, new Backoff(ofMillis(5), ofMillis(50)));
        var caller = new Caller<>(client);
        Rig.await(client.connected());

        var answered = new AtomicInteger();
        var timedOut = new AtomicInteger();
        var refused = new AtomicInteger();
        var silent = new CountDownLatch(1);
        rig.closeLater(silent::countDown);
        var users = IntStream.range(0, threads)
                .mapToObj(user -> OffLoop.start(() -> {
                    assertThat(outcome(caller.call("before " + user, HOUR))).isEqualTo("before " + user);
                    answered.incrementAndGet();
                    silent.await();
                    if (user % 2 == 0) {
                        assertThat(outcome(caller.call("ignored " + user, ofMillis(10))))
                                .isEqualTo(TimeoutException.class);
                        timedOut.incrementAndGet();
                    } else {
                        assertThat(outcome(caller.call("ignored " + user, HOUR)))
                                .isEqualTo(ChannelClosedException.class);
                    }
                    service.stopped.join();
                    assertThat(outcome(caller.call("unsent " + user, HOUR))).isEqualTo(ConnectException.class);
                    refused.incrementAndGet();
                    client.connected().join();
                    return outcome(caller.call("after " + user, HOUR));
                }))
                .toList();

        Rig.await("all are answered", () -> answered.get() == threads);
        service.answers.set(false);
        silent.countDown();
        Rig.await("all are ignored", () -> service.requests.size() == 2 * threads && timedOut.get() == threads / 2);
        Rig.await(first.shutdown(ZERO));
        Rig.await("the client notices", () -> !client.isConnected());
        service.stopped.complete(null);
        Rig.await("all are refused", () -> refused.get() == threads);
        service.answers.set(true);
        service.start();

        for (int user = 0; user < threads; user++) {
            assertThat(users.get(user).result()).isEqualTo("after " + user);
        }
        assertThat(service.requests).hasSize(3 * threads);
        assertThat(service.repeats).isEmpty();
        assertThat(service.accepted).hasValue(2);
        assertThat(rig.warnings).isEmpty();
    }

    @OnEveryTransport
    void threadsThatContendForAPoolNeverShareAChannelOrLoseOne(Rig rig) throws Exception {
        int port = rig.serve(Loops.ECHO).port();
        var client = driver(rig.client(rig.group(builder -> builder.loops(2))).resolver(_ -> List.of(Rig.LOOPBACK)));
        var pool = ChannelPool.of(
                client, "db", port, PoolLimits.DEFAULT.maxChannels(3).acquireTimeout(HOUR));
        Set<Channel<?>> lent = ConcurrentHashMap.newKeySet();
        var users = IntStream.range(0, 12)
                .mapToObj(_ -> OffLoop.start(() -> {
                    for (int round = 1; round <= 30; round++) {
                        new Caller<>(pool).call("given up").cancel(false);
                        try (var lease = Rig.await(pool.acquire())) {
                            assertThat(lent.add(lease.channel())).isTrue();
                            assertThat(pool.size()).isBetween(1, 3);
                            assertEchoes(lease.channel());
                            lent.remove(lease.channel());
                        }
                    }
                    return null;
                }))
                .toList();
        for (var user : users) {
            user.result();
        }
        pool.close();
        Rig.await(pool.closed());
        assertThat(pool.size()).isZero();
    }

    @Test
    void theSystemResolvesLocalhost() throws Exception {
        var rig = new Rig(Setup.NIO);
        int port = rig.serve(Loops.ECHO).port();
        assertEchoes(Rig.await(driver(rig.client()).connect("localhost", port)));
    }

    @Test
    void badSettingsAreRefusedByName() {
        var bootstrap = new Rig(Setup.NIO).client();
        var client = driver(bootstrap);
        var limits = PoolLimits.DEFAULT;
        var foreign = new SocketAddress() {};
        List<Map.Entry<String, ThrowingCallable>> mistakes = List.of(
                Map.entry("connectAttemptDelay", () -> bootstrap.connectAttemptDelay(ofMillis(9))),
                Map.entry("first", () -> new Backoff(ZERO, HOUR)),
                Map.entry("first", () -> new Backoff(HOUR, ofMillis(1))),
                Map.entry("longest", () -> new Backoff(HOUR, ZERO)),
                Map.entry("maxChannels", () -> limits.maxChannels(0)),
                Map.entry("maxWaiters", () -> limits.maxWaiters(-1)),
                Map.entry("acquireTimeout", () -> limits.acquireTimeout(ZERO)),
                Map.entry("idleTimeout", () -> limits.idleTimeout(ZERO)),
                Map.entry("port", () -> Reconnecting.to(client, "localhost", 65_536)),
                Map.entry("port", () -> ChannelPool.of(client, "localhost", -1)),
                Map.entry("address", () -> client.connect(foreign)),
                Map.entry("address", () -> Reconnecting.to(client, foreign, Backoff.DEFAULT)),
                Map.entry("address", () -> ChannelPool.of(client, foreign, limits)));
        mistakes.forEach(mistake -> assertThatIllegalArgumentException()
                .isThrownBy(mistake.getValue())
                .withMessageStartingWith(mistake.getKey()));
    }

    /** Echo servers that follow each other on one port, and their record. */
    private static final class Service {
        final Set<String> requests = ConcurrentHashMap.newKeySet();
        final Queue<String> repeats = new ConcurrentLinkedQueue<>();
        final AtomicInteger accepted = new AtomicInteger();
        final AtomicBoolean answers = new AtomicBoolean(true);
        final CompletableFuture<Void> stopped = new CompletableFuture<>();
        final SocketAddress address;

        private final Rig rig;

        Service(Rig rig) throws Exception {
            this.rig = rig;
            rig.closeLater(() -> stopped.complete(null));
            // It does not listen, and keeps other programs from taking the port between the servers.
            var reservation = rig.closeLater(new Socket());
            reservation.setOption(StandardSocketOptions.SO_REUSEPORT, true);
            reservation.bind(new InetSocketAddress(Rig.LOOPBACK, 0));
            address = reservation.getLocalSocketAddress();
        }

        Server start() throws Exception {
            return Rig.await(rig.server()
                    .reusePort(true)
                    .pipeline(p -> {
                        accepted.incrementAndGet();
                        return p.add(Codecs.lines()).handle((channel, line) -> {
                            if (!requests.add(line)) {
                                repeats.add(line);
                            }
                            if (answers.get()) {
                                channel.write(line);
                            }
                        });
                    })
                    .bind(address));
        }
    }

    /** The reply, or the class of the failure. */
    private static Object outcome(CompletableFuture<String> call) throws InterruptedException {
        try {
            return call.get();
        } catch (ExecutionException e) {
            return e.getCause().getClass();
        }
    }

    private static Client<Call<String, String>> driver(Bootstrap bootstrap) {
        return bootstrap
                .connectTimeout(HOUR)
                .pipeline(p -> p.add(Codecs.lines()).add(Calls.inOrder()).handle((_, _) -> {}));
    }

    private static void assertEchoes(Channel<Call<String, String>> channel) throws Exception {
        assertThat(Rig.await(new Caller<>(channel).call("ping"))).isEqualTo("ping");
    }
}
