package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.SelectStrategy;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How a loop divides its time, checked exactly on a fake clock. */
class LoopTimingTest {
    private static final long MICRO = 1_000;
    private static final long MILLI = 1_000_000;

    private final FakeClockTransport clock = new FakeClockTransport();
    private final List<Long> startMillis = new ArrayList<>();
    private Timer timer;

    @Test
    void aFixedRateKeepsItsBeatWhateverARunTakes() throws Exception {
        repeat((loop, task) -> loop.scheduleAtFixedRate(task, 5, 10, MILLISECONDS), 3, 7, 1, 0);
        assertThat(startMillis).containsExactly(5L, 15L, 25L, 35L);
    }

    @Test
    void aFixedRateMakesUpForLateRunsAndReturnsToItsBeat() throws Exception {
        repeat((loop, task) -> loop.scheduleAtFixedRate(task, Duration.ZERO, Duration.ofMillis(10)), 35, 0, 0, 0, 0);
        assertThat(startMillis).containsExactly(0L, 35L, 35L, 35L, 40L);
    }

    @Test
    void aFixedDelayCountsFromTheEndOfEachRun() throws Exception {
        repeat((loop, task) -> loop.scheduleWithFixedDelay(task, 5, 10, MILLISECONDS), 3, 35, 0, 0);
        assertThat(startMillis).containsExactly(5L, 18L, 63L, 73L);
    }

    @Test
    void aPeriodicTimerThatResetsItselfMovesOnlyItsNextRun() throws Exception {
        repeat(
                (loop, task) -> loop.scheduleWithFixedDelay(
                        () -> {
                            task.run();
                            if (startMillis.size() == 1) {
                                timer.reset(100, MILLISECONDS);
                            }
                        },
                        Duration.ZERO,
                        Duration.ofMillis(10)),
                0,
                0,
                0);
        assertThat(startMillis).containsExactly(0L, 100L, 110L);
    }

    @Test
    void aFixedRateThatFallsEverFurtherBehindDelaysAnotherTimerByOneRunAtMost() throws Exception {
        var firedAt = new AtomicLong();
        clock.run(loop -> {
            timer = loop.scheduleAtFixedRate(() -> clock.spend(10 * MILLI), 0, 1, MILLISECONDS);
            loop.schedule(
                    () -> {
                        firedAt.set(clock.elapsed());
                        timer.cancel();
                    },
                    1005,
                    MILLISECONDS);
        });
        assertThat(firedAt.get()).isBetween(1005 * MILLI, 1015 * MILLI);
    }

    @Test
    void aFloodOfDueTimersLeavesRoomForIo() throws Exception {
        var fired = new AtomicInteger();
        List<Integer> perTurn = countPerTurn(fired, 0);
        clock.run(loop -> {
            for (int i = 0; i < 10_000; i++) {
                loop.schedule(() -> spendAndCount(fired), 1, MILLISECONDS);
            }
        });
        assertThat(perTurn).isNotEmpty().allMatch(count -> count < 1000);
        assertThat(fired).hasValue(10_000);
    }

    @ParameterizedTest(name = "ioRatio {0}")
    @CsvSource({"1, 99000", "20, 4000", "50, 1000", "80, 250", "99, 50"})
    void tasksGetTheirShareOfTheTimeThatIoTook(int ioRatio, int micros) throws Exception {
        assertThat(tasksPerTurn(ioRatio, 4 * micros + 500).subList(1, 3))
                .allSatisfy(count -> assertThat(count).isBetween(micros, micros + 64));
    }

    @Test
    void atARatioOf100ATurnRunsAllTheTasksThatWaitedForIt() throws Exception {
        assertThat(tasksPerTurn(100, 200_000)).containsExactly(200_000);
    }

    @Test
    void atARatioOf100ATaskSubmittedByATaskWaitsForTheNextTurn() throws Exception {
        List<Long> turns = new ArrayList<>();
        clock.run(EventLoopGroup.builder().ioRatio(100), loop -> {
            turns.add(Reactor.of(loop).turns());
            loop.execute(() -> turns.add(Reactor.of(loop).turns()));
        });
        assertThat(turns).containsExactly(turns.getFirst(), turns.getFirst() + 1);
    }

    @Test
    void timeSpentAsleepEarnsTasksNothing() throws Exception {
        var ran = new AtomicInteger();
        List<Integer> perTurn = countPerTurn(ran, 0);
        clock.run(loop -> loop.schedule(() -> submit(loop, 10_000, ran), Duration.ofHours(1)));
        assertThat(perTurn).isNotEmpty().allMatch(count -> count < 200);
    }

    @ParameterizedTest(name = "{0} ms of work, {1} ms of spin")
    @CsvSource({"0, 0", "0, 5", "20, 5"})
    void aLoopSpinsForTheGivenTimeAfterItsLastWorkEnds(long workMillis, long spinMillis) throws Exception {
        var workEnded = new AtomicLong();
        clock.io = () -> {
            clock.spend(10 * MICRO);
            return false;
        };
        var strategy = SelectStrategy.spinThenBlock(Duration.ofMillis(spinMillis));
        clock.run(
                EventLoopGroup.builder().selectStrategy(strategy),
                loop -> loop.schedule(
                        () -> {
                            clock.spend(workMillis * MILLI);
                            workEnded.set(clock.elapsed());
                        },
                        1,
                        MILLISECONDS));
        assertThat(clock.elapsed() - workEnded.get()).isBetween(spinMillis * MILLI, (spinMillis + 1) * MILLI);
    }

    /** Runs a periodic timer once for each of the given lengths. */
    private void repeat(BiFunction<EventLoop, Runnable, Timer> schedule, long... runMillis) throws Exception {
        clock.run(loop -> timer = schedule.apply(loop, () -> {
            startMillis.add(clock.elapsed() / MILLI);
            clock.spend(runMillis[startMillis.size() - 1] * MILLI);
            if (startMillis.size() == runMillis.length) {
                timer.cancel();
            }
        }));
    }

    /** With a millisecond of I/O in each turn, and tasks of a microsecond. */
    private List<Integer> tasksPerTurn(int ioRatio, int tasks) throws Exception {
        var ran = new AtomicInteger();
        List<Integer> perTurn = countPerTurn(ran, MILLI);
        clock.run(EventLoopGroup.builder().ioRatio(ioRatio), loop -> submit(loop, tasks, ran));
        return perTurn;
    }

    /** Returns a list that gets the counter's growth in each turn where it grew. */
    private List<Integer> countPerTurn(AtomicInteger counter, long ioNanos) {
        List<Integer> perTurn = new ArrayList<>();
        var counted = new AtomicInteger();
        clock.io = () -> {
            int growth = counter.get() - counted.getAndSet(counter.get());
            if (growth > 0) {
                perTurn.add(growth);
            }
            clock.spend(ioNanos);
            return ioNanos > 0;
        };
        return perTurn;
    }

    private void submit(EventLoop loop, int tasks, AtomicInteger ran) {
        for (int i = 0; i < tasks; i++) {
            loop.execute(() -> spendAndCount(ran));
        }
    }

    private void spendAndCount(AtomicInteger counter) {
        clock.spend(MICRO);
        counter.incrementAndGet();
    }
}
