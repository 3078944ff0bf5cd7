package io.gyre.loop;

import java.util.ArrayList;

/** A binary heap of timers by deadline, then age. Each timer knows its index, so it can leave from the middle. */
final class TimerHeap {
    private final ArrayList<Timer> timers = new ArrayList<>();

    boolean isEmpty() {
        return timers.isEmpty();
    }

    Timer first() {
        return timers.getFirst();
    }

    void add(Timer timer) {
        timers.add(timer);
        settle(timer, timers.size() - 1);
    }

    void remove(Timer timer) {
        Timer last = timers.removeLast();
        if (timer.place < timers.size()) {
            settle(last, timer.place);
        }
    }

    /** Puts a timer in its right place, starting from a hole at the given index. */
    private void settle(Timer timer, int hole) {
        while (hole > 0 && precedes(timer, timers.get((hole - 1) / 2))) {
            hole = fill(hole, (hole - 1) / 2);
        }
        for (int child = 2 * hole + 1; child < timers.size(); child = 2 * hole + 1) {
            if (child + 1 < timers.size() && precedes(timers.get(child + 1), timers.get(child))) {
                child++;
            }
            if (!precedes(timers.get(child), timer)) {
                break;
            }
            hole = fill(hole, child);
        }
        timers.set(hole, timer);
        timer.place = hole;
    }

    private int fill(int hole, int from) {
        Timer moved = timers.get(from);
        timers.set(hole, moved);
        moved.place = hole;
        return from;
    }

    private static boolean precedes(Timer a, Timer b) {
        return a.queuedFor != b.queuedFor ? a.queuedFor < b.queuedFor : a.sequence < b.sequence;
    }
}
