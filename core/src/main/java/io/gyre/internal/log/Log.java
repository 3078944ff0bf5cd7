package io.gyre.internal.log;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/** Gyre's one logger, {@code io.gyre}. Any thread may log, and a logger that throws harms nobody. */
public final class Log {
    private Log() {}

    /** Logs a message. */
    public static void log(Level level, String message, @Nullable Throwable cause) {
        try {
            logger().log(level, message, cause);
        } catch (Throwable loggerFailure) {
            // There is nowhere left to report this, and the loop must go on.
        }
    }

    /** Logs a warning. */
    public static void warn(String message, @Nullable Throwable cause) {
        log(Level.WARNING, message, cause);
    }

    /**
     * Reads the files that logging needs. A first warning that came when the process had run out of descriptors would
     * fail to, and leave the JDK's time-zone classes broken for the whole program.
     */
    public static void prepare() {
        try {
            var _ = logger().isLoggable(Level.WARNING);
            var _ = ZoneId.systemDefault().getRules();
        } catch (Throwable loggerFailure) {
            // As above.
        }
    }

    private static Logger logger() {
        return System.getLogger("io.gyre");
    }
}
