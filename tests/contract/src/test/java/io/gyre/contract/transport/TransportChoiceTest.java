package io.gyre.contract.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.contract.support.ChildJvm;
import io.gyre.fixtures.Program;
import io.gyre.loop.TransportKind;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class TransportChoiceTest {
    @ParameterizedTest
    @ValueSource(strings = {"io_uring_setup", "io_uring_register", "io_uring_enter"})
    void autoFallsBackToEpollAndSaysWhyWhenTheKernelRefuses(String call) throws Exception {
        if (!call.equals("io_uring_setup")) {
            ChildJvm.requireTransport(TransportKind.IO_URING);
        }
        try (var child = refusing(call, TransportKind.AUTO)) {
            assertThat(child.serveAndFinish("epoll"))
                    .contains("no io_uring", call)
                    .containsAnyOf("EPERM", "not permitted");
        }
    }

    @Test
    void ioUringAskedForByNameFailsWithTheKernelsReason() throws Exception {
        try (var child = refusing("io_uring_setup", TransportKind.IO_URING)) {
            assertThat(child.finish()).isOne();
            assertThat(child.log().getFirst()).contains("cannot start", "io_uring_setup");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"IO_URING", "EPOLL"})
    void aNativeTransportAskedForWithoutNativeAccessNamesTheFlag(TransportKind kind) throws Exception {
        ChildJvm.requireTransport(TransportKind.EPOLL);
        try (var child = new ChildJvm(List.of(), false, kind)) {
            assertThat(child.finish()).isOne();
            assertThat(child.log().getFirst()).contains("cannot start", "no " + kind, ChildJvm.NATIVE_ACCESS);
        }
    }

    private static ChildJvm refusing(String call, TransportKind kind) throws IOException {
        ChildJvm.requireTransport(TransportKind.EPOLL);
        var strace = List.of(
                Program.find("strace"),
                "-f",
                "-qq",
                "--seccomp-bpf",
                "-o",
                "/dev/null",
                "-e",
                "trace=" + call,
                "-e",
                "inject=" + call + ":error=EPERM");
        return new ChildJvm(strace, false, kind, ChildJvm.NATIVE_ACCESS);
    }
}
