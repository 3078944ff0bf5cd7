package io.gyre.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** An example running in a child JVM. Closing it kills the child. */
final class ExampleProcess implements AutoCloseable {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private static final int PATIENCE_SECONDS = 40;
    private static final Pattern LISTENING = Pattern.compile("Listening on \\S+ port (\\d+),");

    private final Path log = Files.createTempFile("gyre-example", ".log");
    private final Process process;

    /** Starts {@link Main} with arguments that are separated by spaces. */
    ExampleProcess(String arguments, String... jvmOptions) throws IOException {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(1, List.of(jvmOptions));
        command.addAll(List.of(arguments.split(" ", -1)));
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** All that it has printed so far, on either stream. */
    String output() throws IOException {
        return Files.readString(log);
    }

    /** Waits until it listens. */
    int port() throws Exception {
        long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
        while (true) {
            var listening = LISTENING.matcher(output());
            if (listening.find()) {
                return Integer.parseInt(listening.group(1));
            }
            assertThat(process.isAlive() && deadline - System.nanoTime() > 0)
                    .as("still starting, after printing: %s", output())
                    .isTrue();
            Thread.sleep(10);
        }
    }

    Socket connect() throws Exception {
        var socket = new Socket(LOOPBACK, port());
        socket.setSoTimeout(PATIENCE_SECONDS * 1000);
        return socket;
    }

    /** Asks it to end, as Ctrl-C would. */
    void stop() {
        process.destroy();
    }

    /** Waits until it has ended. */
    int exitCode() throws Exception {
        assertThat(process.waitFor(PATIENCE_SECONDS, SECONDS))
                .as("ended, after printing: %s", output())
                .isTrue();
        return process.exitValue();
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly().onExit().join();
        Files.delete(log);
    }
}
