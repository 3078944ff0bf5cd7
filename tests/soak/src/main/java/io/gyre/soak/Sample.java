package io.gyre.soak;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Scanner;

/** One process's figures at one moment. */
record Sample(Map<Figure, Long> figures) {
    static Sample parse(String line) {
        var figures = new EnumMap<Figure, Long>(Figure.class);
        var values = new Scanner(line);
        for (Figure figure : Figure.values()) {
            figures.put(figure, Long.parseLong(values.next()));
        }
        return new Sample(figures);
    }

    static String mebibytes(long bytes) {
        return String.format(Locale.ROOT, "%.1f", bytes / (1024.0 * 1024));
    }

    long get(Figure figure) {
        return figures.getOrDefault(figure, 0L);
    }

    long pooledBytes() {
        return get(Figure.POOL_USED_BYTES) + get(Figure.POOL_FREE_BYTES);
    }

    /** The live heap without free arrays and backlogs. Both are bounded, and their size is a matter of speed. */
    long lastingHeapBytes() {
        return get(Figure.HEAP_BYTES) - get(Figure.POOL_FREE_BYTES) - get(Figure.BUDGET_BYTES);
    }

    String toLine() {
        return Arrays.stream(Figure.values())
                .map(figure -> Long.toString(get(figure)))
                .collect(joining(" "));
    }

    String resources() {
        return "heap %s native %s rss %s pooled %s MiB, %d fds"
                .formatted(
                        mebibytes(get(Figure.HEAP_BYTES)),
                        mebibytes(get(Figure.NATIVE_BYTES)),
                        mebibytes(get(Figure.RESIDENT_BYTES)),
                        mebibytes(pooledBytes()),
                        get(Figure.DESCRIPTORS));
    }
}
