package io.gyre.contract.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Server;
import io.gyre.contract.support.Rig;
import io.gyre.fixtures.Program;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A real HAProxy with the manual's configuration, in front of two servers. Closing it kills it. */
final class Haproxy implements AutoCloseable {
    final int port;
    private final Path admin;
    private final Process process;

    Haproxy(Path folder, Server a, Server b) throws IOException {
        String manual = Files.readString(Path.of("../../docs/deploying.md"));
        Path config = folder.resolve("haproxy.cfg");
        Files.writeString(config, manual.split("```haproxy\n", -1)[1].split("```", -1)[0]);
        admin = folder.resolve("admin");
        try (var free = new ServerSocket(0, 1, Rig.LOOPBACK)) {
            port = free.getLocalPort();
        }
        // In the foreground, without sharing its port, and sized for a test rather than for the descriptor limit.
        var builder = new ProcessBuilder(Program.find("haproxy"), "-db", "-dR", "-n", "100", "-f", config.toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile());
        builder.environment()
                .putAll(Map.of(
                        "ADMIN_SOCKET", admin.toString(),
                        "LISTEN", "127.0.0.1:" + port,
                        "SERVER_A", "127.0.0.1:" + a.port(),
                        "SERVER_B", "127.0.0.1:" + b.port()));
        process = builder.start();
    }

    void awaitStart() throws IOException {
        Rig.await("HAProxy answers or ends", () -> {
            try {
                return !process.isAlive() || !command("show stat").isEmpty();
            } catch (UncheckedIOException notYet) {
                return false;
            }
        });
        assertThat(process.isAlive())
                .as("running, after printing: %s", Files.readString(admin.resolveSibling("log")))
                .isTrue();
    }

    String command(String line) {
        try (var socket = SocketChannel.open(UnixDomainSocketAddress.of(admin))) {
            socket.write(UTF_8.encode(line + "\n"));
            return new String(Channels.newInputStream(socket).readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One column of a server's row in {@code show stat}. */
    String stat(String server, String column) {
        List<List<String>> rows = command("show stat")
                .lines()
                .map(row -> List.of(row.split(",", -1)))
                .toList();
        return rows.stream()
                .filter(row -> row.get(1).equals(server))
                .findFirst()
                .orElseThrow()
                .get(rows.getFirst().indexOf(column));
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
