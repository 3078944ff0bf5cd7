package io.gyre.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The JVM of a {@link Side}, as its parent sees it. For one thread. */
final class Child implements AutoCloseable {
    /** No machine is so slow that nothing at all happens for this long. */
    static final Duration HANG = Duration.ofMinutes(2);

    private static final String END_OF_OUTPUT = "";

    private static final List<String> FLAGS = List.of(
            "-Xmx128m",
            // With the whole heap resident from the start, the resident set grows only by native memory.
            "-Xms128m",
            "-XX:+AlwaysPreTouch",
            // A full collection then leaves no dead objects in place, so what remains is what is live.
            "-XX:+UseG1GC",
            "-XX:MarkSweepDeadRatio=0",
            "-XX:NativeMemoryTracking=summary",
            "-XX:+ExitOnOutOfMemoryError",
            // Standard output is for the parent.
            "-XX:+DisplayVMOutputToStderr",
            "-Xlog:disable",
            "-Xlog:all=warning:stderr",
            "--enable-native-access=ALL-UNNAMED");

    private final String name;
    private final Process process;
    private final PrintWriter orders;
    private final BlockingQueue<String> replies = new LinkedBlockingQueue<>();

    Child(String name, Class<?> main, PrintWriter errors, Object... arguments) throws IOException {
        this.name = name;
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FLAGS);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        List.of(arguments).forEach(argument -> command.add(argument.toString()));
        process = new ProcessBuilder(command).start();
        orders = new PrintWriter(process.outputWriter(UTF_8), true);
        Thread.ofPlatform()
                .daemon()
                .start(() -> process.errorReader(UTF_8).lines().forEach(errors::println));
        Thread.ofPlatform().daemon().start(() -> {
            process.inputReader(UTF_8).lines().forEach(replies::add);
            replies.add(END_OF_OUTPUT);
        });
    }

    long pid() {
        return process.pid();
    }

    CompletableFuture<Process> onExit() {
        return process.onExit();
    }

    Sample order(String order) throws IOException, InterruptedException {
        orders.println(order);
        return Sample.parse(nextLine());
    }

    String nextLine() throws IOException, InterruptedException {
        String line = replies.poll(HANG.toSeconds(), TimeUnit.SECONDS);
        if (line == null) {
            throw new IOException("the JVM of the " + name + " gave no reply for " + HANG.toSeconds() + " s");
        }
        if (line.equals(END_OF_OUTPUT)) {
            throw new IOException("the JVM of the " + name + " died with status " + process.waitFor());
        }
        return line;
    }

    /** Through the handle, which leaves the pipes open for the last of its errors. */
    @Override
    public void close() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }
}
