package io.gyre.loop;

import io.gyre.internal.loop.Reactor;
import io.gyre.spi.transport.Transport;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A loop's timers: a hierarchical wheel, where adding and cancelling take constant time, and in front of it a heap that
 * puts the timers of the current tick in their exact order. Only {@link #readClock} may be called off the loop.
 *
 * <p>Times count from the queue's creation, so they are never negative. A tick is about a millisecond, and its number
 * is read as digits in base 64. A timer for a later tick than {@code cursor} sits at the level of the highest digit in
 * which the two differ, in the slot of its own digit there. So lower levels, and within one lower slots, are due
 * sooner.
 */
final class TimerQueue {
    /** A timer's place if it is not queued. Places below it are slots of the wheel, and those above heap indexes. */
    static final int NOWHERE = -1;

    private static final int TICK_SHIFT = 20;
    private static final int DIGIT_BITS = 6;
    private static final int SLOTS = 1 << DIGIT_BITS;
    private static final int LEVELS = Math.ceilDiv(Long.SIZE - 1 - TICK_SHIFT, DIGIT_BITS);
    private static final int TIMERS_PER_CLOCK_READ = 16;
    private static final long SLICE_NANOS = 500_000;

    final Reactor reactor;
    private final long origin;
    private final TimerHeap heap = new TimerHeap();
    private final @Nullable Timer[] slots = new Timer[LEVELS * SLOTS];
    private final long[] occupied = new long[LEVELS];
    private long cursor;
    private long nextSequence;
    private int size;

    TimerQueue(Reactor reactor) {
        this.reactor = reactor;
        origin = reactor.now();
        reactor.meters.pendingTimers = () -> size;
    }

    long readClock() {
        return reactor.transport.nanoTime() - origin;
    }

    void add(Timer timer, long deadline) {
        timer.queuedFor = deadline;
        timer.sequence = nextSequence++;
        size++;
        link(timer);
    }

    void remove(Timer timer) {
        if (timer.place != NOWHERE) {
            size--;
            unlink(timer);
        }
    }

    /** How long the loop may sleep. It can be less than the time to the next timer, to move timers down the wheel. */
    long nanosToNext() {
        if (size == 0) {
            return Transport.FOREVER;
        }
        long next = heap.isEmpty() ? firstTick(firstSlot()) << TICK_SHIFT : heap.first().queuedFor;
        return Math.max(0, next - (reactor.now() - origin));
    }

    boolean hasDue() {
        return size > 0 && firstDue(reactor.now() - origin) != null;
    }

    /**
     * Fires the timers that are due, for a bounded time, and none that are added meanwhile. Returns whether any did.
     */
    boolean runDue() {
        if (size == 0) {
            return false;
        }
        long now = reactor.now() - origin;
        long firstNew = nextSequence;
        int fired = 0;
        for (Timer timer = firstDue(now); timer != null && timer.sequence < firstNew; timer = firstDue(now)) {
            remove(timer);
            timer.fire(now);
            if (++fired % TIMERS_PER_CLOCK_READ == 0 && readClock() - now > SLICE_NANOS) {
                break;
            }
        }
        return fired > 0;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void abandonAll() {
        while (size > 0) {
            (heap.isEmpty() ? Objects.requireNonNull(slots[firstSlot()]) : heap.first()).abandon();
        }
    }

    private @Nullable Timer firstDue(long now) {
        while (heap.isEmpty() && size > 0) {
            int slot = firstSlot();
            long tick = firstTick(slot);
            if (tick > now >>> TICK_SHIFT) {
                return null;
            }
            cursor = tick;
            for (Timer timer = slots[slot]; timer != null; timer = slots[slot]) {
                unlink(timer);
                link(timer);
            }
        }
        return size > 0 && heap.first().queuedFor <= now ? heap.first() : null;
    }

    private int firstSlot() {
        int level = 0;
        while (occupied[level] == 0) {
            level++;
        }
        return level * SLOTS + Long.numberOfTrailingZeros(occupied[level]);
    }

    private long firstTick(int slot) {
        int shift = slot / SLOTS * DIGIT_BITS;
        return (((cursor >>> shift) & -SLOTS) | (slot % SLOTS)) << shift;
    }

    private void link(Timer timer) {
        long tick = timer.queuedFor >>> TICK_SHIFT;
        if (tick <= cursor) {
            heap.add(timer);
            return;
        }
        int level = (Long.SIZE - 1 - Long.numberOfLeadingZeros(tick ^ cursor)) / DIGIT_BITS;
        int digit = (int) (tick >>> (level * DIGIT_BITS)) & (SLOTS - 1);
        int slot = level * SLOTS + digit;
        Timer head = slots[slot];
        if (head != null) {
            head.previous = timer;
        }
        timer.next = head;
        timer.place = NOWHERE - 1 - slot;
        slots[slot] = timer;
        occupied[level] |= 1L << digit;
    }

    private void unlink(Timer timer) {
        if (timer.place > NOWHERE) {
            heap.remove(timer);
        } else {
            int slot = NOWHERE - 1 - timer.place;
            Timer previous = timer.previous;
            Timer next = timer.next;
            if (next != null) {
                next.previous = previous;
            }
            if (previous != null) {
                previous.next = next;
            } else {
                slots[slot] = next;
                if (next == null) {
                    occupied[slot / SLOTS] &= ~(1L << (slot % SLOTS));
                }
            }
            timer.previous = null;
            timer.next = null;
        }
        timer.place = NOWHERE;
    }
}
