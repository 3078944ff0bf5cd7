package io.gyre.contract.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.ChildJvm;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Packets;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.TransportKind;
import java.net.Socket;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** JVMs that are set up in other ways than the tests' own. */
class RuntimeTest {
    @ParameterizedTest
    @EnumSource(names = {"IO_URING", "EPOLL", "NIO"})
    void aJvmThatPrefersIpv4ListensOnNothingElse(TransportKind kind) throws Exception {
        ChildJvm.requireTransport(kind);
        try (var child =
                new ChildJvm(List.of(), false, kind, ChildJvm.NATIVE_ACCESS, "-Djava.net.preferIPv4Stack=true")) {
            Socket client = child.connect();
            Wire.write(client, "wildcards\n");
            assertThat(Wire.readLine(client)).isEqualTo("/0.0.0.0 /0.0.0.0");
        }
    }

    @ParameterizedTest(name = "module path {0}")
    @ValueSource(booleans = {false, true})
    void aRuntimeWithOnlyTheBaseModuleSurvivesResets(boolean modulePath) throws Exception {
        String modules = modulePath ? "io.gyre.core" : "java.base";
        try (var child = new ChildJvm(List.of(), modulePath, TransportKind.NIO, "--limit-modules", modules)) {
            for (int i = 0; i < 3; i++) {
                Socket client = child.connect();
                Loops.assertEchoes(client);
                Wire.reset(client);
            }
            assertThat(child.finish()).isZero();
            assertThat(child.log()).isEmpty();
        }
    }

    @OnEveryTransport
    void anExceptionThatCannotDescribeItselfStillEndsOnlyItsConnection(Rig rig) throws Exception {
        var thrown = new IllegalStateException() {
            @Override
            public String getMessage() {
                throw new UnsupportedOperationException();
            }
        };
        var accepted = Accepted.lines(rig, new Probe<>((_, _) -> {
            throw thrown;
        }));
        Packets.exchange(accepted.peer(), Packets.text("\n"));
        assertThat(Rig.await(accepted.channel().connection().closed()).cause() == thrown)
                .isTrue();
        Loops.assertEchoes(rig.connect(rig.serve(Loops.ECHO)));
    }
}
