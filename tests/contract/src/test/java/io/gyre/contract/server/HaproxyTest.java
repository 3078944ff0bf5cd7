package io.gyre.contract.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.channel.Server;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.stage.ProxyHeader;
import io.gyre.stage.ProxyProtocol;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

class HaproxyTest {
    private final Map<String, Integer> answers = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> slowBegan = new CompletableFuture<>();
    private final CompletableFuture<Void> slowMayEnd = new CompletableFuture<>();

    @OnEveryTransport
    void serversSeeTheTrueClientAndOneRestartsUnderLoadWithoutAFailedRequest(Rig rig, @TempDir Path folder)
            throws Exception {
        Server old = start(rig, "a", 0);
        Haproxy haproxy = rig.closeLater(new Haproxy(folder, old, start(rig, "b", 0)));
        haproxy.awaitStart();
        Rig.await(
                "a health check has passed",
                () -> haproxy.stat("a", "check_status").equals("L4OK"));

        var stop = new AtomicBoolean();
        try (var clients = Executors.newVirtualThreadPerTaskExecutor()) {
            try {
                haproxy.command("set server app/b state drain");
                Future<String> slow = clients.submit(() -> ask(haproxy, "slow"));
                Rig.await(slowBegan);
                haproxy.command("set server app/b state ready");
                List<Future<?>> load = Stream.<Future<?>>generate(() -> clients.submit(() -> {
                            for (int i = 0; !stop.get(); i++) {
                                answers.merge(ask(haproxy, "request" + i), 1, Integer::sum);
                            }
                            return null;
                        }))
                        .limit(4)
                        .toList();
                awaitMoreAnswers("a", load);

                assertThat(haproxy.command("set server app/a state drain")).isEmpty();
                Rig.await(
                        "only the slow request is left",
                        () -> haproxy.stat("a", "scur").equals("1"));
                var stopped = old.shutdown(Duration.ofSeconds(Rig.PATIENCE_SECONDS));
                awaitMoreAnswers("b", load);
                assertThat(stopped).isNotDone();
                slowMayEnd.complete(null);
                assertThat(slow.get()).isEqualTo("a");
                Rig.await(stopped);
                awaitMoreAnswers("b", load);
                start(rig, "restarted", old.port());
                assertThat(haproxy.command("set server app/a state ready")).isEmpty();
                awaitMoreAnswers("restarted", load);

                stop.set(true);
                for (Future<?> client : load) {
                    client.get();
                }
            } finally {
                stop.set(true);
                slowMayEnd.complete(null);
            }
        }
        assertThat(haproxy.stat("BACKEND", "wretr")).as("retried connects").isEqualTo("0");
        assertThat(rig.warnings).isEmpty();
    }

    private Server start(Rig rig, String name, int port) throws Exception {
        return Rig.await(rig.server()
                .pipeline(ProxyProtocol.before(p -> p.add(Codecs.lines()).offload((channel, request) -> {
                    if (request.equals("slow")) {
                        slowBegan.complete(null);
                        Rig.await(slowMayEnd);
                    }
                    ProxyHeader header = channel.connection().get(ProxyHeader.ATTRIBUTE);
                    channel.write(name + " " + request + " " + header.client() + " " + header.server());
                })))
                .bind(new InetSocketAddress(Rig.LOOPBACK, port)));
    }

    /** Makes one request on a connection of its own, checks the answer, and returns the server's name. */
    private static String ask(Haproxy haproxy, String request) throws IOException {
        try (var socket = new Socket(Rig.LOOPBACK, haproxy.port)) {
            socket.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
            Wire.write(socket, request + "\n");
            String answer = Wire.readLine(socket);
            assertThat(answer)
                    .endsWith(" " + request + " " + socket.getLocalSocketAddress() + " "
                            + socket.getRemoteSocketAddress());
            return answer.substring(0, answer.indexOf(' '));
        }
    }

    private void awaitMoreAnswers(String server, List<Future<?>> load) {
        int goal = answers.getOrDefault(server, 0) + 20;
        Rig.await(
                server + " has answered, or a client has failed",
                () -> answers.getOrDefault(server, 0) >= goal || load.stream().anyMatch(Future::isDone));
    }
}
