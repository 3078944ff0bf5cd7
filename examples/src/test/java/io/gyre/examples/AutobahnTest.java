package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.fixtures.Program;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The Autobahn test suite's conformance cases, run by Jython. */
class AutobahnTest {
    @Test
    @Timeout(300)
    void theEchoSocketPassesGroupsOneToSevenAndTenStrictly() throws Exception {
        String script =
                Path.of(getClass().getResource("run-autobahn.py").toURI()).toString();
        try (var http = new ExampleProcess("http --host 127.0.0.1 --port 0");
                var autobahn = new Program(Program.java(
                        List.of("-XX:+UseSerialGC", "-Dpython.cachedir.skip=true"),
                        "org.python.util.jython",
                        script,
                        http.url("ws", "/ws")))) {
            assertThat(autobahn.exitCode(240)).as(autobahn.output()).isZero();
            assertThat(autobahn.output().lines().filter(line -> line.startsWith("verdict ")))
                    .allMatch(line -> line.matches("verdict [\\d.]+: (OK|INFORMATIONAL), close (OK|INFORMATIONAL):.*"))
                    .hasSize(247);
            assertThat(http.output()).doesNotContain("WARNING", "SEVERE");
        }
    }
}
