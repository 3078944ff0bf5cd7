package io.gyre.contract;

import static io.gyre.contract.Rig.await;
import static io.gyre.contract.Wire.readLine;
import static io.gyre.contract.Wire.readToEof;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Server;
import io.gyre.channel.Stage;
import io.gyre.codec.Codecs;
import io.gyre.stage.Idle;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

/** Idle events and heartbeats. Tests that must outlast a period that a busy machine cannot miss run on few setups. */
class IdleTest {
    private static final Duration SHORT = Duration.ofMillis(20);
    private static final Duration LONG = Duration.ofMillis(400);

    private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
    private final Recorder<String, String> handler = new Recorder<>() {
        @Override
        public void onEvent(Channel<String> channel, Event event) {
            events.add(event);
        }
    };

    @OnEveryTransport
    void aSilentChannelIsIdleInEveryWayOncePerPeriod(Rig rig) throws Exception {
        long start = System.nanoTime();
        watch(rig, SHORT, Idle.values());
        for (Idle kind : Idle.values()) {
            await("three events", () -> count(kind) >= 3);
            assertThat(count(kind)).isLessThanOrEqualTo((System.nanoTime() - start) / SHORT.toNanos());
        }
    }

    @Test
    void bytesOfAnUnfinishedMessageLeaveOnlyTheWritingSideIdle() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            Socket client = watch(rig, LONG, Idle.values());
            repeatUntilTwo(Idle.WRITE, () -> {
                Wire.write(client, "x");
                return null;
            });
            assertThat(events).containsOnly(Idle.WRITE);
            assertThat(handler.messages).isEmpty();
        }
    }

    @Test
    void outputThatTheKernelTakesLeavesOnlyTheReadingSideIdle() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            watch(rig, LONG, Idle.values());
            repeatUntilTwo(Idle.READ, () -> handler.channel().write("x"));
            assertThat(events).containsOnly(Idle.READ);
        }
    }

    @OnEveryTransport
    void aSlowReaderOfOneLargeMessageIsIdleOnlyOnceItStops(Rig rig) throws Exception {
        Socket client = watch(rig, LONG, Idle.values());
        handler.channel().write("x".repeat(12 << 20));
        for (int i = 0; i < 25; i++) {
            client.getInputStream().skipNBytes(rig.setup.cramped ? 16 << 10 : 64 << 10);
            Thread.sleep(20);
        }
        assertThat(events).isEmpty();
        await("it is idle in every way", () -> events.containsAll(List.of(Idle.values())));
    }

    @Test
    void aPauseIsNotThePeersSilence() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            watch(rig, LONG, Idle.READ, Idle.WRITE);
            handler.channel().pauseReading();
            await("two periods have passed", () -> count(Idle.WRITE) >= 2);
            long resumedAt = System.nanoTime();
            assertThat(events).containsOnly(Idle.WRITE);
            handler.channel().resumeReading();
            await("the peer is idle", () -> count(Idle.READ) > 0);
            assertThat(Duration.ofNanos(System.nanoTime() - resumedAt)).isGreaterThan(LONG.dividedBy(2));
        }
    }

    @OnEveryTransport
    void closeAfterClosesASilentChannel(Rig rig) throws Exception {
        try (Socket client = rig.connect(serve(rig, Idle.READ.closeAfter(SHORT)))) {
            assertThat(readLine(client)).isNull();
        }
        assertThat(handler.reason().kind()).isEqualTo(Kind.TIMED_OUT);
    }

    @OnEveryTransport
    void aHeartbeatPingsAgainAndAgain(Rig rig) throws Exception {
        Socket client = rig.connect(serve(rig, Idle.heartbeat("ping", SHORT)));
        assertThat(List.of(readLine(client), readLine(client), readLine(client)))
                .containsOnly("ping");
    }

    @Test
    void aHeartbeatGivesUpOnAPeerThatNeverAnswers() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            try (Socket client = rig.connect(serve(rig, Idle.heartbeat("ping", SHORT, LONG)))) {
                assertThat(readToEof(client)).matches("(ping\n)+");
            }
            assertThat(handler.reason().kind()).isEqualTo(Kind.TIMED_OUT);
        }
    }

    @Test
    void twoHeartbeatingEndsKeepEachOtherAlive() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            Server server = serve(rig, Idle.heartbeat("ping", SHORT, LONG));
            var client = new Recorder<String, String>();
            await(rig.client()
                    .pipeline(p -> p.add(Codecs.lines())
                            .add(Idle.heartbeat("ping", SHORT, LONG))
                            .handle(client))
                    .connect(server.localAddress()));
            for (int i = 0; i < 2 * LONG.dividedBy(SHORT); i++) {
                assertThat(List.of(client.next(), handler.next())).containsOnly("ping");
            }
            assertThat(client.channel().isOpen()).isTrue();
            assertThat(handler.channel().isOpen()).isTrue();
        }
    }

    private Server serve(Rig rig, Stage<String, String, String, String> stage) throws Exception {
        return rig.serve(p -> p.add(Codecs.lines()).add(stage).handle(handler));
    }

    private Socket watch(Rig rig, Duration period, Idle... kinds) throws Exception {
        return rig.connect(rig.serve(p -> {
            var lines = p.add(Codecs.lines());
            for (Idle kind : kinds) {
                lines = lines.add(kind.<String, String>after(period));
            }
            return lines.handle(handler);
        }));
    }

    private void repeatUntilTwo(Idle kind, Callable<?> activity) throws Exception {
        for (int i = 0; i < 2000 && count(kind) < 2; i++) {
            activity.call();
            Thread.sleep(10);
        }
    }

    private long count(Idle kind) {
        return events.stream().filter(event -> event == kind).count();
    }
}
