package io.gyre.examples;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process and what it prints. Closing it kills it, and its own children. */
class Program implements AutoCloseable {
    static final int PATIENCE_SECONDS = 40;

    private final Path log = Files.createTempFile("gyre-program", ".log");
    private final Process process;

    Program(List<String> command) throws IOException {
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
    }

    /** Starts a program that has to be installed. */
    static Program start(String name, String... arguments) throws IOException {
        return new Program(
                Stream.concat(Stream.of(find(name)), Stream.of(arguments)).toList());
    }

    /** Where a program is. If it is missing the test is skipped, or in CI fails. */
    static String find(String name) {
        var path = Stream.of((System.getenv("PATH") + File.pathSeparator + "/usr/sbin").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        needs(path.isPresent(), name);
        return path.orElseThrow().toString();
    }

    static void needs(boolean present, String what) {
        assumeTrue(present || System.getenv("CI") != null, "needs " + what);
        assertThat(present).as("CI has %s", what).isTrue();
    }

    /** The command that runs a class of the tests' class path in another JVM. */
    static List<String> java(List<String> jvmOptions, String mainClass, String... arguments) {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(jvmOptions);
        command.add(mainClass);
        command.addAll(List.of(arguments));
        return command;
    }

    /** All that it has printed so far, on either stream. */
    final String output() throws IOException {
        return Files.readString(log);
    }

    /** Waits until it has printed a match, and returns the first group of that. */
    final String awaitOutput(String regex) throws Exception {
        var pattern = Pattern.compile(regex);
        long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
        while (true) {
            boolean alive = process.isAlive();
            var match = pattern.matcher(output());
            if (match.find()) {
                return match.group(1);
            }
            assertThat(alive && deadline - System.nanoTime() > 0)
                    .as("yet to print %s, after printing: %s", regex, output())
                    .isTrue();
            Thread.sleep(10);
        }
    }

    /** Asks it to end, as Ctrl-C would. */
    final void stop() {
        process.destroy();
    }

    /** Waits until it has ended. */
    final int exitCode() throws Exception {
        return exitCode(PATIENCE_SECONDS);
    }

    final int exitCode(int patienceSeconds) throws Exception {
        assertThat(process.waitFor(patienceSeconds, SECONDS))
                .as("ended, after printing: %s", output())
                .isTrue();
        return process.exitValue();
    }

    @Override
    public final void close() throws IOException {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
        Files.delete(log);
    }
}
