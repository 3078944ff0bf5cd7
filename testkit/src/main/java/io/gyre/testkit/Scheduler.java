package io.gyre.testkit;

import io.gyre.spi.loop.Environment;
import io.gyre.spi.transport.Transport;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Lets one of a simulation's threads run at a time, and keeps its clock.
 *
 * <p>A thread runs until it waits. It then picks its successor, at random, from those that can go on; if none can, the
 * clock jumps to the next deadline. The state belongs to whichever thread is running.
 */
final class Scheduler extends Environment {
    private static final int MAX_STEPS = 1_000_000;

    // Work takes no time, except so much of it in one step that a loop's time slice would otherwise never end.
    private static final int FREE_CLOCK_READS = 1024;
    private static final int NANOS_PER_CLOCK_READ = 100;

    private final RandomChoices choices;
    private final Actor test = new Actor();
    private final List<Actor> actors = new ArrayList<>(List.of(test));
    private final List<Actor> ready = new ArrayList<>();

    private volatile Actor running = test;
    private long now;
    private int clockReads;
    private long steps;
    private long stepLimit;

    /** What the test's thread must throw when it next runs. */
    private @Nullable AssertionError failure;

    /** The calling thread is the test's. */
    Scheduler(RandomChoices choices) {
        this.choices = choices;
        test.thread = Thread.currentThread();
        // Only differences between readings mean anything, and code that assumes otherwise should show.
        now = choices.random.nextLong(-(1L << 50), 1L << 50);
    }

    /** Returns the body of a new thread, which runs the task when it is given the chance. */
    Runnable host(Runnable task) {
        checkRunning();
        var actor = new Actor();
        actors.add(actor);
        return () -> {
            actor.thread = Thread.currentThread();
            install();
            actor.sleepUninterruptibly();
            try {
                task.run();
            } catch (Throwable thrown) {
                fail(new AssertionError("a simulated thread threw " + thrown, thrown));
            }
            actors.remove(actor);
            next().resume();
        };
    }

    void fail(AssertionError error) {
        failure = failure == null ? error : failure;
    }

    /** How many threads there are, apart from the test's. */
    int threads() {
        return actors.size() - 1;
    }

    /** Lets the others run until the condition holds or the time has passed. */
    void waitUntil(BooleanSupplier condition, long timeoutNanos) {
        waitUntil(condition, timeoutNanos, false);
    }

    /** Lets the others run until the time has passed and none of them has anything left to do. */
    void outlast(long nanos) {
        waitUntil(() -> false, nanos, true);
    }

    /** Lets the others take so many steps, or fewer if they run out of things to do. */
    void step(int count) {
        long goal = steps + count;
        waitUntil(() -> steps >= goal, 0, true);
    }

    void skip(long nanos) {
        checkRunning();
        now += nanos;
    }

    @Override
    public void start(Runnable task) {
        super.start(host(task));
    }

    @Override
    public long nanoTime() {
        if (++clockReads > FREE_CLOCK_READS && running != test) {
            now += NANOS_PER_CLOCK_READ;
        }
        return now;
    }

    @Override
    public void park(long timeoutNanos) {
        Actor self = running;
        if (!Thread.currentThread().isInterrupted()) {
            waitUntil(() -> self.unparked, timeoutNanos);
        }
        self.unparked = false;
    }

    @Override
    public void unpark(Thread thread) {
        actors.forEach(actor -> actor.unparked |= actor.thread == thread);
    }

    @Override
    public long beforeWaitingFor(Future<?> future, long timeoutNanos) {
        waitUntil(future::isDone, timeoutNanos);
        return 0;
    }

    /** The simulated network has one host, which goes by every name. */
    @Override
    public List<InetAddress> lookUp(String host) {
        return List.of(Network.HOST);
    }

    @Override
    public void startPlatform(String name, Runnable task) {
        start(task);
    }

    /** Nothing else runs while a simulated loop does, so nobody can wait for one that is stuck. */
    @Override
    public void startMonitor(String name, Runnable task) {}

    @Override
    public RandomGenerator random() {
        return choices.random;
    }

    void checkRunning() {
        if (Thread.currentThread() != running.thread) {
            throw new IllegalStateException(Thread.currentThread()
                    + " is not part of the simulation; start threads with spawn, or with its executor");
        }
    }

    private void waitUntil(BooleanSupplier condition, long timeoutNanos, boolean patient) {
        checkRunning();
        Actor self = running;
        self.condition = condition;
        self.deadlineNanos =
                timeoutNanos >= Transport.FOREVER - Math.max(now, 0) ? Transport.FOREVER : now + timeoutNanos;
        self.patient = patient;
        if (self == test) {
            stepLimit = steps + MAX_STEPS;
        }
        Actor next = next();
        if (next != self) {
            next.resume();
            sleep(self);
        }
        AssertionError error = failure;
        if (self == test && error != null) {
            failure = null;
            throw new AssertionError(error.getMessage(), error.getCause());
        }
    }

    private void sleep(Actor self) {
        if (self != test) {
            self.sleepUninterruptibly();
            return;
        }
        try {
            self.sleep();
        } catch (InterruptedException timedOut) {
            var stuck = new AssertionError("the test was interrupted while " + running.thread + " was running here");
            Thread thread = running.thread;
            stuck.setStackTrace(thread == null ? stuck.getStackTrace() : thread.getStackTrace());
            throw stuck;
        }
    }

    private Actor next() {
        clockReads = 0;
        Actor next = choose();
        steps++;
        running = next;
        return next;
    }

    private Actor choose() {
        while (failure == null) {
            if (steps > stepLimit) {
                fail(new AssertionError("the simulation is still busy after " + MAX_STEPS + " steps"));
                break;
            }
            findReady(false);
            if (ready.isEmpty()) {
                findReady(true);
            }
            if (!ready.isEmpty()) {
                return choices.oneOf(ready);
            }
            jump();
        }
        return test;
    }

    private void findReady(boolean patient) {
        ready.clear();
        for (Actor actor : actors) {
            if ((actor.deadlineNanos <= now && actor.patient == patient) || (!patient && holds(actor.condition))) {
                ready.add(actor);
            }
        }
    }

    private boolean holds(BooleanSupplier condition) {
        try {
            return condition.getAsBoolean();
        } catch (Throwable thrown) {
            fail(new AssertionError("a condition threw " + thrown, thrown));
            return false;
        }
    }

    private void jump() {
        long soonest =
                actors.stream().mapToLong(actor -> actor.deadlineNanos).min().orElseThrow();
        if (soonest == Transport.FOREVER) {
            fail(new AssertionError(
                    "the test waits for something that will never happen: all is idle, and no timer is set"));
            return;
        }
        now = soonest;
        if (test.deadlineNanos != Transport.FOREVER) {
            stepLimit = steps + MAX_STEPS;
        }
    }
}
