package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Calling;
import io.gyre.benchmarks.contenders.Contender;
import java.time.Duration;
import java.util.List;

/**
 * A client's answers for each second of its CPU time. All have the same server, and are stopped between their turns.
 */
record ClientRate(Calling calling) implements Trial {
    @Override
    public Unit unit() {
        return Unit.RATE;
    }

    @Override
    public void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception {
        try (var field = new Field(contenders, 1)) {
            for (Child child : field.children) {
                child.ask(calling.order(workshop.port(calling.service())));
                child.stop();
            }
            field.warmUp(child -> measure(child, ServerRate.WARM_UP_TURN));
            field.exerciseUntilQuiet(child -> measure(child, ServerRate.WARM_UP_TURN));
            rounds.take(contenders, i -> measure(field.children.get(i), rounds.length));
        }
    }

    private static double measure(Child child, Duration time) throws Exception {
        return child.alone(() -> ServerRate.perCpuSecond(child, () -> Long.valueOf(child.ask("count")), time));
    }
}
