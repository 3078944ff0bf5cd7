package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.loop.EventLoop;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ExecutorViewTest {
    private final Rig rig = new Rig(Setup.NIO);

    private final EventLoop loop = rig.loop();
    private final ScheduledExecutorService view = loop.asScheduledExecutor();

    @Test
    void tasksRunOnTheLoopAndYieldTheirResults() throws Exception {
        assertThat(view.submit(loop::inEventLoop).get()).isTrue();
        assertThat(view.schedule(loop::inEventLoop, 1, MILLISECONDS).get()).isTrue();
        assertThat(view.invokeAll(List.<Callable<Integer>>of(() -> 1, () -> 2)))
                .extracting(Future::resultNow)
                .containsExactly(1, 2);
        assertThat(view.invokeAny(List.<Callable<Integer>>of(() -> 3))).isEqualTo(3);
    }

    @Test
    void aPeriodicTaskThatThrowsStopsAndFailsItsFuture() throws Exception {
        var runs = new AtomicInteger();
        var failure = new IllegalStateException("third run");
        var future = view.scheduleWithFixedDelay(
                () -> {
                    if (runs.incrementAndGet() == 3) {
                        throw failure;
                    }
                },
                0,
                1,
                MILLISECONDS);
        assertThatThrownBy(future::get).hasCause(failure);
        Loops.awaitTimer(loop, 5);
        assertThat(runs).hasValue(3);
    }

    @Test
    void futuresTellTheirDelayAndCompareByIt() {
        var sooner = view.schedule(() -> {}, 2, HOURS);
        var later = view.scheduleAtFixedRate(() -> {}, 3, 1, HOURS);
        assertThat(sooner.getDelay(SECONDS)).isBetween(7000L, 7200L);
        assertThat(sooner.compareTo(later)).isNegative();
        assertThat(later.compareTo(sooner)).isPositive();
    }

    @Test
    void cancellingARunningTaskDoesNotInterruptTheLoop() throws Exception {
        var running = new CompletableFuture<Void>();
        var cancelled = new CompletableFuture<Void>();
        var interrupted = new CompletableFuture<Boolean>();
        var future = view.submit(() -> {
            running.complete(null);
            cancelled.join();
            interrupted.complete(Thread.currentThread().isInterrupted());
        });
        Rig.await(running);
        future.cancel(true);
        cancelled.complete(null);
        assertThat(Rig.await(interrupted)).isFalse();
    }

    @Test
    void shuttingTheViewDownFinishesItsTasksCancelsItsTimersAndSparesTheLoop() throws Exception {
        var scheduled = view.schedule(() -> {}, 1, HOURS);
        var accepted = HeldLoop.during(loop, () -> {
            var future = view.submit(() -> 7);
            view.shutdown();
            assertThat(view.isShutdown()).isTrue();
            assertThat(view.awaitTermination(1, MILLISECONDS)).isFalse();
            return future;
        });
        assertThat(view.awaitTermination(Rig.PATIENCE_SECONDS, SECONDS)).isTrue();
        assertThat(accepted.resultNow()).isEqualTo(7);
        assertThat(scheduled.isCancelled()).isTrue();
        assertThatThrownBy(() -> view.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(() -> view.schedule(() -> {}, 1, HOURS)).isInstanceOf(RejectedExecutionException.class);
        assertThat(loop.asScheduledExecutor().submit(() -> 8).get()).isEqualTo(8);
    }

    @Test
    void theViewEndsWithItsLoop() {
        var periodic = view.scheduleAtFixedRate(() -> {}, 0, 1, MILLISECONDS);
        rig.group().close();
        assertThat(periodic.isCancelled()).isTrue();
        assertThat(view.isShutdown()).isTrue();
        assertThat(view.isTerminated()).isTrue();
    }

    @Test
    void closingTheViewOnItsLoopThrowsRatherThanWaits() {
        assertThatThrownBy(() -> Rig.callOn(loop, Executors.callable(view::close)))
                .hasCauseInstanceOf(IllegalStateException.class);
    }
}
