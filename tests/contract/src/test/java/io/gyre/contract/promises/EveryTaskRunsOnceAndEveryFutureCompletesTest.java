package io.gyre.contract.promises;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryIo;
import io.gyre.contract.support.Rig;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;

class EveryTaskRunsOnceAndEveryFutureCompletesTest {
    @OnEveryIo
    void noWakeUpOfAnIdleLoopIsLost(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        var ran = new Semaphore(0);
        for (int i = Loops.rounds(rig, 100_000); i > 0; i--) {
            loop.execute(ran::release);
            assertThat(ran.tryAcquire(Rig.PATIENCE_SECONDS, SECONDS)).isTrue();
        }
        assertThat(ran.availablePermits()).isZero();
    }

    @OnEveryIo
    void aSubmissionThatRacesWithShutdownIsRejectedOrRunsOnce(Rig rig) throws Exception {
        for (int round = 0; round < 10; round++) {
            var group = rig.group(builder -> builder);
            EventLoop loop = group.next();
            var ran = new AtomicInteger();
            var accepted = new AtomicInteger();
            var futures = Collections.synchronizedList(new ArrayList<Future<?>>());
            var view = loop.asScheduledExecutor();
            Runnable task = ran::incrementAndGet;
            List<Runnable> submissions = List.of(
                    () -> {
                        loop.execute(task);
                        accepted.incrementAndGet();
                    },
                    () -> {
                        loop.executeAtTail(task);
                        accepted.incrementAndGet();
                    },
                    () -> futures.add(view.schedule(() -> {}, 1, HOURS)));
            try (var threads = Executors.newCachedThreadPool()) {
                submissions.forEach(submission -> threads.execute(() -> repeatUntilRejected(submission)));
                Rig.await("some have run", () -> ran.get() > 0 && !futures.isEmpty());
                Rig.await(group.shutdown(Duration.ZERO));
            }
            assertThat(ran).hasValue(accepted.get());
            assertThat(futures).allMatch(Future::isCancelled);
        }
    }

    @OnEveryIo
    void tasksQueuedBehindAShutdownStillRunInOrder(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        List<Integer> ran = new ArrayList<>();
        Rig.await(HeldLoop.during(loop, () -> {
            var terminated = rig.group().shutdown(Duration.ZERO);
            IntStream.range(0, 5000).forEach(i -> loop.execute(() -> ran.add(i)));
            return terminated;
        }));
        assertThat(ran).isEqualTo(IntStream.range(0, 5000).boxed().toList());
    }

    @OnEveryIo
    void shutdownWaitsForNoTimerAndCancelsEvenOneScheduledMeanwhile(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        var ran = new AtomicInteger();
        Timer early = loop.schedule(ran::incrementAndGet, 1, HOURS);
        var late = HeldLoop.during(loop, () -> {
            rig.group().shutdown(Duration.ofHours(2));
            return CompletableFuture.supplyAsync(() -> loop.schedule(ran::incrementAndGet, 1, HOURS), loop);
        });
        Rig.await(rig.group().terminated());
        assertThat(List.of(early, Rig.await(late))).noneMatch(Timer::isPending);
        assertThat(early.reset(Duration.ZERO)).isFalse();
        assertThat(ran).hasValue(0);
    }

    @OnEveryIo
    void aLoopThatHasEndedRejectsEveryKindOfWork(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        var client = rig.client().pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
        var address = Loops.address(rig.serve(Loops.ECHO));
        rig.group().close();
        List<Consumer<Runnable>> ways =
                List.of(loop::execute, loop::executeAtTail, task -> loop.schedule(task, Duration.ZERO));
        for (var way : ways) {
            assertThatThrownBy(() -> way.accept(() -> {}))
                    .isInstanceOf(RejectedExecutionException.class)
                    .hasMessageContaining("shut down");
        }
        assertThatThrownBy(() -> Rig.await(client.connect(address))).hasMessageContaining("shut down");
        assertThatThrownBy(() -> rig.serve(Loops.ECHO)).hasMessageContaining("shut down");
    }

    @OnEveryIo
    void connectsAndSendsThatRaceWithShutdownAllComplete(Rig rig) throws Exception {
        var address = Loops.address(rig.serve(Loops.ECHO));
        for (int round = 0; round < 10; round++) {
            var group = rig.group(builder -> builder);
            var client = rig.client(group).pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
            Channel<String> channel = Rig.await(client.connect(address));
            List<CompletableFuture<?>> futures =
                    new ArrayList<>(List.of(channel.connection().closed()));
            for (int i = 0; i < 10; i++) {
                if (i == round) {
                    futures.add(group.shutdown(Duration.ZERO));
                }
                futures.addAll(List.of(client.connect(address), channel.send("x"), channel.drained()));
            }
            Rig.await("every future is complete", () -> futures.stream().allMatch(Future::isDone));
        }
    }

    private static void repeatUntilRejected(Runnable submission) {
        try {
            for (int i = 0; i < 200_000; i++) {
                submission.run();
            }
        } catch (RejectedExecutionException ended) {
            // The loop has ended.
        }
    }
}
