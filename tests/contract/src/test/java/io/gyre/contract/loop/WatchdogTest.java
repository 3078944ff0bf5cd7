package io.gyre.contract.loop;

import static io.gyre.contract.support.Rig.await;
import static io.gyre.contract.support.Rig.bind;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Channel;
import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.LogRecord;
import org.junit.jupiter.api.Test;

/** The warning about a blocked loop. */
class WatchdogTest {
    private static final Duration THRESHOLD = Duration.ofMillis(40);

    @OnEveryTransport
    void theWarningNamesTheLoopTheChannelAndTheBlockingCode(Rig rig) throws Exception {
        EventLoopGroup group = rig.group(b -> b.name("stuck").blockedLoopWarning(Duration.ofMillis(200)));
        var handler = new Recorder<String, String>() {
            @Override
            public void onRead(Channel<String> channel, String line) {
                blockUntilWarned(rig);
            }
        };
        Server server = bind(rig.server(rig.group(), group)
                .pipeline(p -> p.add(Codecs.lines()).handle(handler)));
        Wire.write(rig.connect(server), "block\n");
        blockUntilWarned(rig);
        LogRecord warning = rig.warnings.getFirst();
        assertThat(warning.getMessage())
                .contains(
                        Internals.thread(group.next()).getName(),
                        handler.channel().connection().toString(),
                        "blockedLoopWarning");
        assertThat(warning.getThrown().getStackTrace())
                .extracting(StackTraceElement::getMethodName)
                .contains("blockUntilWarned");
    }

    @Test
    void eachBlockedLoopIsReportedOnceAndNotAgainSoon() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            EventLoopGroup group = rig.group(b -> b.loops(2).blockedLoopWarning(THRESHOLD));
            for (int round = 0; round < 2; round++) {
                var held = group.loops().stream()
                        .map(loop -> new HeldLoop(rig, loop))
                        .toList();
                await("both are reported", () -> rig.warnings.size() >= 2);
                Thread.sleep(THRESHOLD.multipliedBy(4));
                held.forEach(HeldLoop::release);
            }
            assertThat(rig.warnings)
                    .hasSize(2)
                    .allSatisfy(warning -> assertThat(warning.getMessage()).contains("a task or timer"));
        }
    }

    @Test
    void neitherAnIdleLoopNorABusyOneIsReported() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            EventLoop busy = rig.group(b -> b.loops(2).blockedLoopWarning(Duration.ofMillis(400)))
                    .next();
            var stop = new AtomicBoolean();
            busy.execute(new Runnable() {
                @Override
                public void run() {
                    if (!stop.get()) {
                        busy.execute(this);
                    }
                }
            });
            Thread.sleep(1000);
            stop.set(true);
            assertThat(rig.warnings).isEmpty();
        }
    }

    @Test
    void itIsOnByDefaultAndZeroTurnsItOff() throws Exception {
        try (var rig = new Rig(Setup.NIO)) {
            var _ = new HeldLoop(
                    rig,
                    rig.group(b -> b.name("unwatched").blockedLoopWarning(Duration.ZERO))
                            .next());
            var _ = new HeldLoop(rig, rig.group(b -> b.name("ordinary")).next());
            blockUntilWarned(rig);
            assertThat(rig.warnings)
                    .singleElement()
                    .satisfies(warning -> assertThat(warning.getMessage()).startsWith("ordinary"));
            assertThat(Thread.getAllStackTraces().keySet())
                    .extracting(Thread::getName)
                    .contains("ordinary-watchdog")
                    .doesNotContain("unwatched-watchdog");
        }
    }

    private static void blockUntilWarned(Rig rig) {
        await("there is a warning", () -> !rig.warnings.isEmpty());
    }
}
