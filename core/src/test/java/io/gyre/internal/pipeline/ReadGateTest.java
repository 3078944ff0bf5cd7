package io.gyre.internal.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReadGateTest {
    private final ReadGate gate = new ReadGate();

    @BeforeEach
    void arrive() {
        gate.set(ReadGate.Reason.MOVING, false);
        gate.reopen(0, 0);
    }

    @Test
    void itOpensOnlyWhenEveryPauseIsOverAndItIsReopened() {
        gate.pause(true);
        gate.pause(true);
        gate.set(ReadGate.Reason.OUTPUT_FULL, true);
        gate.pause(false);
        gate.set(ReadGate.Reason.OUTPUT_FULL, false);
        assertThat(gate.reopen(0, 0)).isFalse();
        gate.pause(false);
        assertThat(gate.isOpen()).isFalse();
        assertThat(gate.reopen(0, 0)).isTrue();
    }

    @Test
    void controlTrafficPassesAPauseButNotAShortageOfMemory() {
        gate.pause(true);
        gate.reopen(2, 0);
        assertThat(List.of(gate.passes(1), gate.passes(2))).containsExactly(true, false);
        gate.set(ReadGate.Reason.MEMORY, true);
        assertThat(gate.reopen(2, 0)).isFalse();
    }

    @Test
    void aPauseDoesNotCountAsSilence() {
        gate.pause(true);
        gate.reopen(0, 10);
        gate.pause(false);
        gate.reopen(0, 500);
        assertThat(gate.silentNanos(505)).isEqualTo(15);
    }
}
