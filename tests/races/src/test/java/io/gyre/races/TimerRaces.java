package io.gyre.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.III_Result;
import org.openjdk.jcstress.infra.results.ZII_Result;
import org.openjdk.jcstress.infra.results.ZI_Result;
import org.openjdk.jcstress.infra.results.ZZI_Result;

/** A timer runs at most once each time it is set, never early, and not after a cancel that returned true. */
public final class TimerRaces {
    private TimerRaces() {}

    /** The outcome is what {@code cancel} returned, and the runs. */
    @JCStressTest
    @Outcome(id = "true, 0", expect = ACCEPTABLE, desc = "The cancel came first.")
    @Outcome(id = "false, 1", expect = ACCEPTABLE, desc = "The timer fired first.")
    @State
    public static class ATimerIsCancelledOrRunsOnce {
        private final DueTimer due = new DueTimer(false);

        @Actor
        public void loop() {
            due.racing.raceAsLoop();
        }

        @Actor
        public void other(ZI_Result r) {
            due.racing.raceOffLoop(() -> r.r1 = due.timer.cancel());
        }

        @Arbiter
        public void outcome(ZI_Result r) {
            r.r2 = due.runs + due.runsIn(DueTimer.HOUR);
        }
    }

    /** The outcome is the runs in the race, until just before the new time, and at that time. */
    @JCStressTest
    @Outcome(id = "0, 0, 1", expect = ACCEPTABLE, desc = "The reset came first.")
    @Outcome(id = "1, 0, 1", expect = ACCEPTABLE, desc = "The timer fired first, and was set again.")
    @State
    public static class AResetTimerRunsOnceAtItsNewTime {
        private final DueTimer due = new DueTimer(false);

        @Actor
        public void loop() {
            due.racing.raceAsLoop();
        }

        @Actor
        public void other() {
            due.racing.raceOffLoop(() -> due.timer.reset(DueTimer.HOUR));
        }

        @Arbiter
        public void outcome(III_Result r) {
            r.r1 = due.runs;
            r.r2 = due.runsIn(DueTimer.HOUR.minusNanos(1));
            r.r3 = due.runsIn(Duration.ofNanos(1));
        }
    }

    /** The outcome is what {@code cancel} and {@code reset} returned, and the runs. */
    @JCStressTest
    @Outcome(id = "true, false, 0", expect = ACCEPTABLE, desc = "The cancel came first.")
    @Outcome(id = "true, true, 0", expect = ACCEPTABLE, desc = "The reset came first.")
    @State
    public static class AResetDoesNotUndoACancel {
        private final DueTimer due = new DueTimer(false);

        @Actor
        public void canceller(ZZI_Result r) {
            due.racing.raceOffLoop(() -> r.r1 = due.timer.cancel());
        }

        @Actor
        public void resetter(ZZI_Result r) {
            due.racing.raceOffLoop(() -> r.r2 = due.timer.reset(DueTimer.HOUR));
        }

        @Arbiter
        public void outcome(ZZI_Result r) {
            r.r3 = due.runsIn(DueTimer.HOUR);
        }
    }

    /** The outcome is what {@code cancel} returned, the runs in the race, and those after it. */
    @JCStressTest
    @Outcome(id = "true, 0, 0", expect = ACCEPTABLE, desc = "The cancel came first.")
    @Outcome(id = "true, 1, 0", expect = ACCEPTABLE, desc = "One run had begun.")
    @State
    public static class ARepeatingTimerStaysCancelled {
        private final DueTimer due = new DueTimer(true);

        @Actor
        public void loop() {
            due.racing.raceAsLoop();
        }

        @Actor
        public void other(ZII_Result r) {
            due.racing.raceOffLoop(() -> r.r1 = due.timer.cancel());
        }

        @Arbiter
        public void outcome(ZII_Result r) {
            r.r2 = due.runs;
            r.r3 = due.runsIn(DueTimer.HOUR);
        }
    }

    /** The outcome is the runs in the race, in the hour that the reset skips, and in the next. */
    @JCStressTest
    @Outcome(id = "0, 0, 1", expect = ACCEPTABLE, desc = "The reset came first.")
    @Outcome(id = "1, 0, 1", expect = ACCEPTABLE, desc = "One run had begun.")
    @State
    public static class ARepeatingTimerKeepsItsReset {
        private final DueTimer due = new DueTimer(true);

        @Actor
        public void loop() {
            due.racing.raceAsLoop();
        }

        @Actor
        public void other() {
            due.racing.raceOffLoop(() -> due.timer.reset(DueTimer.HOUR.multipliedBy(2)));
        }

        @Arbiter
        public void outcome(III_Result r) {
            r.r1 = due.runs;
            r.r2 = due.runsIn(DueTimer.HOUR);
            r.r3 = due.runsIn(DueTimer.HOUR);
        }
    }
}
