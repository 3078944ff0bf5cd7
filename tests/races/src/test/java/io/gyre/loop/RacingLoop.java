package io.gyre.loop;

import static io.gyre.races.Internals.open;
import static io.gyre.races.Internals.use;

import io.gyre.internal.loop.Reactor;
import io.gyre.races.Spin;
import io.gyre.spi.loop.LoopThread;
import io.gyre.spi.memory.ArrayPool;
import io.gyre.spi.memory.MemoryBudget;
import io.gyre.spi.transport.Transport;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * A real {@link EventLoop} without a thread of its own, for one race of two actors. jcstress chooses the threads, so
 * whichever runs the loop is made its owner for that time. Only the constructor of a race, its loop actor and its
 * arbiter may use it, except where a method says otherwise.
 */
public final class RacingLoop {
    private static final Constructor<EventLoop> NEW =
            open(() -> EventLoop.class.getDeclaredConstructor(Transport.class, LoopSettings.class));
    private static final Method TURN = open(() -> EventLoop.class.getDeclaredMethod("turn"));
    private static final Method END = open(() -> EventLoop.class.getDeclaredMethod("end", Throwable.class));
    private static final Field REACTOR_THREAD = open(() -> Reactor.class.getDeclaredField("thread"));
    private static final Field POOL_THREAD = open(() -> ArrayPool.class.getDeclaredField("thread"));

    private static final Thread NOBODY = new Thread(() -> {});

    /** A loop can be made only on a {@link LoopThread}, and starting one for each race would take most of the time. */
    private static final int LOOPS_PER_THREAD = 128;

    private static final ThreadLocal<ArrayDeque<RacingLoop>> UNUSED = ThreadLocal.withInitial(ArrayDeque::new);

    /**
     * An actor starts up to 2^12 ns late, and each power of two is as likely, to meet near and far steps of the other.
     */
    private static final int MAX_DELAY_BITS = 12;

    private record Owned(Object object, Field owner) {}

    public final EventLoop loop;

    private final FakeTransport transport = new FakeTransport();
    private final List<Owned> owned = new ArrayList<>();
    private final AtomicInteger ready = new AtomicInteger();

    private RacingLoop() {
        // These loops never end, so a shared budget would keep them all.
        var settings = new LoopSettings(50, 0, 0, true, new MemoryBudget(MemoryBudget.SHARED.limitBytes()));
        loop = use(() -> NEW.newInstance(transport, settings));
        own(Reactor.of(loop), REACTOR_THREAD);
        own(Reactor.of(loop).pool, POOL_THREAD);
    }

    /** A loop that is awake, and has had no turn yet. */
    public static RacingLoop create() {
        ArrayDeque<RacingLoop> unused = UNUSED.get();
        if (unused.isEmpty()) {
            unused.addAll(CompletableFuture.supplyAsync(
                            () -> Stream.generate(RacingLoop::new)
                                    .limit(LOOPS_PER_THREAD)
                                    .toList(),
                            task -> new LoopThread("maker", true, task).start())
                    .join());
        }
        return unused.remove();
    }

    /** Has a field that names the loop's thread follow the loop from thread to thread. */
    public void own(Object object, Field owner) {
        owned.add(new Owned(object, owner));
    }

    /** Has an action run on the loop as an I/O event would, in a turn of its own. */
    public void raise(Runnable event) {
        transport.raise(event);
    }

    /** Outside the race: moves the clock, which ends a sleep. */
    public void moveClock(Duration time) {
        transport.spend(time.toNanos());
        raise(() -> {});
    }

    /** Outside the race: runs the loop until it sleeps. If it was asleep and nothing has woken it, that is at once. */
    public void runAlone() {
        asOwner(this::turnUntilStuck);
    }

    /** An actor: runs the loop until it sleeps, with the other actor finished and no wake-up on its way. */
    public void raceAsLoop() {
        transport.hasCompany = true;
        asOwner(() -> {
            meet();
            turnUntilStuck();
        });
    }

    /** An actor: ends the loop, as it does after its last turn. */
    public void raceToEnd() {
        asOwner(() -> {
            meet();
            use(() -> END.invoke(loop, (Throwable) null));
        });
    }

    /** An actor: runs an action on a thread that is not the loop's. */
    public void raceOffLoop(Runnable action) {
        meet();
        try {
            action.run();
        } finally {
            transport.hasCompany = false;
        }
    }

    /** Whether the loop sleeps and has not been woken. Any thread may ask. */
    public boolean isAsleep() {
        return transport.isAsleep();
    }

    public boolean wasWokenAfterClose() {
        return transport.wokenAfterClose;
    }

    /**
     * jcstress lines actors up only once in many races, and these differ so much in length that they would not meet.
     */
    private void meet() {
        var random = ThreadLocalRandom.current();
        int delayNanos = random.nextInt(1 << random.nextInt(MAX_DELAY_BITS + 1));
        ready.incrementAndGet();
        Spin.until(() -> ready.get() == 2);
        Spin.forNanos(delayNanos);
    }

    private void turnUntilStuck() {
        try {
            if (transport.isAsleep()) {
                transport.poll(Transport.FOREVER);
            }
            while (true) {
                use(() -> TURN.invoke(loop));
            }
        } catch (FakeTransport.Stuck expected) {
            // The loop stays as it is inside its poll, so a later wake-up finds it asleep.
        }
    }

    private void asOwner(Runnable action) {
        giveTo(Thread.currentThread());
        try {
            action.run();
        } finally {
            giveTo(NOBODY);
        }
    }

    private void giveTo(Thread thread) {
        for (Owned each : owned) {
            use(() -> {
                each.owner.set(each.object, thread);
                return each;
            });
        }
    }
}
