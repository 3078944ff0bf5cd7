package io.gyre.internal.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.internal.pipeline.Lifecycle.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LifecycleTest {
    /** A row for each state, with the triggers in their order. A dot is no change, and a dash is illegal. */
    @ParameterizedTest
    @CsvSource(delimiter = ':', textBlock = """
            OPEN:        SHUTTING CLOSING   LOST DONE -           -    -         -
            SHUTTING:    .        CLOSING   LOST DONE HALF_CLOSED -    -         -
            HALF_CLOSED: .        LINGERING LOST DONE -           DONE -         -
            CLOSING:     .        .         DONE DONE LINGERING   -    -         -
            LINGERING:   .        .         DONE DONE -           DONE -         -
            LOST:        .        DONE      .    DONE -           DONE -         -
            DONE:        .        .         .    .    -           -    DETACHING -
            DETACHING:   .        .         .    .    -           -    -         CLOSED
            CLOSED:      .        .         .    .    -           -    -         -
            """)
    void eachTriggerLeadsWhereTheTableSays(Lifecycle state, String row) {
        assertThat(Trigger.values())
                .extracting(trigger -> outcome(state, trigger))
                .containsExactly(row.split(" +", -1));
    }

    @Test
    void whatHasStoppedNeverStartsAgain() {
        for (Lifecycle state : Lifecycle.values()) {
            for (Trigger trigger : Trigger.values()) {
                if (!outcome(state, trigger).equals("-")) {
                    Lifecycle next = state.after(trigger);
                    assertThat(next).isGreaterThanOrEqualTo(state);
                    assertThat(!next.sends() || state.sends())
                            .as("%s after %s", state, trigger)
                            .isTrue();
                    assertThat(!next.delivers() || state.delivers())
                            .as("%s after %s", state, trigger)
                            .isTrue();
                }
            }
        }
    }

    private static String outcome(Lifecycle state, Trigger trigger) {
        try {
            Lifecycle next = state.after(trigger);
            return next == state ? "." : next.name();
        } catch (IllegalStateException illegal) {
            return "-";
        }
    }
}
