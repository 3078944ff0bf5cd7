package io.gyre.micrometer;

import io.gyre.channel.CloseReason;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import io.gyre.stats.LoopStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Binds the {@link LoopStats} of groups' loops to a registry: {@code new LoopMeters(boss, workers).bindTo(registry)}.
 * The meters' names begin with {@code gyre.loop}, and their tag {@code loop} is the thread's name, so give the groups
 * different names. Any thread may use it.
 */
public final class LoopMeters implements MeterBinder {
    private static final Duration MIN_UTILISATION_SPAN = Duration.ofSeconds(1);

    private final List<EventLoop> loops;

    /** For all loops of these groups. */
    public LoopMeters(EventLoopGroup... groups) {
        loops = Stream.of(groups)
                .flatMap(group -> group.loops().stream())
                .distinct()
                .toList();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        loops.forEach(loop -> new Binding(registry, loop).bind());
    }

    /** A registry holds the measured object only weakly, so that is the loop, and the functions hold the rest. */
    private static final class Binding {
        private final MeterRegistry registry;
        private final EventLoop loop;
        private final Tags tags;

        // Guarded by this. Utilisation counts from the older, so that its span never comes out very short.
        private LoopStats older;
        private LoopStats newer;

        Binding(MeterRegistry registry, EventLoop loop) {
            this.registry = registry;
            this.loop = loop;
            tags = Tags.of("loop", loop.toString());
            older = LoopStats.of(loop);
            newer = older;
        }

        void bind() {
            gauge("utilisation", null, "The share of the time since the last reading that was busy", this::utilisation);
            gauge("tasks.pending", null, "Tasks that wait", LoopStats::pendingTasks);
            gauge("timers.pending", null, "Timers that are pending", LoopStats::pendingTimers);
            gauge("connections", null, "Open connections", LoopStats::connections);
            gauge("queued", BaseUnits.BYTES, "Output that waits for slow peers", LoopStats::queuedBytes);
            gauge("pooled", BaseUnits.BYTES, "Pooled arrays, in use or free", LoopStats::pooledBytes);
            counter("busy", "seconds", "Time spent working", tags.and("in", "io"), stats -> seconds(stats.ioTime()));
            counter(
                    "busy",
                    "seconds",
                    "Time spent working",
                    tags.and("in", "tasks"),
                    stats -> seconds(stats.taskTime()));
            counter("read", BaseUnits.BYTES, "Bytes received", tags, LoopStats::bytesRead);
            counter("written", BaseUnits.BYTES, "Bytes sent", tags, LoopStats::bytesWritten);
            counter("selector.rebuilds", null, "Selectors that were replaced", tags, LoopStats::selectorRebuilds);
            for (CloseReason.Kind kind : CloseReason.Kind.values()) {
                Tags reason = tags.and("reason", kind.name().toLowerCase(Locale.ROOT));
                counter("closes", null, "Connections that have ended", reason, stats -> stats.closes(kind));
            }
            FunctionTimer.builder(
                            "gyre.loop.task.delay",
                            loop,
                            it -> LoopStats.of(it).timedTasks(),
                            it -> seconds(LoopStats.of(it).taskDelay()),
                            TimeUnit.SECONDS)
                    .description("How long a sample of the tasks waited")
                    .tags(tags)
                    .register(registry);
        }

        private synchronized double utilisation(LoopStats now) {
            if (now.since(newer).elapsed().compareTo(MIN_UTILISATION_SPAN) >= 0) {
                older = newer;
                newer = now;
            }
            return now.since(older).utilisation();
        }

        private void gauge(String name, @Nullable String unit, String help, ToDoubleFunction<LoopStats> figure) {
            Gauge.builder("gyre.loop." + name, loop, it -> figure.applyAsDouble(LoopStats.of(it)))
                    .baseUnit(unit)
                    .description(help)
                    .tags(tags)
                    .register(registry);
        }

        private void counter(
                String name, @Nullable String unit, String help, Tags all, ToDoubleFunction<LoopStats> figure) {
            FunctionCounter.builder("gyre.loop." + name, loop, it -> figure.applyAsDouble(LoopStats.of(it)))
                    .baseUnit(unit)
                    .description(help)
                    .tags(all)
                    .register(registry);
        }

        private static double seconds(Duration time) {
            return (double) time.toNanos() / 1e9;
        }
    }
}
