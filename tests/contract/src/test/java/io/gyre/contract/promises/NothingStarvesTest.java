package io.gyre.contract.promises;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.codec.Codecs;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

class NothingStarvesTest {
    @OnEveryIo
    void aTaskThatResubmitsItselfStarvesNobodyAtAnyRatio(Rig rig) throws Exception {
        for (int ioRatio : new int[] {1, 50, 100}) {
            var group = rig.group(builder -> builder.ioRatio(ioRatio));
            assertAllGoesOn(rig, group, hog -> Loops.forEver(group.next()::execute, hog));
        }
    }

    @OnEveryIo
    void aTailTaskThatResubmitsItselfStarvesNobody(Rig rig) throws Exception {
        assertAllGoesOn(rig, rig.group(), hog -> Loops.forEver(rig.loop()::executeAtTail, hog));
    }

    @OnEveryIo
    void aTimerThatRearmsItselfWithNoDelayStarvesNobody(Rig rig) throws Exception {
        assertAllGoesOn(
                rig, rig.group(), hog -> Loops.forEver(task -> rig.loop().schedule(task, Duration.ZERO), hog));
    }

    @OnEveryIo
    void aFixedRateThatCannotKeepUpStarvesNobody(Rig rig) throws Exception {
        assertAllGoesOn(
                rig, rig.group(), hog -> rig.loop().scheduleAtFixedRate(hog, Duration.ZERO, Duration.ofNanos(1)));
    }

    @OnEveryIo
    void aConnectionThatAlwaysHasInputStarvesNobody(Rig rig) throws Exception {
        var hog = new AtomicReference<Runnable>();
        var flooder = rig.connect(rig.serve(
                p -> p.add(Codecs.fixedLength(1024)).handle((_, _) -> hog.get().run())));
        var flood = new Thread(() -> {
            byte[] bytes = new byte[64 * 1024];
            try (flooder) {
                for (int i = 0; i < 1_000_000; i++) {
                    flooder.getOutputStream().write(bytes);
                }
            } catch (IOException closed) {
                // The shutdown ends the flood.
            }
        });
        assertAllGoesOn(rig, rig.group(), task -> {
            hog.set(task);
            flood.start();
        });
        assertThat(flood.join(Duration.ofSeconds(Rig.PATIENCE_SECONDS))).isTrue();
    }

    @OnEveryIo
    void workAddedByTheLastCallbackOfATurnIsDoneBeforeTheLoopSleeps(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        var done = new CountDownLatch(3);
        loop.schedule(() -> {}, 1, HOURS);
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines())
                .handle((channel, line) -> channel.send(line).thenRun(() -> {
                    channel.write("late");
                    loop.executeAtTail(() -> loop.executeAtTail(() -> {
                        done.countDown();
                        loop.execute(done::countDown);
                        loop.schedule(done::countDown, 1, MILLISECONDS);
                    }));
                }))));
        Loops.assertEchoes(client);
        assertThat(Wire.readLine(client)).isEqualTo("late");
        Rig.await("the added work is done", () -> done.getCount() == 0);
    }

    /**
     * Starts a hog, then checks that accepting, echo, timers, tasks, shutdown and the hog itself all get their turn.
     */
    private static void assertAllGoesOn(Rig rig, EventLoopGroup group, Consumer<Runnable> startHog) throws Exception {
        var runs = new AtomicInteger();
        startHog.accept(runs::incrementAndGet);
        Rig.await("the hog is busy", () -> runs.get() > 100);
        var client = rig.connect(Rig.bind(rig.server(group, group).pipeline(Loops.ECHO)));
        Loops.assertEchoes(client);
        Loops.awaitTimer(group.next(), 5);
        int before = Rig.callOn(group.next(), runs::get);
        Rig.await("the hog runs again", () -> runs.get() != before);
        Rig.await(group.shutdown(Duration.ofMillis(5)));
    }
}
