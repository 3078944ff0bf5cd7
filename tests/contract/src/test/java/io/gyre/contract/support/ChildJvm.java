package io.gyre.contract.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.fixtures.Program;
import io.gyre.loop.TransportKind;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/** A {@link ChildServer} in a JVM of its own, with Gyre in jars as users have it. */
public final class ChildJvm implements AutoCloseable {
    public static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";

    private static final String LIBRARIES = String.join(
            File.pathSeparator,
            jarOf("io.gyre.loop.EventLoop"),
            jarOf("io.gyre.linux.UringProvider"),
            jarOf("org.jctools.queues.MessagePassingQueue"),
            jarOf("org.jctools.queues.varhandle.MpscUnboundedVarHandleArrayQueue"),
            jarOf("org.jspecify.annotations.Nullable"));
    private static final String MAIN = jarOf(ChildServer.class.getName());

    private final Path errors = Files.createTempFile("gyre-child", ".log");
    private final Process process;
    private final List<Socket> clients = new ArrayList<>();
    private String[] greeting;

    /** @param launcher the command that Java's own is appended to, if any */
    public ChildJvm(List<String> launcher, boolean modulePath, TransportKind kind, String... options)
            throws IOException {
        List<String> command = new ArrayList<>(launcher);
        command.add(Program.JAVA);
        command.addAll(List.of(
                "-Xmx128m",
                "-XX:TieredStopAtLevel=1",
                "-Djava.util.logging.SimpleFormatter.format=%4$s %5$s%6$s%n",
                "-Duser.language=en"));
        command.addAll(List.of(options));
        command.addAll(
                modulePath
                        ? List.of("-p", LIBRARIES, "--add-modules", "io.gyre.core", "-cp", MAIN)
                        : List.of("-cp", MAIN + File.pathSeparator + LIBRARIES));
        command.addAll(List.of("-Dgyre.slowness=" + Program.SLOWNESS, ChildServer.class.getName(), kind.name()));
        var builder = new ProcessBuilder(command).redirectError(errors.toFile());
        builder.environment().keySet().removeAll(Program.ANNOUNCED_VARIABLES);
        process = builder.start();
    }

    public static void requireTransport(TransportKind kind) {
        Program.needs(Rig.all().anyMatch(rig -> rig.setup.kind == kind), kind.toString());
    }

    public String transport() throws IOException {
        return greeting()[0];
    }

    public Socket connect() throws IOException {
        var socket = new Socket(Rig.LOOPBACK, Integer.parseInt(greeting()[1]));
        clients.add(socket);
        socket.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
        return socket;
    }

    /** The lines that it has printed to standard error so far. */
    public List<String> log() {
        try {
            return Files.readAllLines(errors);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Asks it to end, and returns its exit status. */
    public int finish() throws Exception {
        for (Socket client : clients) {
            client.close();
        }
        process.getOutputStream().close();
        return exitStatus();
    }

    /** Checks that it serves on the transport and logs one line only, which is returned. */
    public String serveAndFinish(String transport) throws Exception {
        assertThat(transport()).isEqualTo(transport);
        Loops.assertEchoes(connect());
        assertThat(finish()).isZero();
        assertThat(log()).singleElement().asString().startsWith("INFO").contains("runs on " + transport);
        return log().getFirst();
    }

    public int exitStatus() throws Exception {
        return Rig.await(process.onExit()).exitValue();
    }

    @Override
    public void close() throws IOException {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        for (Socket client : clients) {
            client.close();
        }
        Files.delete(errors);
    }

    private String[] greeting() throws IOException {
        if (greeting == null) {
            String line = process.inputReader().readLine();
            assertThat(line).as("the greeting of a child that logged %s", log()).isNotNull();
            greeting = line.split(" ", -1);
        }
        return greeting;
    }

    /** Loading a class from a folder takes a descriptor, and from an open jar none. */
    private static String jarOf(String className) {
        try {
            Path source = Path.of(Class.forName(className, false, ChildJvm.class.getClassLoader())
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation()
                    .toURI());
            if (!Files.isDirectory(source)) {
                return source.toString();
            }
            Path jar = Files.createTempFile("gyre-child", ".jar");
            jar.toFile().deleteOnExit();
            int status = ToolProvider.findFirst("jar")
                    .orElseThrow()
                    .run(System.out, System.err, "-c0f", jar.toString(), "-C", source.toString(), ".");
            assertThat(status).as("the jar tool's status").isZero();
            return jar.toString();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
