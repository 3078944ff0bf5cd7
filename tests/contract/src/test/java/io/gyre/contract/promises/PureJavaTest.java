package io.gyre.contract.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.contract.support.ChildJvm;
import io.gyre.loop.TransportKind;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PureJavaTest {
    private static final String NO_UNSAFE = "--sun-misc-unsafe-memory-access=deny";

    @ParameterizedTest(name = "module path {0}, {1}")
    @CsvSource({"false, -Dno.flags", "true, -Dno.flags", "false, " + NO_UNSAFE, "true, " + NO_UNSAFE})
    void withoutNativeAccessItServesOnNioAndPrintsNoWarning(boolean modulePath, String option) throws Exception {
        try (var child = new ChildJvm(List.of(), modulePath, TransportKind.AUTO, option)) {
            assertThat(child.serveAndFinish("nio"))
                    .contains("--enable-native-access=" + (modulePath ? "io.gyre.linux" : "ALL-UNNAMED"));
        }
    }

    @ParameterizedTest(name = "module path {0}")
    @CsvSource({"false, ALL-UNNAMED", "true, io.gyre.linux"})
    void withNativeAccessItServesOnANativeTransportAndPrintsNoWarning(boolean modulePath, String module)
            throws Exception {
        ChildJvm.requireTransport(TransportKind.IO_URING);
        try (var child = new ChildJvm(
                List.of(), modulePath, TransportKind.AUTO, NO_UNSAFE, "--enable-native-access=" + module)) {
            assertThat(child.transport()).isIn("io_uring", "epoll");
            child.serveAndFinish(child.transport());
        }
    }
}
