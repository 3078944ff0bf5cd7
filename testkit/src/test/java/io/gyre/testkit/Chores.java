package io.gyre.testkit;

import io.gyre.internal.loop.Reactor;
import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.RejectedExecutionException;

/** Random tasks and timers, and what must be true of them. */
final class Chores {
    private final Simulation simulation;
    private final Findings findings;
    private final Map<EventLoop, ArrayDeque<Object>> waiting = new HashMap<>();
    private final List<Alarm> alarms = new ArrayList<>();

    private final class Alarm implements Runnable {
        Timer timer;
        Duration due;

        @Override
        public void run() {
            findings.note("a timer", "fires");
            findings.check(due != null, "a timer", "fired twice, or after it was cancelled");
            findings.check(due == null || simulation.elapsed().compareTo(due) >= 0, "a timer", "fired early");
            due = null;
        }
    }

    Chores(Simulation simulation, Findings findings) {
        this.simulation = simulation;
        this.findings = findings;
    }

    void act(EventLoop loop) {
        var random = simulation.random();
        Duration delay = Duration.ofNanos((long) Math.pow(1e10, random.nextDouble()) - 1);
        Alarm some = alarms.isEmpty() ? null : alarms.get(random.nextInt(alarms.size()));
        Duration due = simulation.elapsed().plus(delay);
        try {
            switch (random.nextInt(some == null ? 2 : 4)) {
                case 0 -> submit(loop);
                case 1 -> {
                    var alarm = new Alarm();
                    alarm.timer = loop.schedule(alarm, delay);
                    alarm.due = due;
                    alarms.add(alarm);
                }
                case 2 -> {
                    findings.check(!some.timer.cancel() || some.due != null, "cancel", "claimed to stop a spent timer");
                    some.due = null;
                }
                default -> some.due = some.timer.reset(delay) ? due : null;
            }
        } catch (RejectedExecutionException ended) {
            findings.check(Reactor.of(loop).isShuttingDown(), loop, "refused work while it ran");
        }
    }

    private void submit(EventLoop loop) {
        var queue = waiting.computeIfAbsent(loop, _ -> new ArrayDeque<>());
        var token = new Object();
        loop.execute(() -> findings.check(loop.inEventLoop() && queue.poll() == token, loop, "ran a task out of turn"));
        queue.add(token);
    }

    /** For when all is idle. */
    void checkNoneOverdue(boolean loopsRun) {
        findings.check(waiting.values().stream().allMatch(Collection::isEmpty), "a task", "never ran");
        for (Alarm alarm : alarms) {
            boolean pending = alarm.due != null && loopsRun;
            findings.check(alarm.timer.isPending() == pending, "a timer", "is wrong about being pending");
            findings.check(!pending || alarm.timer.remaining().isPositive(), "a timer", "is overdue");
        }
    }
}
