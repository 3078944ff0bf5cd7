package io.gyre.contract.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Initializer;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldEcho;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.MailboxProbe;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoopGroup;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Draining a server, and a whole group. */
class GracefulShutdownTest {
    /** Longer than any test waits, so a shutdown that completes has not needed its deadline. */
    private static final Duration LONG_GRACE = Duration.ofHours(1);

    private static final Duration SHORT_GRACE = Duration.ofMillis(50);

    private final MailboxProbe probe = new MailboxProbe();

    @OnEveryTransport
    void aServerStopsAcceptingButAnswersWhatWasDispatched(Rig rig) throws Exception {
        assertDrains(rig, server -> server.shutdown(LONG_GRACE));
    }

    @OnEveryTransport
    void aGroupStopsAcceptingButAnswersWhatWasDispatched(Rig rig) throws Exception {
        assertDrains(rig, _ -> rig.group().shutdown(LONG_GRACE));
    }

    private void assertDrains(Rig rig, Function<Server, CompletableFuture<Void>> shutdown) throws Exception {
        var echo = new HeldEcho();
        var server = rig.serve(p -> probe.lines(p).offload(echo));
        var client = rig.connect(server);
        Wire.write(client, "hold\na\nb\n");
        probe.awaitDecoded(3);
        var stopped = shutdown.apply(server);
        Rig.await(probe.drain);
        Wire.write(client, "too late\n");
        OffLoop.letLoopSettle(rig);
        assertThatThrownBy(() -> rig.connect(server)).isInstanceOf(ConnectException.class);
        assertThat(stopped).isNotDone();

        echo.release();
        assertThat(Wire.readToEof(client)).isEqualTo("hold\na\nb\n");
        client.close();
        Rig.await(stopped);
        assertThat(probe.decoded).hasValue(3);
        assertThat(echo.reason().kind()).isEqualTo(Kind.SHUTDOWN);
        assertThat(echo.reason().isOrderly()).isTrue();
    }

    @OnEveryTransport
    void aHandlerOnTheLoopMaySayGoodbyeAndGoOnReading(Rig rig) throws Exception {
        var handler = new Lingerer();
        assertGoesOnAfterDrain(rig, handler, p -> p.add(Codecs.lines()).handle(handler));
    }

    @OnEveryTransport
    void anOffloadedHandlerMaySayGoodbyeAndGoOnReading(Rig rig) throws Exception {
        var handler = new Lingerer();
        assertGoesOnAfterDrain(rig, handler, p -> p.add(Codecs.lines()).offload(handler));
    }

    private static void assertGoesOnAfterDrain(Rig rig, Lingerer handler, Initializer initializer) throws Exception {
        var server = rig.serve(initializer);
        var client = rig.connect(server);
        handler.channel();
        server.shutdown(LONG_GRACE);
        var stopped = rig.group().shutdown(LONG_GRACE);
        assertThat(Wire.readLine(client)).isEqualTo("goodbye");
        Wire.write(client, "a\nclose\n");
        assertThat(Wire.readToEof(client)).isEqualTo("a\n");
        client.close();
        Rig.await(stopped);
        assertThat(handler.reason().kind()).isEqualTo(Kind.SHUTDOWN);
    }

    @OnEveryTransport
    void aPausedHandlerOnTheLoopIsToldToDrain(Rig rig) throws Exception {
        assertDrainsWhilePaused(rig, p -> p.add(Codecs.lines()).handle(new HeldEcho()));
    }

    @OnEveryTransport
    void aPausedOffloadedHandlerIsToldToDrain(Rig rig) throws Exception {
        assertDrainsWhilePaused(rig, p -> p.add(Codecs.lines()).offload(new HeldEcho()));
    }

    private static void assertDrainsWhilePaused(Rig rig, Initializer initializer) throws Exception {
        var server = rig.serve(initializer);
        var client = rig.connect(server);
        Wire.write(client, "pause\n");
        assertThat(Wire.readLine(client)).isEqualTo("pause");
        // The deadline would end the connection with a reset, not with EOF.
        server.shutdown(Duration.ofSeconds(3));
        assertThat(Wire.readToEof(client)).isEmpty();
    }

    @OnEveryTransport
    void aBlockingSessionReceivesWhatWasDispatchedAndThenNull(Rig rig) throws Exception {
        var server = rig.serve(p -> probe.lines(p).blocking(session -> {
            Rig.await(probe.drain);
            for (String line = session.receive(); line != null; line = session.receive()) {
                session.send(line);
            }
            session.send("goodbye");
        }));
        var client = rig.connect(server);
        Wire.write(client, "a\nb\n");
        probe.awaitDecoded(2);
        var stopped = rig.group().shutdown(LONG_GRACE);
        assertThat(Wire.readToEof(client)).isEqualTo("a\nb\ngoodbye\n");
        client.close();
        Rig.await(stopped);
    }

    @OnEveryTransport
    void aServersDeadlineAbortsWhatIsStillOpenWithAReason(Rig rig) throws Exception {
        assertAbortsAtDeadline(rig, server -> server.shutdown(SHORT_GRACE));
    }

    @OnEveryTransport
    void aGroupsDeadlineAbortsWhatIsStillOpenWithAReason(Rig rig) throws Exception {
        assertAbortsAtDeadline(rig, _ -> rig.group().shutdown(SHORT_GRACE));
    }

    private void assertAbortsAtDeadline(Rig rig, Function<Server, CompletableFuture<Void>> shutdown) throws Exception {
        var echo = new HeldEcho();
        var server = rig.serve(p -> probe.lines(p).offload(echo));
        var client = rig.connect(server);
        Wire.write(client, "hold\na\n");
        Rig.await(echo.holding);
        long began = System.nanoTime();
        Rig.await(shutdown.apply(server));
        assertThat(System.nanoTime() - began).isGreaterThanOrEqualTo(SHORT_GRACE.toNanos());
        assertThatThrownBy(() -> Wire.readToEof(client)).isInstanceOf(SocketException.class);

        assertThat(echo.closed).as("onClose while onRead runs").isNotDone();
        echo.release();
        assertThat(echo.reason().kind()).isEqualTo(Kind.ABORTED);
        assertThat(echo.reason().message()).contains("grace period");
        assertThat(echo.messages).containsExactly("hold");
    }

    @OnEveryTransport
    void anOffloadedOnCloseHasRunWhenTheGroupsCloseReturns(Rig rig) throws Exception {
        var handler = new HeldEcho() {
            @Override
            public void onClose(Channel<String> channel, CloseReason reason) throws Exception {
                hold();
                super.onClose(channel, reason);
            }
        };
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).offload(handler)));
        handler.channel();
        var closing = OffLoop.start(() -> {
            rig.group().close();
            return handler.closed.isDone();
        });
        assertThat(Wire.readToEof(client)).isEmpty();
        client.close();
        Rig.await(handler.holding);
        OffLoop.letLoopSettle(rig);
        handler.release();
        assertThat(closing.result()).as("onClose had run").isTrue();
    }

    @OnEveryTransport
    void oneServersShutdownLeavesAnotherOnTheSameLoopAlone(Rig rig) throws Exception {
        Initializer echo = p -> p.add(Codecs.lines()).offload(new HeldEcho());
        var client = rig.connect(rig.serve(echo));
        Wire.write(client, "before\n");
        assertThat(Wire.readLine(client)).isEqualTo("before");
        Rig.await(rig.serve(echo).shutdown(Duration.ZERO));
        OffLoop.letLoopSettle(rig);
        Wire.write(client, "after\n");
        assertThat(Wire.readLine(client)).isEqualTo("after");
    }

    @OnEveryTransport
    void groupsWithNoConnectionsStopWithoutWaitingForTheirGracePeriod(Rig rig) throws Exception {
        var boss = rig.group(builder -> builder.loops(2));
        var workers = rig.group(builder -> builder.loops(2));
        var server = Rig.bind(rig.server(boss, workers).pipeline(p -> p.handle((_, _) -> {})));
        Rig.await(workers.shutdown(LONG_GRACE));
        Rig.await(boss.shutdown(LONG_GRACE));
        Rig.await(server.closed());
    }

    private static final class Lingerer extends HeldEcho {
        @Override
        public void onDrain(Channel<String> channel) {
            channel.write("goodbye");
        }
    }

    @OnEveryTransport
    void aRunningHandlerCanStillConnectAndCallDuringItsGroupsGracePeriod(Rig rig) throws Exception {
        EventLoopGroup outside = rig.group(builder -> builder);
        Server upstream = Rig.bind(rig.server(outside, outside).pipeline(Loops.ECHO));
        var client = rig.client().blocking(p -> p.add(Codecs.lines()));
        var begun = new CompletableFuture<Void>();
        var draining = new CompletableFuture<Void>();
        Socket caller = rig.connect(rig.serve(p -> p.add(Codecs.lines()).respond((_, line) -> {
            begun.complete(null);
            draining.join();
            try (var channel = client.connect(upstream.localAddress())) {
                channel.send(line);
                return channel.receive();
            }
        })));
        Wire.write(caller, "late\n");
        Rig.await(begun);
        var down = rig.group().shutdown(Duration.ofMinutes(5));
        OffLoop.letLoopSettle(rig);
        draining.complete(null);
        assertThat(Wire.readToEof(caller)).isEqualTo("late\n");
        caller.close();
        Rig.await(down);
    }
}
