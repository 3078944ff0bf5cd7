package io.gyre.races;

import io.gyre.loop.RacingLoop;
import io.gyre.loop.Timer;
import java.time.Duration;

/** A timer that counts its runs, and is due in the next turn of its loop. */
final class DueTimer {
    static final Duration HOUR = Duration.ofHours(1);

    final RacingLoop racing = RacingLoop.create();
    final Timer timer;
    int runs;

    DueTimer(boolean hourly) {
        Runnable task = () -> runs++;
        timer = hourly ? racing.loop.scheduleWithFixedDelay(task, HOUR, HOUR) : racing.loop.schedule(task, HOUR);
        racing.runAlone();
        racing.moveClock(HOUR);
    }

    /** Lets time pass after the race, and returns how often the timer ran in it. */
    int runsIn(Duration time) {
        int before = runs;
        racing.moveClock(time);
        racing.runAlone();
        return runs - before;
    }
}
