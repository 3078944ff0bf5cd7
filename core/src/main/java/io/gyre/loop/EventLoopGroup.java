package io.gyre.loop;

import io.gyre.internal.Bridge;
import io.gyre.internal.loop.Reactor;
import io.gyre.internal.loop.ShutdownDeadline;
import io.gyre.internal.loop.Watchdog;
import io.gyre.internal.nio.NioProvider;
import io.gyre.spi.loop.Checks;
import io.gyre.spi.loop.GuardedFuture;
import io.gyre.spi.loop.LoopAccess;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.transport.TransportProvider;
import java.io.UncheckedIOException;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A fixed set of {@link EventLoop}s on one transport. Their threads run from construction until shutdown. Every method
 * may be called from any thread, except that {@link #close} waits and so throws on a loop's.
 */
public final class EventLoopGroup implements AutoCloseable {
    /** How long {@link #close} lets channels finish. */
    public static final Duration DEFAULT_GRACE = Duration.ofSeconds(5);

    private static final long LAST_CALLBACKS_MILLIS = 2000;
    private static final AtomicInteger GROUPS = new AtomicInteger();

    static {
        Bridge.offer(LoopAccess.class, new LoopAccess() {
            @Override
            public Builder withTransport(Builder builder, TransportProvider provider) {
                builder.provider = provider;
                return builder;
            }

            @Override
            public long recentNanoTime(EventLoop loop) {
                return Reactor.of(loop).now();
            }

            @Override
            public boolean holdsNothing(EventLoop loop) {
                return Reactor.of(loop).pool.bytesInUse() == 0 && loop.connections() == 0;
            }
        });
    }

    private final List<EventLoop> loops;
    private final String transport;
    private final Watchdog watchdog;
    private final AtomicInteger turn = new AtomicInteger();
    private final GuardedFuture<@Nullable Void> terminated = new GuardedFuture<>();

    /** Starts one loop for each core. */
    public EventLoopGroup() {
        this(builder());
    }

    /** Starts the given number of loops. */
    public EventLoopGroup(int loops) {
        this(builder().loops(loops));
    }

    private EventLoopGroup(Builder builder) {
        var starter = new LoopStarter(
                builder.name != null ? builder.name : "gyre-" + GROUPS.incrementAndGet(),
                builder.loops,
                new LoopSettings(
                        builder.ioRatio, builder.spinNanos, builder.maxPendingTasks, builder.daemon, builder.budget),
                new NioProvider(builder.selectorRebuildThreshold, Selector::open));
        var started = builder.start(starter);
        loops = started.loops();
        transport = started.transport();
        List<Reactor> reactors = loops.stream().map(Reactor::of).toList();
        watchdog = new Watchdog(starter.name(), reactors, builder.blockedNanos);
        CompletableFuture.allOf(
                        reactors.stream().map(loop -> loop.serversDrained).toArray(CompletableFuture<?>[]::new))
                .thenRun(() -> reactors.forEach(loop -> loop.submit(loop::drainClients)));
        CompletableFuture.allOf(loops.stream().map(EventLoop::terminated).toArray(CompletableFuture<?>[]::new))
                .whenComplete((_, failure) -> {
                    watchdog.stop();
                    var _ = failure == null ? terminated.complete(null) : terminated.completeExceptionally(failure);
                });
    }

    /** Starts on a group with other than the default settings. */
    public static Builder builder() {
        return new Builder();
    }

    /** The loops in turn, passing over any that has failed while others run. */
    public EventLoop next() {
        if (loops.size() == 1) {
            return loops.getFirst();
        }
        int first = Math.floorMod(turn.getAndIncrement(), loops.size());
        for (int i = 0; i < loops.size(); i++) {
            EventLoop loop = loops.get((first + i) % loops.size());
            if (!Reactor.of(loop).isShuttingDown()) {
                return loop;
            }
        }
        return loops.get(first);
    }

    /** The same loop for equal keys, so that what belongs to a key needs no lock. */
    public EventLoop loopFor(Object key) {
        // The multiplication spreads keys that differ only in their high bits, or are all even.
        long hash = Integer.toUnsignedLong(key.hashCode() * 0x9e3779b9);
        return loops.get((int) ((hash * loops.size()) >>> Integer.SIZE));
    }

    /** All the loops. */
    public List<EventLoop> loops() {
        return loops;
    }

    /** The transport in use: {@code io_uring}, {@code epoll} or {@code nio}. */
    public String transport() {
        return transport;
    }

    /**
     * Shuts down gracefully. Servers stop accepting, and their handlers get {@code onDrain}, which by default closes the
     * channel after what was written has been sent. They can use the group's clients until they have all finished, or a
     * tenth of {@code grace} is left. Then connects fail, and clients get {@code onDrain} too. Each loop ends as soon as
     * its last channel has closed; channels still open after {@code grace} are aborted.
     *
     * @return as {@link #terminated}, but it fails with a {@link TimeoutException} if the grace period is over and a loop
     *     has been blocked for two seconds
     */
    public CompletableFuture<@Nullable Void> shutdown(Duration grace) {
        long graceNanos = Checks.nanos("grace", grace);
        loops.forEach(loop -> loop.shutdown(graceNanos));
        return ShutdownDeadline.guard(terminated(), loops, graceNanos);
    }

    /** Completes when every loop has ended, and exceptionally if one of them failed. */
    public CompletableFuture<@Nullable Void> terminated() {
        return terminated.copy();
    }

    /** Shuts down with {@link #DEFAULT_GRACE}, and waits until the threads have ended, except for one that is blocked. */
    @Override
    public void close() {
        LoopThread.refuseToWait("EventLoopGroup.close(), unlike shutdown(),");
        if (!ShutdownDeadline.await(shutdown(DEFAULT_GRACE))) {
            return;
        }
        try {
            // The last loop runs the callbacks of the end, which may never return.
            for (EventLoop loop : loops) {
                Reactor.of(loop).thread.join(LAST_CALLBACKS_MILLIS);
            }
            watchdog.thread().join(LAST_CALLBACKS_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** A group's settings. For one thread at a time. */
    public static final class Builder {
        private @Nullable TransportProvider provider;
        private int loops = Runtime.getRuntime().availableProcessors();
        private @Nullable String name;
        private boolean daemon;
        private TransportKind transport = TransportKind.AUTO;
        private int ioRatio = 50;
        private long spinNanos;
        private int maxPendingTasks;
        private long blockedNanos = Duration.ofSeconds(1).toNanos();
        private int selectorRebuildThreshold = 512;
        private MemoryBudget budget = MemoryBudget.SHARED;

        private Builder() {}

        /** How many loops to run. The default is one for each core. */
        public Builder loops(int loops) {
            this.loops = Checks.positive("loops", loops);
            return this;
        }

        /** Names the threads {@code name-0}, {@code name-1} and so on. The default is {@code gyre-} and a number. */
        public Builder name(String name) {
            this.name = Objects.requireNonNull(name, "name");
            return this;
        }

        /** Whether the JVM may exit while the group runs. By default it may not. */
        public Builder daemon(boolean daemon) {
            this.daemon = daemon;
            return this;
        }

        /** The transport. The default is {@link TransportKind#AUTO}; any other either starts or fails the build. */
        public Builder transport(TransportKind transport) {
            this.transport = Objects.requireNonNull(transport, "transport");
            provider = null;
            return this;
        }

        /**
         * The percentage of a busy loop's time that goes to I/O rather than tasks, from 1 to 100; by default 50. At 100
         * the clock is ignored, and each turn runs all the tasks that were waiting when it reached them.
         */
        public Builder ioRatio(int ioRatio) {
            this.ioRatio = Checks.inRange("ioRatio", ioRatio, 1, 100);
            return this;
        }

        /** What a loop does when it has no work. The default is to sleep. */
        public Builder selectStrategy(SelectStrategy strategy) {
            spinNanos = Checks.nanos("spin", strategy.spin());
            return this;
        }

        /**
         * How many tasks may wait on one loop before {@code execute} and {@code executeAtTail} reject more. Timers,
         * writes, closes and new connections never count. By default there is no limit.
         */
        public Builder maxPendingTasks(int maxPendingTasks) {
            this.maxPendingTasks = Checks.positive("maxPendingTasks", maxPendingTasks);
            return this;
        }

        /**
         * On NIO, after how many polls in a row that return early with nothing the selector is replaced. The default is
         * 512, and 0 means never.
         */
        public Builder selectorRebuildThreshold(int polls) {
            selectorRebuildThreshold = Checks.inRange("selectorRebuildThreshold", polls, 0, Integer.MAX_VALUE);
            return this;
        }

        /**
         * How much memory peers may make this group's channels keep between them. Near it reading slows down, and while
         * some channels wait, those whose peers have stalled are aborted. By default all groups share a quarter of the
         * maximum heap.
         */
        public Builder maxBufferedBytes(long bytes) {
            budget = new MemoryBudget(Checks.atLeast("maxBufferedBytes", bytes, 1));
            return this;
        }

        /**
         * When one turn of a loop takes this long, a warning is logged with the loop, the channel and the stack; at
         * most one in ten seconds for each loop. The default is 1 second, and zero turns it off.
         */
        public Builder blockedLoopWarning(Duration after) {
            blockedNanos = Checks.nanos("blockedLoopWarning", after);
            return this;
        }

        /**
         * Starts the loops.
         *
         * @throws UncheckedIOException if the transport cannot work here, with the reason
         */
        public EventLoopGroup build() {
            return new EventLoopGroup(this);
        }

        private LoopStarter.Started start(LoopStarter starter) {
            return provider != null ? starter.start(provider) : starter.start(transport);
        }
    }
}
