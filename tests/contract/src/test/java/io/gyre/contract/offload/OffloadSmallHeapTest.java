package io.gyre.contract.offload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.contract.support.Wire;
import io.gyre.loop.TransportKind;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Many pipelining clients against a blocking handler, in a JVM with little heap. */
class OffloadSmallHeapTest {
    private static final int CLIENTS = 1000;
    private static final int PIPELINED = 15;

    static Stream<TransportKind> transports() {
        return Setup.available().stream().map(setup -> setup.kind).distinct();
    }

    @ParameterizedTest
    @MethodSource("transports")
    void aThousandClientsGetOrderedAnswersAndShutdownAnswersEveryDispatchedRequest(
            TransportKind transport, @TempDir Path directory) throws Exception {
        Path errors = directory.resolve("errors");
        Process server = start(transport, errors);
        List<Socket> clients = new ArrayList<>();
        try (var output = server.inputReader(UTF_8)) {
            int port = Integer.parseInt(OffLoop.start(output::readLine).result());
            for (int i = 0; i < CLIENTS; i++) {
                clients.add(new Socket(Rig.LOOPBACK, port));
                clients.getLast().setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
            }
            for (int i = 0; i < CLIENTS; i++) {
                Wire.write(clients.get(i), requests(i));
            }
            for (int i = 0; i < CLIENTS; i++) {
                byte[] answers =
                        clients.get(i).getInputStream().readNBytes(requests(i).length());
                assertThat(new String(answers, UTF_8)).isEqualTo(requests(i));
            }

            // The last client's requests follow its "stop", so there is work in hand when the shutdown begins.
            List<String> last = new ArrayList<>();
            for (int i = 0; i < CLIENTS; i++) {
                last.add((i == CLIENTS - 1 ? "stop\n" : "") + requests(i));
                Wire.write(clients.get(i), last.get(i));
            }
            long answered = (long) CLIENTS * PIPELINED;
            for (int i = 0; i < CLIENTS; i++) {
                String answers = Wire.readToEof(clients.get(i));
                clients.get(i).close();
                assertThat(last.get(i)).startsWith(answers);
                answered += answers.lines().count();
            }
            assertThat(OffLoop.start(output::readLine).result()).isEqualTo(String.valueOf(answered));
            assertThat(server.waitFor(Rig.PATIENCE_SECONDS, SECONDS)).isTrue();
            assertThat(server.exitValue()).as(Files.readString(errors)).isZero();
        } finally {
            server.destroyForcibly().waitFor();
            for (Socket client : clients) {
                client.close();
            }
        }
    }

    private static String requests(int client) {
        return OffLoop.numbers(client * PIPELINED, (client + 1) * PIPELINED);
    }

    private static Process start(TransportKind transport, Path errors) throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx64m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        OffloadServerMain.class.getName(),
                        transport.name())
                .redirectError(errors.toFile())
                .start();
    }
}
