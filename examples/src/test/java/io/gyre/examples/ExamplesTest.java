package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.ServerSocket;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExamplesTest {
    @ParameterizedTest
    @ValueSource(strings = {"echo --port 0", "echo --port 0 --boss 1 --loops 2 --transport nio"})
    void echoReturnsBytesAndEndsQuietlyWhenStopped(String arguments) throws Exception {
        try (var example = new ExampleProcess(arguments)) {
            try (var client = example.connect()) {
                byte[] bytes = random(10_000);
                client.getOutputStream().write(bytes);
                assertThat(client.getInputStream().readNBytes(bytes.length)).isEqualTo(bytes);
                example.stop();
                assertThat(client.getInputStream().read()).isEqualTo(-1);
            }
            example.exitCode();
            assertThat(example.output()).doesNotContain("WARNING", "Exception");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"frames --port 0", "frames --port 0 --boss 1"})
    void framesReturnsFramesUpToAMebibyteAndHangsUpOnALargerOne(String arguments) throws Exception {
        try (var example = new ExampleProcess(arguments);
                var client = example.connect()) {
            var out = new DataOutputStream(client.getOutputStream());
            var in = new DataInputStream(client.getInputStream());
            for (int size : new int[] {0, 5, 1 << 20}) {
                out.writeInt(size);
                out.write(random(size));
                assertThat(in.readNBytes(in.readInt())).isEqualTo(random(size));
            }
            out.writeInt((1 << 20) + 1);
            assertThat(in.read()).isEqualTo(-1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"auto", "nio"})
    void udpEchoAnswersEverySenderAndASecondCopyCannotShareItsPort(String transport) throws Exception {
        String arguments = "udp-echo --loops 2 --transport " + transport + " --port ";
        try (var example = new ExampleProcess(arguments + 0)) {
            int port = example.port();
            assertFails(arguments + port, "" + port, "in use");
            for (int size = 0; size < 9000; size += 500) {
                try (var sender = new DatagramSocket(0, ExampleProcess.LOOPBACK)) {
                    sender.setSoTimeout(20_000);
                    sender.send(new DatagramPacket(random(size), size, ExampleProcess.LOOPBACK, port));
                    var answer = new DatagramPacket(new byte[size + 1], size + 1);
                    sender.receive(answer);
                    assertThat(Arrays.copyOf(answer.getData(), answer.getLength()))
                            .isEqualTo(random(size));
                }
            }
            example.stop();
            example.exitCode();
            assertThat(example.output()).doesNotContain("WARNING", "Exception");
        }
    }

    @Test
    void theDemoChecksItsAnswersAndSucceeds() throws Exception {
        try (var example = new ExampleProcess("demo --seconds 1")) {
            assertThat(example.exitCode()).as(example.output()).isZero();
            assertThat(example.output())
                    .contains("messages", "closed 32 as PEER_CLOSED", " 0 wrong or missing")
                    .containsPattern("1 +worker-1 +32 +[1-9]")
                    .doesNotContain("WARNING");
            assertThat(example.output().lines().filter(line -> line.contains("worker-")))
                    .allSatisfy(line -> assertThat(line).hasSizeLessThanOrEqualTo(115));
        }
    }

    @Test
    void aPortInUseIsNamed() throws Exception {
        try (var taken = new ServerSocket(0, 1, ExampleProcess.LOOPBACK)) {
            assertFails("echo --port " + taken.getLocalPort(), "" + taken.getLocalPort(), "in use");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "echo --port, --port",
        "echo --port 70000, 70000",
        "echo --port 0 --boss -1, boss",
        "proxy --port 0 --to 127.0.0.1:70000, 70000",
        "frames --port 0 --transport pigeon, pigeon"
    })
    void aBadOptionIsNamed(String arguments, String culprit) throws Exception {
        assertFails(arguments, culprit);
    }

    private static void assertFails(String arguments, String... words) throws Exception {
        try (var example = new ExampleProcess(arguments)) {
            assertThat(example.exitCode()).isNotZero();
            String complaint = example.output().split("Usage:", -1)[0];
            assertThat(complaint).contains(words).doesNotContain("\tat ", "Exception");
        }
    }

    private static byte[] random(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }
}
