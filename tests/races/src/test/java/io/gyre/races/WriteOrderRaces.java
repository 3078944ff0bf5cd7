package io.gyre.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.gyre.buffer.Bytes;
import java.util.concurrent.Future;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** What happens before goes first, and no write is lost in silence. */
public final class WriteOrderRaces {
    private WriteOrderRaces() {}

    /** The outcome begins with whether the loop knew of write a when it wrote b. */
    @JCStressTest
    @Outcome(id = "true, <ab> open", expect = ACCEPTABLE, desc = "a happened before b.")
    @Outcome(id = "false, <(ab|ba)> open", expect = ACCEPTABLE, desc = "They were not ordered.")
    @State
    public static class AWriteOnTheLoopGoesAfterOneThatHappenedBefore {
        private final RacingConnection connection = new RacingConnection();
        private volatile boolean written;
        private boolean knew;

        public AWriteOnTheLoopGoesAfterOneThatHappenedBefore() {
            connection.racing.raise(() -> {
                knew = written;
                connection.write("b");
            });
        }

        @Actor
        public void loop() {
            connection.racing.raceAsLoop();
        }

        @Actor
        public void other() {
            connection.racing.raceOffLoop(() -> {
                connection.write("a");
                written = true;
            });
        }

        @Arbiter
        public void outcome(LL_Result r) {
            r.r1 = knew;
            r.r2 = connection.fate();
        }
    }

    /** The outcome begins with whether the loop knew of the write when it closed, and what the write returned. */
    @JCStressTest
    @Outcome(id = "true, true, <a> closed", expect = ACCEPTABLE, desc = "The write happened before the close.")
    @Outcome(id = "false, true, <a> closed", expect = ACCEPTABLE, desc = "The write came first, and was sent.")
    @Outcome(id = "false, false, <> closed", expect = ACCEPTABLE, desc = "The write was refused.")
    @Outcome(
            id = "false, true, <> closed with unsent",
            expect = ACCEPTABLE,
            desc = "The write was too late, and the close says so.")
    @State
    public static class AWriteIsSentOrReportedWhenTheLoopCloses {
        private final RacingConnection connection = new RacingConnection();
        private volatile boolean written;
        private boolean knew;
        private boolean accepted;

        public AWriteIsSentOrReportedWhenTheLoopCloses() {
            connection.racing.raise(() -> {
                knew = written;
                connection.channel().close();
            });
        }

        @Actor
        public void loop() {
            connection.racing.raceAsLoop();
        }

        @Actor
        public void other() {
            connection.racing.raceOffLoop(() -> {
                accepted = connection.write("a");
                written = true;
            });
        }

        @Arbiter
        public void outcome(LLL_Result r) {
            r.r1 = knew;
            r.r2 = accepted;
            r.r3 = connection.fate();
        }
    }

    /** The outcome begins with what the write returned. */
    @JCStressTest
    @Outcome(id = "true, <a> closed", expect = ACCEPTABLE, desc = "The write came first, and was sent.")
    @Outcome(id = "false, <> closed", expect = ACCEPTABLE, desc = "The write was refused.")
    @Outcome(
            id = "true, <> closed with unsent",
            expect = ACCEPTABLE,
            desc = "The write was too late, and the close says so.")
    @State
    public static class AWriteIsSentOrReportedWhenAnotherThreadCloses {
        private final RacingConnection connection = new RacingConnection();
        private boolean accepted;

        @Actor
        public void writer() {
            connection.racing.raceOffLoop(() -> accepted = connection.write("a"));
        }

        @Actor
        public void closer() {
            connection.racing.raceOffLoop(connection.channel()::close);
        }

        @Arbiter
        public void outcome(LL_Result r) {
            connection.racing.runAlone();
            r.r1 = accepted;
            r.r2 = connection.fate();
        }
    }

    @JCStressTest
    @Outcome(id = "<abc> closed", expect = ACCEPTABLE, desc = "All were sent before the close.")
    @State
    public static class WritesAndACloseKeepTheirOrderWhileTheLoopTakesThem {
        private final RacingConnection connection = new RacingConnection();

        @Actor
        public void loop() {
            connection.racing.raceAsLoop();
        }

        @Actor
        public void other() {
            connection.racing.raceOffLoop(() -> {
                connection.write("a");
                connection.write("b");
                connection.write("c");
                connection.channel().close();
            });
        }

        @Arbiter
        public void outcome(L_Result r) {
            r.r1 = connection.fate();
        }
    }

    /** These are the first calls from other threads, so they also race to make the outbox. */
    @JCStressTest
    @Outcome(
            id = "<(abxy|axby|axyb|xaby|xayb|xyab)> open",
            expect = ACCEPTABLE,
            desc = "a is before b, and x before y.")
    @State
    public static class TwoThreadsEachKeepTheirOrder {
        private final RacingConnection connection = new RacingConnection();

        @Actor
        public void first() {
            connection.racing.raceOffLoop(() -> {
                connection.write("a");
                connection.write("b");
            });
        }

        @Actor
        public void second() {
            connection.racing.raceOffLoop(() -> {
                connection.write("x");
                connection.write("y");
            });
        }

        @Arbiter
        public void outcome(L_Result r) {
            connection.racing.runAlone();
            r.r1 = connection.fate();
        }
    }

    /** The outcome begins with the futures of {@code drained} and then {@code send}. */
    @JCStressTest
    @Outcome(
            id = "(SUCCESS|FAILED), FAILED, <> closed( with unsent)?",
            expect = ACCEPTABLE,
            desc = "Nothing was sent, and the sender knows.")
    @State
    public static class FuturesCompleteWhenTheLoopAborts {
        private final RacingConnection connection = new RacingConnection();
        private Future<?> drained;
        private Future<?> sent;

        public FuturesCompleteWhenTheLoopAborts() {
            connection.racing.raise(connection.channel()::abort);
        }

        @Actor
        public void loop() {
            connection.racing.raceAsLoop();
        }

        @Actor
        public void other() {
            connection.racing.raceOffLoop(() -> {
                drained = connection.channel().drained();
                sent = connection.channel().send(Bytes.of("a"));
            });
        }

        @Arbiter
        public void outcome(LLL_Result r) {
            r.r1 = drained.state();
            r.r2 = sent.state();
            r.r3 = connection.fate();
        }
    }
}
