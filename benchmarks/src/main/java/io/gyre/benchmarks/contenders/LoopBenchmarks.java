package io.gyre.benchmarks.contenders;

import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.loop.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * Tasks and timers without sockets, for JMH. Each invocation does {@link #BATCH} operations, and waits for the last.
 */
@State(Scope.Benchmark)
@OperationsPerInvocation(LoopBenchmarks.BATCH)
public class LoopBenchmarks {
    static final int BATCH = 50_000;

    private static final int CHAINS = 64;
    private static final int DELAY_MILLIS = 60_000;

    /** Whose loop it is. */
    @Param("GYRE")
    public Contender contender = Contender.GYRE;

    /** How many timers are pending. */
    @Param("0")
    public int pending;

    private final SplittableRandom random = new SplittableRandom(1);

    // Drawn ahead, so that drawing them is not timed.
    private final long[] delays =
            LongStream.generate(this::delayMillis).limit(BATCH).toArray();
    private int[] victims = {};

    @SuppressWarnings("NullAway.Init")
    private Timers<?> loop;

    /** A loop, and the timers that are pending on it. */
    private record Timers<T>(
            Executor executor, LongFunction<T> scheduler, Consumer<T> canceller, Runnable closer, List<T> pending) {
        Timers(Executor executor, LongFunction<T> scheduler, Consumer<T> canceller, Runnable closer) {
            this(executor, scheduler, canceller, closer, new ArrayList<>());
        }

        void add(long delayMillis) {
            pending.add(scheduler.apply(delayMillis));
        }

        void replace(int index, long delayMillis) {
            canceller.accept(pending.get(index));
            pending.set(index, scheduler.apply(delayMillis));
        }
    }

    /** Counts runs on the loop, apart from anything that the submitter reads. */
    private static class Countdown implements Runnable {
        final CompletableFuture<Boolean> done = new CompletableFuture<>();
        int left = BATCH;

        @Override
        public void run() {
            if (--left == 0) {
                done.complete(true);
            }
        }
    }

    /** Starts the loop and its timers. */
    @org.openjdk.jmh.annotations.Setup
    public void start() {
        loop = switch (contender) {
            case GYRE -> {
                Logger.getLogger("").setLevel(Level.WARNING);
                var group = new EventLoopGroup(1);
                EventLoop gyre = group.next();
                yield new Timers<Timer>(
                        gyre,
                        delay -> gyre.schedule(() -> {}, delay, TimeUnit.MILLISECONDS),
                        Timer::cancel,
                        group::close);
            }
            case EXECUTOR -> {
                var timers = new ScheduledThreadPoolExecutor(1);
                timers.setRemoveOnCancelPolicy(true);
                ExecutorService tasks = pending == 0 ? Executors.newSingleThreadExecutor() : timers;
                yield timers(tasks, timers, tasks::shutdownNow);
            }
            default -> {
                var netty = NettyIo.of(contender).group(1).next();
                yield timers(netty, netty, () -> netty.shutdownGracefully(0, 0, TimeUnit.SECONDS));
            }
        };
        victims = random.ints(4L * (pending + BATCH), 0, Math.max(pending, 1)).toArray();
        onLoop(() -> IntStream.range(0, pending).forEach(_ -> loop.add(delayMillis())));
    }

    /** Ends the loop. */
    @TearDown
    public void stop() {
        loop.closer.run();
    }

    /** One thread submits to the loop. */
    @Benchmark
    public void executeRemote() {
        var task = new Countdown();
        Executor executor = loop.executor;
        for (int i = 0; i < BATCH; i++) {
            executor.execute(task);
        }
        task.done.join();
    }

    /** Tasks submit themselves again. */
    @Benchmark
    public void executeLocal() {
        Executor executor = loop.executor;
        var task = new Countdown() {
            @Override
            public void run() {
                if (left > CHAINS) {
                    executor.execute(this);
                }
                super.run();
            }
        };
        executor.execute(() -> IntStream.range(0, CHAINS).forEach(_ -> executor.execute(task)));
        task.done.join();
    }

    /** The loop cancels a timer that is picked at random, and schedules another. */
    @Benchmark
    public void replaceTimers() {
        int turn = random.nextInt(victims.length - BATCH);
        onLoop(() -> {
            for (int i = 0; i < BATCH; i++) {
                loop.replace(victims[turn + i], delays[i]);
            }
        });
    }

    private static Timers<Future<?>> timers(Executor tasks, ScheduledExecutorService timers, Runnable closer) {
        return new Timers<>(
                tasks,
                delay -> timers.schedule(() -> {}, delay, TimeUnit.MILLISECONDS),
                timer -> timer.cancel(false),
                closer);
    }

    private long delayMillis() {
        return DELAY_MILLIS + (long) random.nextInt(DELAY_MILLIS);
    }

    private void onLoop(Runnable work) {
        CompletableFuture.runAsync(work, loop.executor).join();
    }
}
