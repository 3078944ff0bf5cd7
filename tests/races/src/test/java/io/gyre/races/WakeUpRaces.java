package io.gyre.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.gyre.loop.RacingLoop;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** A loop never sleeps on a task. Here and in the other races, an outcome that is not listed is a failure. */
public final class WakeUpRaces {
    private WakeUpRaces() {}

    @JCStressTest
    @Outcome(id = "1", expect = ACCEPTABLE, desc = "It ran.")
    @State
    public static class ATaskRunsThoughTheLoopIsFallingAsleep {
        private final RacingLoop racing = RacingLoop.create();
        private int runs;

        @Actor
        public void loop() {
            racing.raceAsLoop();
        }

        @Actor
        public void other() {
            racing.raceOffLoop(() -> racing.loop.execute(() -> runs++));
        }

        @Arbiter
        public void outcome(I_Result r) {
            r.r1 = runs;
        }
    }

    /** The second task meets the loop as it wakes, runs the first, or falls asleep again. */
    @JCStressTest
    @Outcome(id = "ab", expect = ACCEPTABLE, desc = "Both ran, in order.")
    @State
    public static class ASecondTaskRunsThoughTheFirstWokeTheLoop {
        private final RacingLoop racing = RacingLoop.create();
        private String ran = "";

        public ASecondTaskRunsThoughTheFirstWokeTheLoop() {
            racing.runAlone();
        }

        @Actor
        public void loop() {
            racing.raceAsLoop();
        }

        @Actor
        public void other() {
            racing.raceOffLoop(() -> {
                racing.loop.execute(() -> ran += "a");
                racing.loop.execute(() -> ran += "b");
            });
        }

        @Arbiter
        public void outcome(L_Result r) {
            r.r1 = ran;
        }
    }

    @JCStressTest
    @Outcome(id = "2", expect = ACCEPTABLE, desc = "Both tasks ran.")
    @State
    public static class OneOfTwoThreadsWakesTheLoop {
        private final RacingLoop racing = RacingLoop.create();
        private int runs;

        public OneOfTwoThreadsWakesTheLoop() {
            racing.runAlone();
        }

        @Actor
        public void first() {
            racing.raceOffLoop(() -> racing.loop.execute(() -> runs++));
        }

        @Actor
        public void second() {
            racing.raceOffLoop(() -> racing.loop.execute(() -> runs++));
        }

        @Arbiter
        public void outcome(I_Result r) {
            racing.runAlone();
            r.r1 = runs;
        }
    }

    /** The outcome is whether the loop knew of task a when it submitted b, and the order in which they ran. */
    @JCStressTest
    @Outcome(id = "true, ab", expect = ACCEPTABLE, desc = "a happened before b.")
    @Outcome(id = "false, (ab|ba)", expect = ACCEPTABLE, desc = "They were not ordered.")
    @State
    public static class ALoopsOwnTaskGoesAfterOneThatHappenedBefore {
        private final RacingLoop racing = RacingLoop.create();
        private volatile boolean submitted;
        private boolean knew;
        private String ran = "";

        public ALoopsOwnTaskGoesAfterOneThatHappenedBefore() {
            racing.raise(() -> {
                knew = submitted;
                racing.loop.execute(() -> ran += "b");
            });
        }

        @Actor
        public void loop() {
            racing.raceAsLoop();
        }

        @Actor
        public void other() {
            racing.raceOffLoop(() -> {
                racing.loop.execute(() -> ran += "a");
                submitted = true;
            });
        }

        @Arbiter
        public void outcome(LL_Result r) {
            r.r1 = knew;
            r.r2 = ran;
        }
    }
}
