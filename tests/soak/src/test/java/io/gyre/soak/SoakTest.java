package io.gyre.soak;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class SoakTest {
    private final StringWriter output = new StringWriter();

    @Test
    void aShortSoakEndsConnectionsInEveryWayAndLeavesNoProcess() {
        int status =
                Soak.run(new PrintWriter(output), "--minutes=0.02", "--connections=40", "--rate=200", "--churn=50");

        assertThat(output.toString())
                .containsPattern("[1-9]\\d* closes, [1-9]\\d* half-closes, [1-9]\\d* resets")
                .endsWith("PASSED" + System.lineSeparator());
        assertThat(status).isZero();
        assertThat(ProcessHandle.current().children()).isEmpty();
    }

    @Test
    void tooFewDescriptorsAreReportedBeforeAnythingStarts() {
        int status = Soak.run(new PrintWriter(output), "--minutes=1", "--connections=" + Integer.MAX_VALUE);

        assertThat(output.toString()).contains("ulimit -n").doesNotContain("Soaking");
        assertThat(status).isEqualTo(2);
    }
}
