package io.gyre.soak;

import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;

/** A process's counts and errors. Any thread may call it. */
final class Tally {
    /** One fault can fail every connection, and the first few say the most. */
    private static final int MAX_SHOWN_ERRORS = 20;

    private final Map<Figure, Long> counts = new EnumMap<>(Figure.class);
    private final Consumer<String> errors;

    Tally(Consumer<String> errors) {
        this.errors = errors;
    }

    synchronized void add(Figure figure, long amount) {
        counts.merge(figure, amount, Long::sum);
    }

    synchronized void error(String message) {
        if (counts.merge(Figure.ERRORS, 1L, Long::sum) <= MAX_SHOWN_ERRORS) {
            errors.accept(message);
        }
    }

    synchronized Map<Figure, Long> snapshot() {
        return new EnumMap<>(counts);
    }
}
