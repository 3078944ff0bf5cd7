package io.gyre.contract.process;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.contract.support.ChildJvm;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.TransportKind;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutOfDescriptorsTest {
    private static final List<String> LIMITED = List.of("sh", "-c", "ulimit -n 128 && exec \"$@\"", "sh");

    /** A cold server has read, written, closed and logged nothing before it runs out. */
    @ParameterizedTest(name = "{0}, warm {1}")
    @CsvSource({"NIO, false", "NIO, true", "EPOLL, false", "EPOLL, true", "IO_URING, false", "IO_URING, true"})
    void aServerOutOfDescriptorsServesOnWithoutSpinningAndThenAcceptsAgain(TransportKind kind, boolean warm)
            throws Exception {
        ChildJvm.requireTransport(kind);
        try (var child = new ChildJvm(LIMITED, false, kind, ChildJvm.NATIVE_ACCESS)) {
            if (warm) {
                try (var client = child.connect()) {
                    Loops.assertEchoes(client);
                }
            }
            List<Socket> clients = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                clients.add(child.connect());
            }
            Rig.await("it has warned", () -> !child.log().isEmpty());

            long before = turns(clients.getFirst());
            long began = System.nanoTime();
            Thread.sleep(200);
            long turns = turns(clients.getFirst()) - before;
            assertThat(turns)
                    .as("turns while out of descriptors")
                    .isLessThan(20 + (System.nanoTime() - began) / 10_000_000);

            for (Socket client : clients) {
                Loops.assertEchoes(client);
                client.close();
            }
            assertThat(child.finish()).isZero();
            assertThat(child.log()).hasSizeLessThan(4).allMatch(line -> line.startsWith("WARNING Accepting is paused"));
        }
    }

    private static long turns(Socket client) throws IOException {
        Wire.write(client, "turns\n");
        return Long.parseLong(Wire.readLine(client));
    }
}
