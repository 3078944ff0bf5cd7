package io.gyre.benchmarks;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A contender's JVM, and what Linux knows of it. */
final class Child implements AutoCloseable {
    /** The heap of every contender whose speed is timed. Netty would take it for small, and turn a fast path off. */
    static final List<String> FIXED_HEAP =
            List.of("-XX:+UseParallelGC", "-Xms512m", "-Xmx512m", "-Dio.netty.allocator.lowMemory=false");

    final Contender contender;
    private final Process process;

    /** The JVM, and any server that it has started. */
    private List<ProcessHandle> family;

    /** Each thread's CPU time when it was last seen, by its number and name. */
    private final Map<String, Long> threadNanos = new HashMap<>();

    Child(Contender contender, int cpus, List<String> options) throws IOException {
        this.contender = contender;
        List<String> all = new ArrayList<>(options);
        all.add("-XX:ActiveProcessorCount=" + cpus);
        process = java(contender, all, System.getProperty("java.class.path"), Launcher.class, contender.name())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        family = List.of(process.toHandle());
    }

    static ProcessBuilder java(
            Contender contender, List<String> options, String classPath, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(contender.jvmOptions());
        command.addAll(List.of("-cp", classPath, main.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }

    /** Gives an order to its {@link Launcher}, and returns the answer. */
    String ask(String order) throws IOException {
        process.outputWriter().append(order).append('\n').flush();
        String answer = process.inputReader().readLine();
        if (answer == null) {
            throw new IOException(contender + " ended when it was told to " + order);
        }
        if (order.startsWith("serve")) {
            family = Stream.concat(Stream.of(process.toHandle()), process.children())
                    .toList();
        }
        return answer;
    }

    void confine(String cpus) throws IOException, InterruptedException {
        for (ProcessHandle member : family) {
            Cpus.confine(member, cpus);
        }
    }

    void stop() throws IOException, InterruptedException {
        signal("STOP");
    }

    /** Lets a stopped process run for one measurement. */
    double alone(Callable<Double> measurement) throws Exception {
        signal("CONT");
        double figure = measurement.call();
        stop();
        return figure;
    }

    private void signal(String name) throws IOException, InterruptedException {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                .start()
                .waitFor();
    }

    long compilerNanos() throws IOException {
        return cpuNanos(true);
    }

    /** The CPU time of all its threads but the JIT compiler's, which in a long run would have finished. */
    long workNanos() throws IOException {
        return cpuNanos(false);
    }

    /** Of the process that serves. Its own count has only steps of 10 ms. */
    private long cpuNanos(boolean ofCompiler) throws IOException {
        try (Stream<Path> threads =
                Files.list(Path.of("/proc", Long.toString(family.getLast().pid()), "task"))) {
            for (Path thread : threads.toList()) {
                try {
                    threadNanos.put(
                            thread.getFileName() + Files.readString(thread.resolve("comm")),
                            Long.parseLong(Files.readString(thread.resolve("schedstat"))
                                    .split(" ", 2)[0]));
                } catch (IOException ended) {
                    // What was last seen of it stands.
                }
            }
        }
        return threadNanos.entrySet().stream()
                .filter(thread -> thread.getKey().contains("Compiler") == ofCompiler)
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    long residentBytes() throws IOException {
        String line = Files.readAllLines(proc("status")).stream()
                .filter(field -> field.startsWith("VmRSS"))
                .findFirst()
                .orElseThrow();
        return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
    }

    @Override
    public void close() {
        family.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    private Path proc(String name) {
        return Path.of("/proc", Long.toString(process.pid()), name);
    }
}
