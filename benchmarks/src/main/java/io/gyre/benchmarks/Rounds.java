package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** One row's figures. The contenders take turns, so that a noisy moment costs each of them one round at most. */
final class Rounds {
    /** Measures one contender once. */
    @FunctionalInterface
    interface Measure {
        double of(int contenderIndex) throws Exception;
    }

    /**
     * One contender's result.
     *
     * @param spread half the range of the rounds, as a share of the median
     */
    record Figure(Contender contender, double median, double spread) {}

    /** How long the load runs in a round. */
    final Duration length;

    private final int count;
    private final Unit unit;
    private final Map<Contender, List<Double>> figures = new LinkedHashMap<>();

    Rounds(int count, Duration length, Unit unit) {
        this.count = count;
        this.length = length;
        this.unit = unit;
    }

    void take(List<Contender> contenders, Measure measure) throws Exception {
        take(count, 1, contenders, measure);
    }

    /** As {@link #take}, where a round's figure is the lower quartile of so many short turns, for noise that only adds. */
    void takeInTurns(int turns, List<Contender> contenders, Measure measure) throws Exception {
        take(count, turns, contenders, measure);
    }

    /** As {@link #take}, for a measure that starts a JVM each time. */
    void takeFew(List<Contender> contenders, Measure measure) throws Exception {
        take(Math.min(count, 3), 1, contenders, measure);
    }

    List<Figure> figures() {
        return figures.entrySet().stream()
                .map(each -> {
                    List<Double> sorted = each.getValue().stream().sorted().toList();
                    double median = (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2;
                    return new Figure(each.getKey(), median, (sorted.getLast() - sorted.getFirst()) / 2 / median);
                })
                .toList();
    }

    private void take(int rounds, int turns, List<Contender> contenders, Measure measure) throws Exception {
        for (int round = 1; round <= rounds; round++) {
            System.err.print("  round " + round);
            Map<Integer, List<Double>> taken = new HashMap<>();
            for (int turn = 0; turn < turns * contenders.size(); turn++) {
                int i = turn % contenders.size();
                taken.computeIfAbsent(i, _ -> new ArrayList<>()).add(measure.of(i));
            }
            for (int i = 0; i < contenders.size(); i++) {
                double figure = Objects.requireNonNull(taken.get(i)).stream()
                        .sorted()
                        .toList()
                        .get(turns / 4);
                figures.computeIfAbsent(contenders.get(i), _ -> new ArrayList<>())
                        .add(figure);
                System.err.print("  " + contenders.get(i).name().toLowerCase(Locale.ROOT) + " " + unit.format(figure));
            }
            System.err.println();
        }
    }
}
