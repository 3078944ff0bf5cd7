package io.gyre.contract.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.security.auth.module.UnixSystem;
import io.gyre.buffer.Bytes;
import io.gyre.buffer.Payload;
import io.gyre.channel.Channel;
import io.gyre.channel.Initializer;
import io.gyre.channel.PeerCredentials;
import io.gyre.channel.Server;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.loop.TransportKind;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class SocketOptionsTest {
    private static final Initializer.Typed<Payload> SILENT = p -> p.handle((_, _) -> {});

    @OnEveryTransport
    void aClientComesFromItsLocalAddress(Rig rig) throws Exception {
        var seen = new CompletableFuture<InetAddress>();
        Server server = rig.serve(p -> {
            seen.complete(p.connection().remoteInetAddress().getAddress());
            return SILENT.initialize(p);
        });
        var from = new InetSocketAddress("127.0.0.77", 0);
        Rig.await(rig.client().localAddress(from).pipeline(SILENT).connect(server.localAddress()));
        assertThat(Rig.await(seen)).isEqualTo(from.getAddress());
        var taken = rig.client()
                .localAddress((InetSocketAddress) server.localAddress())
                .pipeline(SILENT);
        assertThatThrownBy(() -> Rig.await(taken.connect(server.localAddress())))
                .hasMessageContaining("in use");
    }

    @OnEveryTransport
    void theKernelHasTheKeepAliveTimeOnBothSides(Rig rig) throws Exception {
        Duration idle = Duration.ofSeconds(77);
        Server server =
                Rig.bind(rig.server().keepAlive(idle, Duration.ofSeconds(5), 3).pipeline(SILENT));
        Rig.await(rig.client()
                .keepAlive(idle, Duration.ofSeconds(5), 3)
                .pipeline(SILENT)
                .connect(server.localAddress()));
        Rig.await("the accept", () -> server.connections() == 1);
        // An established socket's timer 2 is that of keep-alive, and counts hundredths of a second.
        String port = ":%04X ".formatted(server.port());
        List<Long> timers = new ArrayList<>();
        for (String table : List.of("tcp", "tcp6")) {
            Files.readAllLines(Path.of("/proc/net", table)).stream()
                    .filter(line -> line.contains(port))
                    .map(line -> line.strip().split(" +", -1))
                    .filter(fields -> fields[3].equals("01") && fields[5].startsWith("02:"))
                    .forEach(fields -> timers.add(Long.parseLong(fields[5].substring(3), 16) / 100));
        }
        assertThat(timers).hasSize(2).allMatch(seconds -> seconds > 50 && seconds <= 77);
    }

    @OnEveryTransport
    void theUserTimeoutEndsAConnectionWhosePeerTakesNothing(Rig rig) throws Exception {
        var peer = rig.closeLater(new ServerSocket(0, 1, Rig.LOOPBACK));
        Channel<Payload> channel = Rig.await(rig.client()
                .tcpUserTimeout(Duration.ofMillis(100))
                .pipeline(SILENT)
                .connect(peer.getLocalSocketAddress()));
        if (rig.setup.kind == TransportKind.NIO) {
            // It warns once, and the cramped setup comes second.
            assertThat(rig.warnings)
                    .filteredOn(warning -> warning.getMessage().contains("tcpUserTimeout"))
                    .hasSize(rig.setup.cramped ? 0 : 1);
            return;
        }
        channel.write(Bytes.copyOf(new byte[16 << 20]));
        assertThat(Rig.await(channel.connection().closed()).message()).contains("timed out");
    }

    @OnEveryTransport
    void aUnixSocketKnowsWhoIsAtItsOtherEnd(Rig rig, @TempDir Path folder) throws Exception {
        var seen = new CompletableFuture<PeerCredentials>();
        var address = UnixDomainSocketAddress.of(folder.resolve("s"));
        rig.closeLater(Rig.await(rig.server()
                .pipeline(p -> {
                    seen.complete(PeerCredentials.of(p.connection()));
                    return SILENT.initialize(p);
                })
                .bind(address)));
        Channel<Payload> client = Rig.await(rig.client().pipeline(SILENT).connect(address));
        var me = new UnixSystem();
        long pid = rig.setup.kind == TransportKind.NIO
                ? -1
                : ProcessHandle.current().pid();
        assertThat(Rig.await(seen))
                .isEqualTo(new PeerCredentials(me.getUid(), me.getGid(), pid))
                .isEqualTo(PeerCredentials.of(client.connection()));
    }
}
