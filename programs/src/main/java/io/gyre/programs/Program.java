package io.gyre.programs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A child process and what it prints. Closing it kills it, and its own children. */
public class Program implements AutoCloseable {
    /** How many times longer than usual tests should wait, as on an emulated machine. */
    public static final int SLOWNESS = Integer.getInteger("gyre.slowness", 1);

    public static final int PATIENCE_SECONDS = 40 * SLOWNESS;

    /** A JVM announces these variables, in output that must stay clean. */
    public static final Set<String> ANNOUNCED_VARIABLES =
            Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

    public static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private final Path log = Files.createTempFile("gyre-program", ".log");
    private final Process process;

    public Program(List<String> command) throws IOException {
        this(new ProcessBuilder(command));
    }

    public Program(Path folder, List<String> command) throws IOException {
        this(new ProcessBuilder(command).directory(folder.toFile()));
    }

    public Program(ProcessBuilder builder) throws IOException {
        builder.environment().keySet().removeAll(ANNOUNCED_VARIABLES);
        process = builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
    }

    /** Starts OpenSSL with arguments that are separated by spaces. */
    public static Program openssl(Path folder, String arguments) throws IOException {
        return new Program(
                folder,
                Stream.concat(Stream.of(find("openssl")), Stream.of(arguments.split(" +", -1)))
                        .toList());
    }

    /** Starts a program that has to be installed. */
    public static Program start(String name, String... arguments) throws IOException {
        return new Program(
                Stream.concat(Stream.of(find(name)), Stream.of(arguments)).toList());
    }

    /** Where a program is. If it is missing the test is skipped, or in CI fails. */
    public static String find(String name) {
        var path = Stream.of((System.getenv("PATH") + File.pathSeparator + "/usr/sbin").split(File.pathSeparator, -1))
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst();
        needs(path.isPresent(), name);
        return path.orElseThrow().toString();
    }

    /** Skips the test unless something is present. CI must run every test, so there it fails. */
    public static void needs(boolean present, String what) {
        if (!present && System.getenv("CI") == null) {
            // Maven counts the tests that it skips, but does not show why.
            System.err.println("Skipping a test that needs " + what);
            abort("needs " + what);
        }
        assertThat(present).as("CI has %s", what).isTrue();
    }

    /** The command that runs a class of the tests' class path in another JVM. */
    public static List<String> java(List<String> jvmOptions, String mainClass, String... arguments) {
        var command = new ArrayList<>(List.of(
                JAVA,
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
    public final String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until it has printed a match, and returns the first group of that. */
    public final String awaitOutput(String regex) throws Exception {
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

    public final boolean isAlive() {
        return process.isAlive();
    }

    /** Gives it all its input, waits for it to succeed, closes it and returns its output. */
    public final String finish(String input) throws Exception {
        try (this) {
            try (var in = process.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            assertThat(exitCode()).as(this::output).isZero();
            return output();
        }
    }

    /** Asks it to end, as Ctrl-C would. */
    public final void stop() {
        process.destroy();
    }

    /** Waits until it has ended. */
    public final int exitCode() throws Exception {
        return exitCode(PATIENCE_SECONDS);
    }

    public final int exitCode(int patienceSeconds) throws Exception {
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
        Files.deleteIfExists(log);
    }
}
