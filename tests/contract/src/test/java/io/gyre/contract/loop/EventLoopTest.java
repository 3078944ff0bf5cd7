package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Channel;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.SelectStrategy;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

class EventLoopTest {
    @OnEveryTransport
    void tasksFromSeveralThreadsAndTheLoopRunInTheOrderOfSubmission(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        var next = new AtomicInteger();
        List<Integer> ran = new ArrayList<>();
        var lock = new Object();
        Runnable submitNext = () -> {
            synchronized (lock) {
                int number = next.getAndIncrement();
                loop.execute(() -> ran.add(number));
            }
        };
        try (var threads = Executors.newCachedThreadPool()) {
            for (int thread = 0; thread < 3; thread++) {
                threads.execute(() -> {
                    for (int i = 0; i < 3000; i++) {
                        submitNext.run();
                        loop.execute(submitNext);
                    }
                });
            }
        }
        Rig.await("all are submitted", () -> next.get() == 18_000);
        Rig.callOn(loop, () -> null);
        assertThat(Rig.callOn(loop, () -> List.copyOf(ran)))
                .isEqualTo(IntStream.range(0, 18_000).boxed().toList());
    }

    @OnEveryTransport
    void tailTasksRunAfterATurnsOtherTasksAndBeforeItsOutputIsSent(Rig rig) throws Exception {
        EventLoop loop = rig.loop();
        List<String> order = new CopyOnWriteArrayList<>();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle((channel, line) -> {
            loop.executeAtTail(() -> order.add("tail 1"));
            loop.executeAtTail(() -> channel.send(line).thenRun(() -> order.add("sent")));
            loop.execute(() -> {
                order.add("task");
                loop.executeAtTail(() -> order.add("tail 2"));
            });
            order.add("read");
        })));
        Loops.assertEchoes(client);
        Rig.await("it is sent", () -> order.contains("sent"));
        assertThat(order).containsExactly("read", "task", "tail 1", "tail 2", "sent");
    }

    @OnEveryTransport
    void aFullLoopRejectsTasksClearlyAndTakesThemAgainOnceTheyHaveRun(Rig rig) throws Exception {
        EventLoop loop = rig.group(builder -> builder.maxPendingTasks(2)).next();
        for (int round = 0; round < 3; round++) {
            var ran = new AtomicInteger();
            HeldLoop.during(loop, () -> {
                loop.execute(ran::incrementAndGet);
                loop.executeAtTail(ran::incrementAndGet);
                assertThatThrownBy(() -> loop.execute(() -> {}))
                        .isInstanceOf(RejectedExecutionException.class)
                        .hasMessageContaining("maxPendingTasks (2)");
                assertThatThrownBy(() -> loop.executeAtTail(() -> {})).isInstanceOf(RejectedExecutionException.class);
                return loop.schedule(ran::incrementAndGet, Duration.ZERO);
            });
            Rig.await("the accepted ones have run", () -> ran.get() == 3);
        }
    }

    @OnEveryTransport
    void aFullLoopStillTakesWritesClosesConnectionsAndShutdown(Rig rig) throws Exception {
        var workers = rig.group(builder -> builder.maxPendingTasks(1));
        EventLoop loop = workers.next();
        var handler = new Recorder<String, String>();
        var first = rig.connect(Rig.bind(rig.server(rig.group(), workers)
                .pipeline(p -> p.add(Codecs.lines()).handle(handler))));
        var echo = Rig.bind(rig.server(rig.group(), workers).pipeline(Loops.ECHO));
        var client = rig.client(workers).pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
        var channel = handler.channel();
        var dialled = new AtomicReference<CompletableFuture<Channel<String>>>();
        var second = HeldLoop.during(loop, () -> {
            loop.execute(() -> {});
            assertThat(channel.write("bye")).isTrue();
            channel.close();
            dialled.set(client.connect(Loops.address(echo)));
            var socket = rig.connect(echo);
            Rig.await("it is handed to the full loop", () -> loop.connections() == 2);
            return socket;
        });
        assertThat(Wire.readToEof(first)).isEqualTo("bye\n");
        Loops.assertEchoes(second);
        assertThat(Rig.await(dialled.get()).isOpen()).isTrue();
        Rig.await(HeldLoop.during(loop, () -> {
            loop.execute(() -> {});
            return workers.shutdown(Duration.ZERO);
        }));
    }

    @OnEveryTransport
    void aBusyWaitingLoopServesAndKeepsPollingWhenIdle(Rig rig) throws Exception {
        var polls = new AtomicInteger();
        var group = rig.group(builder -> Internals.withTransport(
                builder.selectStrategy(SelectStrategy.busyWait()),
                Loops.spiedOn(rig, method -> polls.addAndGet(method.equals("poll") ? 1 : 0))));
        Loops.assertEchoes(rig.connect(Rig.bind(rig.server(group, group).pipeline(Loops.ECHO))));
        Loops.awaitTimer(group.next(), 1);
        int before = polls.get();
        Rig.await("it has polled on and on", () -> polls.get() - before > 2000);
    }

    @OnEveryTransport
    void aLoopThatSpinsFirstServesAndThenSleeps(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.selectStrategy(SelectStrategy.spinThenBlock(Duration.ofMillis(2))));
        Loops.assertEchoes(rig.connect(Rig.bind(rig.server(group, group).pipeline(Loops.ECHO))));
        long thread = Internals.thread(group.next()).threadId();
        var threads = ManagementFactory.getThreadMXBean();
        Rig.await("it uses no processor time", () -> {
            long before = threads.getThreadCpuTime(thread);
            LockSupport.parkNanos(50_000_000);
            return threads.getThreadCpuTime(thread) == before;
        });
    }

    @OnEveryTransport
    void waitingOnAnyLoopsThreadThrows(Rig rig) throws Exception {
        var server = rig.serve(Loops.ECHO);
        var view = rig.loop().asScheduledExecutor();
        var client = rig.client().pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
        var connection = Rig.await(client.connect(server.localAddress())).connection();
        var stalled = Accepted.raw(rig, rig.server()).channel();
        var unsent = stalled.send(Bulk.tooMuch(rig));
        List<Callable<?>> waits = List.of(
                unsent::join,
                () -> stalled.drained().join(),
                () -> connection.closed().join(),
                () -> rig.group().terminated().join(),
                () -> server.closed().get(),
                () -> server.closed().thenApply(_ -> 1).get(1, SECONDS),
                () -> view.schedule(() -> {}, 1, HOURS).get(1, SECONDS),
                () -> view.awaitTermination(1, SECONDS),
                () -> view.invokeAny(List.of(() -> 1)),
                Executors.callable(server::close),
                Executors.callable(rig.group()::close));
        for (EventLoop loop : List.of(rig.loop(), rig.group(builder -> builder).next())) {
            for (Callable<?> wait : waits) {
                assertThatThrownBy(() -> Rig.callOn(loop, wait))
                        .cause()
                        .isInstanceOf(IllegalStateException.class)
                        .hasMessageContaining("would block the event loop " + loop);
            }
        }
        for (Callable<?> wait :
                List.<Callable<?>>of(() -> client.connect(server.localAddress()).join(), () -> rig.serve(Loops.ECHO))) {
            assertThatThrownBy(() -> Rig.callOn(rig.loop(), wait)).hasMessageContaining("would block the event loop");
        }
        server.close();
        assertThat(Rig.callOn(rig.loop(), () -> server.closed().join()))
                .as("a future that is done")
                .isNull();
    }

    @OnEveryTransport
    void anIdleConnectionHoldsNoStorageAfterABurst(Rig rig) throws Exception {
        var pool = Internals.reactor(rig.loop()).pool;
        var peak = new CompletableFuture<Long>();
        var client = rig.connect(rig.serve(p -> p.add(Codecs.lines()).handle((channel, line) -> {
            channel.write(line);
            peak.complete(pool.bytesInUse());
        })));
        Wire.write(client, "x".repeat(59_999) + "\n");
        assertThat(client.getInputStream().readNBytes(60_000)).hasSize(60_000);
        assertThat(Rig.await(peak)).isPositive();
        Rig.await(
                "no storage is in use",
                () -> CompletableFuture.supplyAsync(pool::bytesInUse, rig.loop())
                                .join()
                        == 0);
    }
}
