package io.gyre.races;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * An offloaded handler gets every message once, in order, and one at a time. Most of these have no reply and no EOF,
 * since either would bring the loop back and so hide a lost hand-over or resume.
 */
public final class MailboxRaces {
    private MailboxRaces() {}

    @JCStressTest
    @Outcome(id = "open a b c d", expect = ACCEPTABLE, desc = "Each was handled once, in order.")
    @State
    public static class MessagesAreHandedToATaskThatIsEnding {
        private final OffloadedHandler handler = new OffloadedHandler(128);

        public MessagesAreHandedToATaskThatIsEnding() {
            handler.connection.io.peerSends("a", "b", "c", "d");
        }

        @Actor
        public void loop() {
            handler.connection.racing.raceAsLoop();
        }

        @Actor
        public void worker() {
            handler.connection.racing.raceOffLoop(handler::work);
        }

        @Arbiter
        public void outcome(L_Result r) {
            r.r1 = handler.heard();
        }
    }

    @JCStressTest
    @Outcome(id = "open a b c d", expect = ACCEPTABLE, desc = "Each was handled once, in order.")
    @State
    public static class ReadingResumesAfterEachMessage {
        private final OffloadedHandler handler = new OffloadedHandler(1);

        public ReadingResumesAfterEachMessage() {
            handler.connection.io.peerSends("abcd");
        }

        @Actor
        public void loop() {
            handler.connection.racing.raceAsLoop();
        }

        @Actor
        public void worker() {
            handler.connection.racing.raceOffLoop(handler::work);
        }

        @Arbiter
        public void outcome(L_Result r) {
            r.r1 = handler.heard();
        }
    }

    @JCStressTest
    @Outcome(id = "open a b c d", expect = ACCEPTABLE, desc = "Each was handled once, in order.")
    @State
    public static class ReadingResumesWhenAFullMailboxIsHalfEmpty {
        private final OffloadedHandler handler = new OffloadedHandler(2);

        public ReadingResumesWhenAFullMailboxIsHalfEmpty() {
            handler.connection.io.peerSends("a", "bc", "d");
        }

        @Actor
        public void loop() {
            handler.connection.racing.raceAsLoop();
        }

        @Actor
        public void worker() {
            handler.connection.racing.raceOffLoop(handler::work);
        }

        @Arbiter
        public void outcome(L_Result r) {
            r.r1 = handler.heard();
        }
    }

    @JCStressTest
    @Outcome(id = "open a b c d", expect = ACCEPTABLE, desc = "Each was handled once, in order.")
    @State
    public static class AResumeFromAnotherThreadIsNotLost {
        private final OffloadedHandler handler = new OffloadedHandler(2);

        public AResumeFromAnotherThreadIsNotLost() {
            // A task that was still to deliver onOpen would find the messages by itself.
            handler.open();
            handler.connection.channel().pauseReading();
            handler.connection.io.peerSends("abcd");
        }

        @Actor
        public void loop() {
            handler.connection.racing.raceAsLoop();
        }

        @Actor
        public void worker() {
            handler.connection.racing.raceOffLoop(() -> {
                handler.connection.channel().resumeReading();
                handler.work();
            });
        }

        @Arbiter
        public void outcome(L_Result r) {
            r.r1 = handler.heard();
        }
    }

    @JCStressTest
    @Outcome(
            id = "open a b c eof close, <abc> closed",
            expect = ACCEPTABLE,
            desc = "All was answered before the close.")
    @State
    public static class RepliesAreSentAndTheCloseComesLast {
        private final OffloadedHandler handler = new OffloadedHandler(2);

        public RepliesAreSentAndTheCloseComesLast() {
            handler.echoes = true;
            handler.connection.io.peerSends("a", "bc");
            handler.connection.io.peerSendsEof();
        }

        @Actor
        public void loop() {
            handler.connection.racing.raceAsLoop();
        }

        @Actor
        public void worker() {
            handler.connection.racing.raceOffLoop(handler::work);
        }

        @Arbiter
        public void outcome(LL_Result r) {
            r.r1 = handler.heard();
            r.r2 = handler.connection.fate();
        }
    }
}
