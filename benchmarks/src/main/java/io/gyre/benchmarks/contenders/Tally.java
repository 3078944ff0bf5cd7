package io.gyre.benchmarks.contenders;

import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts a client's answers, and ends the process if one is wrong. Any thread may call it. */
final class Tally {
    private final LongAdder answers = new LongAdder();

    long count() {
        return answers.sum();
    }

    void add(int count) {
        answers.add(count);
    }

    static void check(boolean right) {
        if (!right) {
            fail("an answer is wrong");
        }
    }

    static void fail(@Nullable Object why) {
        System.err.println("A client failed: " + why);
        Runtime.getRuntime().halt(1);
    }
}
