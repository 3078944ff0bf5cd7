package io.gyre.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.gyre.buffer.Bytes;
import io.gyre.internal.loop.Reactor;
import io.gyre.loop.RacingLoop;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** What meets the end of a loop is refused or seen through, and leaves the closed transport alone. */
public final class ShutdownRaces {
    private ShutdownRaces() {}

    private static boolean isAccepted(Runnable submission) {
        try {
            submission.run();
            return true;
        } catch (RejectedExecutionException e) {
            return false;
        }
    }

    /** The outcome is how often one task was accepted, of two tries, and how often it ran. */
    @JCStressTest
    @Outcome(id = "0, 0", expect = ACCEPTABLE, desc = "The end came first.")
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The end came between them.")
    @Outcome(id = "2, 2", expect = ACCEPTABLE, desc = "The end came last.")
    @State
    public static class ATaskIsRejectedOrRunsOnce {
        private final RacingLoop racing = RacingLoop.create();
        private int runs;

        @Actor
        public void loop() {
            racing.raceToEnd();
        }

        @Actor
        public void other(II_Result r) {
            Runnable task = () -> runs++;
            racing.raceOffLoop(() -> {
                for (int i = 0; i < 2; i++) {
                    r.r1 += isAccepted(() -> racing.loop.execute(task)) ? 1 : 0;
                }
            });
        }

        @Arbiter
        public void outcome(II_Result r) {
            r.r2 = runs;
        }
    }

    /** The outcome is whether the timer was accepted, and whether its task, a future, was cancelled. */
    @JCStressTest
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "The end came first.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "The timer came first.")
    @State
    public static class ATimerIsRejectedOrCancelled {
        private final RacingLoop racing = RacingLoop.create();
        private final FutureTask<Void> task = new FutureTask<>(() -> null);

        @Actor
        public void loop() {
            racing.raceToEnd();
        }

        @Actor
        public void other(ZZ_Result r) {
            racing.raceOffLoop(() -> r.r1 = isAccepted(() -> racing.loop.schedule(task, Duration.ofHours(1))));
        }

        @Arbiter
        public void outcome(ZZ_Result r) {
            r.r2 = task.isCancelled();
        }
    }

    @JCStressTest
    @Outcome(
            id = "FAILED, <> closed( with unsent)?",
            expect = ACCEPTABLE,
            desc = "Nothing was sent, and the sender knows.")
    @State
    public static class ASendFailsWhenTheLoopEnds {
        private final RacingConnection connection = new RacingConnection();
        private Future<?> sent;

        @Actor
        public void loop() {
            connection.racing.raceToEnd();
        }

        @Actor
        public void other() {
            connection.racing.raceOffLoop(() -> sent = connection.channel().send(Bytes.of("a")));
        }

        @Arbiter
        public void outcome(LL_Result r) {
            r.r1 = sent.state();
            r.r2 = connection.fate();
        }
    }

    /** The loop ends straight from its sleep, as it does when a poll fails. */
    @JCStressTest
    @Outcome(id = "false", expect = ACCEPTABLE, desc = "Any wake-up was over before the close.")
    @State
    public static class NoWakeUpTouchesAClosedTransport {
        private final RacingLoop racing = RacingLoop.create();

        public NoWakeUpTouchesAClosedTransport() {
            racing.runAlone();
        }

        @Actor
        public void loop() {
            racing.raceToEnd();
        }

        @Actor
        public void other() {
            racing.raceOffLoop(() -> Reactor.of(racing.loop).submit(() -> {}));
        }

        @Arbiter
        public void outcome(Z_Result r) {
            r.r1 = racing.wasWokenAfterClose();
        }
    }
}
