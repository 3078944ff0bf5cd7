package io.gyre.contract.loop;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.loop.EventLoop;
import io.gyre.loop.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares the timer wheel with a sorted list, while each timer that fires schedules, resets and cancels others. */
class TimerModelTest {
    /** About two years. */
    private static final int MAX_DELAY_BITS = 56;

    private final FakeClockTransport clock = new FakeClockTransport();
    private final List<Entry> pending = new ArrayList<>();
    private final List<String> disagreements = new ArrayList<>();
    private Random random;
    private EventLoop loop;
    private int changesLeft = 4000;
    private int population;
    private long busyUntil;
    private int fired;

    static LongStream seeds() {
        return LongStream.range(0, 40);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void timersFireInTheOrderAndAtTheTimesThatASortedListGives(long seed) throws Exception {
        random = new Random(seed);
        population = 30 + random.nextInt(200);
        clock.run(started -> {
            loop = started;
            changeSome();
        });
        assertThat(disagreements).isEmpty();
        assertThat(pending).as("timers that never fired").isEmpty();
        assertThat(fired).isGreaterThan(100);
    }

    private void changeSome() {
        for (int count = random.nextInt(3); changesLeft > 0 && (count > 0 || pending.size() < population); count--) {
            changesLeft--;
            int choice = random.nextInt(10);
            if (pending.size() < population) {
                var entry = new Entry();
                entry.timer = loop.schedule(entry, enter(entry), NANOSECONDS);
            } else if (choice < 5) {
                Entry entry = pending.remove(random.nextInt(pending.size()));
                expect(entry.timer.reset(enter(entry), NANOSECONDS), "a reset was refused");
            } else if (choice < 8) {
                expect(pending.remove(random.nextInt(pending.size())).timer.cancel(), "a cancel prevented no run");
            } else {
                clock.spend(anyNanos(34));
            }
        }
        busyUntil = clock.elapsed();
    }

    /** Gives an entry a deadline, often one that another has, and returns the delay. */
    private long enter(Entry entry) {
        long delay = pending.isEmpty() || random.nextInt(5) > 0
                ? anyNanos(MAX_DELAY_BITS)
                : Math.max(0, pending.get(random.nextInt(pending.size())).deadline - clock.elapsed());
        entry.deadline = clock.elapsed() + delay;
        int index = pending.size();
        while (index > 0 && pending.get(index - 1).deadline > entry.deadline) {
            index--;
        }
        pending.add(index, entry);
        return delay;
    }

    private long anyNanos(int maxBits) {
        return random.nextLong(1L << random.nextInt(maxBits + 1));
    }

    private void expect(boolean holds, String otherwise) {
        if (!holds) {
            disagreements.add("at " + clock.elapsed() + " " + otherwise);
        }
    }

    private final class Entry implements Runnable {
        Timer timer;
        long deadline;

        @Override
        public void run() {
            fired++;
            expect(pending.indexOf(this) == 0, "a timer fired out of turn");
            expect(clock.elapsed() == Math.max(deadline, busyUntil), "the timer for " + deadline + " fired");
            pending.remove(this);
            if (changesLeft > 0 && random.nextInt(5) == 0) {
                expect(timer.reset(enter(this), NANOSECONDS), "a reset after firing was refused");
            }
            changeSome();
        }
    }
}
