package io.gyre.internal.log;

import java.lang.System.Logger.Level;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/**
 * Gyre's events for the JDK's flight recorder. Any thread may report one. Their classes are not touched until something
 * records, since loading them would start the recorder's own, on a loop. Reporting never throws, also in a runtime
 * that has no recorder.
 */
public final class FlightEvents {
    private static final boolean PRESENT =
            ModuleLayer.boot().findModule("jdk.jfr").isPresent();

    @Name("io.gyre.LoopBlocked")
    @Label("Loop Blocked")
    @Description("One turn of an event loop has taken longer than blockedLoopWarning")
    @Category("Gyre")
    @StackTrace(false)
    static final class LoopBlocked extends Event {
        @Label("Loop")
        @Nullable
        Thread loop;

        @Label("Blocked For At Least")
        @Timespan
        long blocked;

        @Label("Blocked In")
        String culprit = "";

        @Label("The Loop's Stack")
        String stack = "";
    }

    @Name("io.gyre.SelectorRebuilt")
    @Label("Selector Rebuilt")
    @Category("Gyre")
    @StackTrace(false)
    static final class SelectorRebuilt extends Event {
        @Label("Reason")
        String reason = "";
    }

    @Name("io.gyre.AbnormalClose")
    @Label("Abnormal Close")
    @Description("A connection has ended other than by choice and with everything sent")
    @Category("Gyre")
    @StackTrace(false)
    static final class AbnormalClose extends Event {
        @Label("Connection")
        String connection = "";

        @Label("Kind")
        String kind = "";

        @Label("Message")
        String message = "";

        @Label("Output Was Lost")
        boolean unsent;
    }

    private FlightEvents() {}

    /** A loop is stuck in a turn. */
    public static void loopBlocked(Thread loop, long nanos, String culprit) {
        report(() -> {
            var event = new LoopBlocked();
            event.loop = loop;
            event.blocked = nanos;
            event.culprit = culprit;
            event.stack = Stream.of(loop.getStackTrace()).map(String::valueOf).collect(Collectors.joining("\n"));
            event.commit();
        });
    }

    /** The calling loop has replaced its selector. */
    public static void selectorRebuilt(String reason) {
        report(() -> {
            var event = new SelectorRebuilt();
            event.reason = reason;
            event.commit();
        });
    }

    /** A connection of the calling loop has ended badly. */
    public static void abnormalClose(Object connection, String kind, String message, boolean unsent) {
        report(() -> {
            var event = new AbnormalClose();
            event.connection = event.isEnabled() ? connection.toString() : "";
            event.kind = kind;
            event.message = message;
            event.unsent = unsent;
            event.commit();
        });
    }

    private static void report(Runnable commit) {
        try {
            if (PRESENT && FlightRecorder.isInitialized()) {
                commit.run();
            }
        } catch (Throwable recorderFailure) {
            Log.log(Level.DEBUG, "Could not record an event", recorderFailure);
        }
    }
}
