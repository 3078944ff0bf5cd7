package io.gyre.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;

/** What a figure counts. */
enum Unit {
    /** For each second: of the contender's CPU time if it has sockets, and otherwise of the clock. */
    RATE,
    NANOS,
    BYTES;

    /** How many times better the first figure is than the second. */
    double lead(double own, double other) {
        return this == RATE ? own / other : other / own;
    }

    String format(double figure) {
        List<String> suffixes = switch (this) {
            case RATE -> List.of("/s", "k/s", "M/s");
            case NANOS -> List.of(" ns", " µs", " ms");
            case BYTES -> List.of(" B", " kB", " MB");
        };
        int step = Math.clamp((long) Math.log10(Math.abs(figure)) / 3, 0, suffixes.size() - 1);
        return new BigDecimal(figure / Math.pow(1000, step), new MathContext(3)).toPlainString() + suffixes.get(step);
    }
}
