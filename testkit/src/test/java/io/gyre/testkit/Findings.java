package io.gyre.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * What one seed has shown to be wrong. Gyre catches what a callback throws, so faults are collected and thrown later.
 */
final class Findings extends Handler implements AutoCloseable {
    static final String PLANTED = "planted by the scenario";

    private static final Logger LOGGER = Logger.getLogger("io.gyre");

    /** All that happened, in order. */
    final List<String> trace = new ArrayList<>();

    private final List<CompletableFuture<?>> futures = new ArrayList<>();
    private AssertionError first;

    Findings() {
        LOGGER.setUseParentHandlers(false);
        LOGGER.addHandler(this);
    }

    void note(Object who, String what) {
        trace.add(who + " " + what);
    }

    void check(boolean condition, Object who, String fault) {
        if (!condition && first == null) {
            var last = trace.subList(Math.max(0, trace.size() - Integer.getInteger("trace", 20)), trace.size());
            first = new AssertionError(who + ": " + fault + ", after\n  " + String.join("\n  ", last));
        }
    }

    <T> CompletableFuture<T> expect(CompletableFuture<T> future) {
        futures.add(future);
        return future;
    }

    void checkFutures() {
        check(futures.stream().allMatch(Future::isDone), "a future", "never completed");
    }

    void throwFirst() {
        if (first != null) {
            throw first;
        }
    }

    @Override
    public void publish(LogRecord record) {
        Throwable thrown = record.getThrown();
        if (first == null
                && record.getLevel() != Level.INFO
                && (thrown == null || !PLANTED.equals(thrown.getMessage()))) {
            check(false, "the log", record.getMessage());
            first.initCause(thrown);
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        LOGGER.removeHandler(this);
        LOGGER.setUseParentHandlers(true);
    }
}
