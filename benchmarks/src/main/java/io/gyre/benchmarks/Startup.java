package io.gyre.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gyre.benchmarks.contenders.Contender;
import io.gyre.benchmarks.contenders.GyreHello;
import io.gyre.benchmarks.contenders.NettyHello;
import io.gyre.benchmarks.contenders.Setup;
import java.io.File;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The time from starting a JVM to its first answer. Each has only its own jars on the class path. */
record Startup() implements Trial {
    private static final Pattern GYRE_JARS = Pattern.compile("gyre-(benchmarks|core|linux)|jctools|jspecify");
    private static final Pattern NETTY_JARS =
            Pattern.compile("gyre-benchmarks|netty-(common|buffer|resolver-4|transport|codec-base)");

    @Override
    public Unit unit() {
        return Unit.NANOS;
    }

    @Override
    public void run(List<Contender> contenders, Workshop workshop, Rounds rounds) throws Exception {
        rounds.take(contenders, i -> measure(contenders.get(i)));
    }

    private static double measure(Contender contender) throws IOException, InterruptedException {
        boolean gyre = contender.family.equals(Contender.GYRE.family);
        String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(jar -> (gyre ? GYRE_JARS : NETTY_JARS)
                        .matcher(Path.of(jar).getFileName().toString())
                        .lookingAt())
                .collect(Collectors.joining(File.pathSeparator));
        int port;
        try (var free = new ServerSocket(0)) {
            port = free.getLocalPort();
        }
        long began = System.nanoTime();
        Process server = Child.java(
                        contender,
                        List.of(),
                        classPath,
                        gyre ? GyreHello.class : NettyHello.class,
                        Integer.toString(port),
                        contender.name())
                .start();
        try {
            while (!answers(port)) {
                if (server.waitFor(2, TimeUnit.MILLISECONDS)) {
                    throw new IOException(
                            contender + " ended: " + server.errorReader().readAllAsString());
                }
            }
            return (double) (System.nanoTime() - began);
        } finally {
            server.destroyForcibly().waitFor();
        }
    }

    private static boolean answers(int port) throws IOException {
        try (var socket = new Socket(InetAddress.ofLiteral(Setup.HOST), port)) {
            socket.getOutputStream().write("hello\n".getBytes(UTF_8));
            return new String(socket.getInputStream().readNBytes(5), UTF_8).equals("hello");
        } catch (ConnectException notYet) {
            return false;
        }
    }
}
