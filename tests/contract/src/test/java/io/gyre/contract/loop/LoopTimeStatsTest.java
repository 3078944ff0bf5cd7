package io.gyre.contract.loop;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gyre.internal.loop.LoopResource;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.SelectStrategy;
import io.gyre.stats.LoopStats;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The times, tasks and timers in {@link LoopStats}, checked exactly on a fake clock. */
class LoopTimeStatsTest {
    private final EventLoopGroup.Builder spinning =
            EventLoopGroup.builder().selectStrategy(SelectStrategy.spinThenBlock(ofMillis(50)));

    private final FakeClockTransport clock = new FakeClockTransport();
    private final List<LoopStats> snapshots = new ArrayList<>();
    private EventLoop ended;

    @Test
    void timeGoesToIoToTasksAndTimersOrToNeitherAndSinceSubtractsIt() throws Exception {
        clock.run(loop -> {
            snapshotAt(loop, 100);
            snapshotAt(loop, 300);
            loop.schedule(() -> spend(3), ofMillis(10));
            loop.schedule(() -> spend(50), ofMillis(200));
            nextIo(() -> spend(2));
            spend(1);
        });
        assertTimes(snapshots.get(0), 100, 2, 4);
        assertThat(snapshots.get(0).utilisation()).isEqualTo(0.06);
        assertTimes(snapshots.get(1), 300, 2, 54);
        LoopStats between = snapshots.get(1).since(snapshots.get(0));
        assertTimes(between, 200, 0, 50);
        assertThat(between.utilisation()).isEqualTo(0.25);
        assertThat(between.toString()).contains(": 25% busy, 0 connections");
    }

    @Test
    void anIdleLoopIsNotBusyEvenWhenNoTimeHasPassed() throws Exception {
        clock.run(loop -> {
            snapshot(loop);
            snapshotAt(loop, 5000);
        });
        assertTimes(snapshots.getLast(), 5000, 0, 0);
        assertThat(snapshots).extracting(LoopStats::utilisation).containsExactly(0.0, 0.0);
    }

    @Test
    void spinningCountsOnlyInTheTurnThatFindsWork() throws Exception {
        clock.run(spinning, loop -> {
            snapshotAt(loop, 20);
            spinUntilItSleeps();
        });
        assertTimes(snapshots.getFirst(), 21, 1, 0);
    }

    @Test
    void aSpinningLoopCountsTurnsThatOnlySendWhatWasLeftOver() throws Exception {
        clock.run(
                spinning,
                loop -> Reactor.of(loop).settleLater(new LoopResource() {
                    private int turns;

                    @Override
                    protected void settle() {
                        spend(1);
                        if (++turns < 5) {
                            Reactor.of(loop).settleLater(this);
                        } else {
                            snapshot(loop);
                            spinUntilItSleeps();
                        }
                    }

                    @Override
                    protected void drain() {}

                    @Override
                    protected void evict(Throwable cause) {}
                }));
        assertTimes(snapshots.getFirst(), 5, 5, 0);
    }

    @Test
    void aLoopThatIsBlockedRightNowShowsAsBusy() throws Exception {
        clock.run(loop -> {
            spend(7);
            snapshot(loop);
            // Keeps the loop from sleeping before its next I/O.
            loop.executeAtTail(() -> loop.execute(() -> {}));
            nextIo(() -> {
                spend(5);
                snapshot(loop);
            });
        });
        assertTimes(snapshots.get(0), 7, 0, 7);
        assertTimes(snapshots.get(1), 12, 5, 7);
        assertThat(snapshots).extracting(LoopStats::utilisation).containsExactly(1.0, 1.0);
    }

    @Test
    void aLoopThatHasEndedKeepsItsTotalsAndHoldsNothing() throws Exception {
        clock.run(loop -> {
            ended = loop;
            spend(4);
        });
        spend(96);
        LoopStats stats = LoopStats.of(ended);
        assertTimes(stats, 100, 0, 4);
        assertThat(List.of(stats.pendingTasks(), stats.pendingTimers())).containsOnly(0);
    }

    @Test
    void oneTaskAtATimeIsTimedInTheQueue() throws Exception {
        clock.run(loop -> {
            snapshotAt(loop, 5);
            for (int millis : new int[] {2, 6}) {
                loop.schedule(() -> {}, ofMillis(10L * millis - 5));
                loop.schedule(
                        () -> {
                            loop.execute(() -> spend(1));
                            loop.execute(() -> {});
                            spend(millis);
                        },
                        ofMillis(10L * millis));
            }
            snapshotAt(loop, 100);
        });
        LoopStats stats = snapshots.get(1).since(snapshots.get(0));
        assertThat(stats.timedTasks()).isEqualTo(2);
        assertThat(stats.taskDelay()).isEqualTo(ofMillis(8));
        assertThat(stats.meanTaskDelay()).isEqualTo(ofMillis(4));
        assertThat(stats.since(stats).meanTaskDelay()).isZero();
    }

    @Test
    void pendingTasksAndTimersAreLevelsThatSinceLeavesAlone() throws Exception {
        clock.run(loop -> {
            loop.execute(() -> {});
            CompletableFuture.runAsync(() -> loop.execute(() -> {})).join();
            loop.schedule(() -> {}, ofMillis(1));
            loop.schedule(() -> {}, ofMillis(1)).cancel();
            loop.schedule(() -> {}, ofMillis(20));
            snapshotAt(loop, 10);
            snapshot(loop);
        });
        snapshots.add(snapshots.get(1).since(snapshots.get(0)));
        assertThat(snapshots).extracting(LoopStats::pendingTasks).containsExactly(2, 0, 0);
        assertThat(snapshots).extracting(LoopStats::pendingTimers).containsExactly(3, 1, 1);
    }

    @Test
    void snapshotsOfTwoLoopsCannotBeSubtracted() throws Exception {
        clock.run(this::snapshot);
        new FakeClockTransport().run(this::snapshot);
        assertThatIllegalArgumentException().isThrownBy(() -> snapshots.get(1).since(snapshots.get(0)));
    }

    /** Takes it on another thread, while the loop stands still. */
    private void snapshot(EventLoop loop) {
        snapshots.add(CompletableFuture.supplyAsync(() -> LoopStats.of(loop)).join());
    }

    private void snapshotAt(EventLoop loop, long millis) {
        loop.schedule(() -> snapshot(loop), ofMillis(millis));
    }

    private void spend(long millis) {
        clock.spend(ofMillis(millis).toNanos());
    }

    private void nextIo(Runnable io) {
        clock.io = () -> {
            clock.io = () -> false;
            io.run();
            return true;
        };
    }

    /** Has each turn take a millisecond to find nothing. */
    private void spinUntilItSleeps() {
        clock.io = () -> {
            spend(1);
            return false;
        };
    }

    private static void assertTimes(LoopStats stats, long elapsedMillis, long ioMillis, long taskMillis) {
        assertThat(List.of(stats.elapsed(), stats.ioTime(), stats.taskTime()))
                .containsExactly(ofMillis(elapsedMillis), ofMillis(ioMillis), ofMillis(taskMillis));
    }
}
