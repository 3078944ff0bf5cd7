package io.gyre.contract.pipeline;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Wire.readLine;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.channel.Event;
import io.gyre.channel.Server;
import io.gyre.channel.Stage;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.stage.Idle;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Idle events and heartbeats on real sockets. What must not happen within a period is tested in the simulator. */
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

    @OnEveryIo
    void aSilentChannelIsIdleInEveryWayOncePerPeriod(Rig rig) throws Exception {
        long start = System.nanoTime();
        watch(rig, SHORT, Idle.values());
        for (Idle kind : Idle.values()) {
            await("three events", () -> count(kind) >= 3);
            assertThat(count(kind)).isLessThanOrEqualTo((System.nanoTime() - start) / SHORT.toNanos());
        }
    }

    @OnEveryIo
    void aSlowReaderOfOneLargeMessageIsIdleOnlyOnceItStops(Rig rig) throws Exception {
        Socket client = watch(rig, LONG, Idle.values());
        handler.channel().write("x".repeat(12 << 20));
        // A busy machine may hold the reader up, so it starts over after an event. But it must outlast a whole period.
        for (int reads = 0, quietReads = 0; quietReads < 25; reads++) {
            assertThat(reads).as("reads without a quiet period").isLessThan(120);
            client.getInputStream().skipNBytes(rig.setup.cramped ? 16 << 10 : 64 << 10);
            Thread.sleep(20);
            quietReads = events.drainTo(new ArrayList<>()) == 0 ? quietReads + 1 : 0;
        }
        await("it is idle in every way", () -> events.containsAll(List.of(Idle.values())));
    }

    @OnEveryIo
    void closeAfterClosesASilentChannel(Rig rig) throws Exception {
        try (Socket client = rig.connect(serve(rig, Idle.READ.closeAfter(SHORT)))) {
            assertThat(readLine(client)).isNull();
        }
        assertThat(handler.reason().kind()).isEqualTo(Kind.TIMED_OUT);
    }

    @OnEveryIo
    void aHeartbeatPingsAgainAndAgain(Rig rig) throws Exception {
        Socket client = rig.connect(serve(rig, Idle.heartbeat("ping", SHORT)));
        assertThat(List.of(readLine(client), readLine(client), readLine(client)))
                .containsOnly("ping");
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

    private long count(Idle kind) {
        return events.stream().filter(event -> event == kind).count();
    }
}
