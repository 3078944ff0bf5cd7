package io.gyre.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Another program, whose output goes to a file. Closing it kills it. */
final class Program implements AutoCloseable {
    private final Path log;
    private final Process process;

    Program(Path folder, List<String> command) throws IOException {
        log = Files.createTempFile(folder, "program", ".log");
        var builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().keySet().removeAll(ChildJvm.ANNOUNCED_VARIABLES);
        process = builder.start();
    }

    static Program openssl(Path folder, String arguments) throws IOException {
        ChildJvm.requireProgram("openssl");
        return new Program(folder, List.of(("openssl " + arguments).split(" +", -1)));
    }

    String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    /** Gives it all its input, waits for it to succeed, and returns its output. */
    String finish(String input) throws Exception {
        try (this) {
            try (var in = process.getOutputStream()) {
                in.write(input.getBytes(UTF_8));
            }
            assertThat(Rig.await(process.onExit()).exitValue()).as(this::output).isZero();
            return output();
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
