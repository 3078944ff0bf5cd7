package io.gyre.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** {@code ./run simulate} runs any number of seeds through {@link #main}. */
class PromisesTest {
    private static final int PROGRESS_SEEDS = 5000;

    @Test
    void randomScenariosKeepEveryPromise() {
        Simulation.run(300, RandomScenario::run);
    }

    /** In this seed a paused, offloaded handler loses messages to a reset, and resumes before the rest is dropped. */
    @Test
    void aHandlerThatHasMissedAMessageGetsNoLaterOne() {
        Simulation.replay(40_866, RandomScenario::run);
    }

    @Test
    void aSeedRepeatsExactly() {
        Set<List<String>> distinct = new HashSet<>();
        for (int seed = 1; seed <= 20; seed++) {
            List<List<String>> traces = new ArrayList<>();
            for (int run = 0; run < 2; run++) {
                Simulation.replay(seed, simulation -> traces.add(RandomScenario.run(simulation)));
            }
            assertThat(traces.getLast()).as("seed %d", seed).isEqualTo(traces.getFirst());
            distinct.add(traces.getFirst());
        }
        assertThat(distinct).hasSize(20);
    }

    /** Takes the number of seeds, and the first. */
    public static void main(String[] args) {
        long count = Long.parseLong(args[0]);
        long first = args.length > 1 ? Long.parseLong(args[1]) : 1;
        int failed = 0;
        long done = 0;
        while (done < count && failed < 5) {
            try {
                Simulation.replay(first + done, RandomScenario::run);
            } catch (AssertionError e) {
                failed++;
                System.out.println(e.getMessage());
                if (count == 1) {
                    throw e;
                }
            }
            if (++done % PROGRESS_SEEDS == 0) {
                System.out.printf("%,d seeds%n", done);
            }
        }
        System.out.printf("%,d of %,d seeds failed%n", failed, done);
        System.exit(failed == 0 ? 0 : 1);
    }
}
