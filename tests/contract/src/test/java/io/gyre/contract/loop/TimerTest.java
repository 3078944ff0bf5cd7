package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

class TimerTest {
    @OnEveryTransport
    void aTimerAtTheEndOfTimeIsAcceptedAndNeverFires(Rig rig) throws Exception {
        var ran = new AtomicInteger();
        Timer never = rig.loop().schedule(ran::incrementAndGet, Long.MAX_VALUE, DAYS);
        rig.loop().schedule(ran::incrementAndGet, Duration.ofSeconds(Long.MAX_VALUE));
        Loops.awaitTimer(rig.loop(), 10);
        Rig.assertSleeps(rig.loop());
        assertThat(ran).hasValue(0);
        assertThat(never.remaining()).isGreaterThan(Duration.ofDays(100 * 365));
    }

    @OnEveryTransport
    void cancelledTimersLetGoOfTheirTasksAtOnce(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        List<Timer> timers = new ArrayList<>();
        List<WeakReference<?>> samples = new ArrayList<>();
        Rig.callOn(loop, () -> {
            for (int i = Loops.rounds(rig, 1_000_000); i > 0; i--) {
                var payload = new AtomicInteger();
                timers.add(loop.schedule(payload::incrementAndGet, 1, HOURS));
                if (i % 1000 == 0) {
                    samples.add(new WeakReference<>(payload));
                    samples.add(new WeakReference<>(timers.getLast()));
                }
            }
            return null;
        });
        Timer kept = timers.getFirst();
        samples.remove(1);
        Collections.shuffle(timers, new Random(1));
        Rig.callOn(loop, () -> timers.subList(0, timers.size() / 2).removeIf(Timer::cancel));
        timers.removeIf(Timer::cancel);
        assertThat(timers).isEmpty();
        Rig.callOn(loop, () -> null);
        Rig.await("tasks and timers are collected", () -> {
            System.gc();
            return samples.stream().allMatch(sample -> sample.get() == null);
        });
        assertThat(kept.isPending())
                .as("a timer that is still held, without its task")
                .isFalse();
    }

    @OnEveryTransport
    void interruptsNeitherHastenATimerNorPutItOff(Rig rig) throws Exception {
        var elapsed = measure(rig.loop(), 200);
        for (int i = 0; !elapsed.isDone(); i++) {
            assertThat(i).as("interrupts before the timer fired").isLessThan(500);
            Internals.thread(rig.loop()).interrupt();
            Thread.sleep(10);
        }
        assertThat(Rig.await(elapsed)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @OnEveryTransport
    void aTimerStartedByAReadAfterALongSleepIsNotEarly(Rig rig) throws Exception {
        var elapsed = new CompletableFuture<Duration>();
        long delayMillis = rig.setup.cramped ? 50 : 500;
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines())
                .handle((_, _) -> measure(rig.loop(), delayMillis).thenAccept(elapsed::complete))));
        Rig.await("it is connected", () -> rig.loop().connections() == 1);
        Thread.sleep(2 * delayMillis);
        Wire.write(client, "now\n");

        assertThat(Rig.await(elapsed)).isGreaterThanOrEqualTo(Duration.ofMillis(delayMillis));
    }

    @OnEveryTransport
    void noTimerIsEarly(Rig rig) throws Exception {
        var elapsed = IntStream.range(0, 30)
                .mapToObj(millis -> measure(rig.loop(), millis))
                .toList();
        for (int millis = 0; millis < elapsed.size(); millis++) {
            assertThat(Rig.await(elapsed.get(millis))).isGreaterThanOrEqualTo(Duration.ofMillis(millis));
        }
    }

    @OnEveryTransport
    void aResetFromAnotherThreadWakesTheLoopAlsoAfterTheTimerHasFired(Rig rig) throws Exception {
        var runs = new AtomicInteger();
        Timer timer = rig.loop().schedule(runs::incrementAndGet, 1, HOURS);
        for (int expected : new int[] {1, 2, 3}) {
            assertThat(timer.reset(1, MILLISECONDS)).isTrue();
            Rig.await("it has fired", () -> runs.get() == expected);
            assertThat(timer.isPending()).isFalse();
        }
        assertThat(timer.cancel()).as("prevented a run").isFalse();
        assertThat(timer.reset(Duration.ZERO)).isFalse();
    }

    @OnEveryTransport
    void anotherThreadCanCancelOrPutOffATimerThatIsAlreadyDue(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        var ran = new AtomicInteger();
        Rig.callOn(loop, () -> {
            Timer cancelled = loop.schedule(ran::incrementAndGet, Duration.ZERO);
            Timer putOff = loop.schedule(ran::incrementAndGet, Duration.ZERO);
            // From the tail, so that the loop reaches its timers before the other thread's requests.
            loop.executeAtTail(() -> CompletableFuture.runAsync(() -> {
                        cancelled.cancel();
                        putOff.reset(1, HOURS);
                    })
                    .join());
            return null;
        });
        Loops.awaitTimer(loop, 2);
        assertThat(ran).hasValue(0);
    }

    @OnEveryTransport
    void aPeriodicTimerGoesOnAfterThrowingUntilItIsCancelled(Rig rig) throws Exception {
        Timer timer = rig.loop()
                .scheduleAtFixedRate(
                        () -> {
                            throw new IllegalStateException();
                        },
                        0,
                        1,
                        MILLISECONDS);
        Rig.await("it has run three times", () -> rig.warnings.size() >= 3);
        assertThat(timer.cancel()).isTrue();
        int runs = Rig.callOn(rig.loop(), rig.warnings::size);
        Loops.awaitTimer(rig.loop(), 5);
        assertThat(rig.warnings).hasSize(runs);
    }

    @OnEveryTransport
    void resetOnTheLoopAllocatesNothing(Rig rig) throws Exception {
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Timer timer = rig.loop().schedule(() -> {}, 1, HOURS);
        long bytes = Rig.callOn(rig.loop(), () -> {
            timer.reset(1, HOURS);
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 50_000; i++) {
                timer.reset(i, MILLISECONDS);
            }
            return threads.getCurrentThreadAllocatedBytes() - before;
        });
        assertThat(bytes).as("bytes for 50,000 resets").isLessThan(50_000);
    }

    private static CompletableFuture<Duration> measure(EventLoop loop, long delayMillis) {
        var elapsed = new CompletableFuture<Duration>();
        long began = System.nanoTime();
        loop.schedule(() -> elapsed.complete(Duration.ofNanos(System.nanoTime() - began)), delayMillis, MILLISECONDS);
        return elapsed;
    }
}
