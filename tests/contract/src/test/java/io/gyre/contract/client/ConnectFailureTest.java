package io.gyre.contract.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gyre.buffer.Payload;
import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.contract.support.Descriptors;
import io.gyre.contract.support.Descriptors.Descriptor;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Probe;
import io.gyre.contract.support.Rig;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Connects that do not succeed: each fails its future, and leaves no socket open. */
class ConnectFailureTest {
    @OnEveryTransport
    void aRefusedConnectNamesThePort(Rig rig) throws Exception {
        var notListening = rig.closeLater(new Socket());
        notListening.bind(new InetSocketAddress(Rig.LOOPBACK, 0));
        Set<String> before = sockets(rig);
        var connect = connect(rig.client(), notListening.getLocalPort());
        assertThatThrownBy(() -> Rig.await(connect))
                .cause()
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("" + notListening.getLocalPort());
        assertThat(sockets(rig)).isSubsetOf(before);
    }

    @OnEveryTransport
    void anUnansweredConnectEndsAtConnectTimeout(Rig rig) throws Exception {
        int port = portWithAFullBacklog(rig);
        Set<String> before = sockets(rig);
        var connect = connect(rig.client().connectTimeout(Duration.ofMillis(50)), port);
        assertThatThrownBy(() -> Rig.await(connect))
                .cause()
                .isInstanceOf(SocketTimeoutException.class)
                .hasMessageContaining("connectTimeout");
        assertThat(sockets(rig)).isSubsetOf(before);
    }

    @OnEveryTransport
    void cancellingAPendingConnectClosesItsSocket(Rig rig) throws Exception {
        int port = portWithAFullBacklog(rig);
        Set<String> before = sockets(rig);
        var connect = connect(rig.client().connectTimeout(Duration.ofHours(1)), port);
        Rig.await("it dials", () -> !before.containsAll(sockets(rig)));
        assertThat(connect.cancel(false)).isTrue();
        Rig.await("its socket is closed", () -> before.containsAll(sockets(rig)));
    }

    @OnEveryTransport
    void aShutdownFailsPendingAndLaterConnects(Rig rig) throws Exception {
        int port = portWithAFullBacklog(rig);
        Set<String> before = sockets(rig);
        var connect = connect(rig.client().connectTimeout(Duration.ofHours(1)), port);
        Rig.await("it dials", () -> !before.containsAll(sockets(rig)));
        Rig.await(rig.group().shutdown(Duration.ofHours(1)));
        for (var future : List.of(connect, connect(rig.client(), port))) {
            assertThatThrownBy(() -> Rig.await(future))
                    .cause()
                    .isInstanceOf(ConnectException.class)
                    .hasMessageContaining("shut down");
        }
        assertThat(sockets(rig)).isSubsetOf(before);
    }

    private static CompletableFuture<Channel<Payload>> connect(Bootstrap bootstrap, int port) {
        return bootstrap
                .<Payload>pipeline(p -> p.handle(new Probe<>()))
                .connect(new InetSocketAddress(Rig.LOOPBACK, port));
    }

    static int portWithAFullBacklog(Rig rig) throws IOException {
        var listener = rig.closeLater(new ServerSocket(0, 1, Rig.LOOPBACK));
        // Linux queues one connection more than the backlog, and ignores the rest.
        for (int i = 0; i < 2; i++) {
            rig.closeLater(new Socket(Rig.LOOPBACK, listener.getLocalPort()));
        }
        return listener.getLocalPort();
    }

    /** This process's sockets, once the rig's loop has opened its own. */
    static Set<String> sockets(Rig rig) {
        assumeTrue(Descriptors.areListed(), "descriptors are listed only on Linux");
        rig.group();
        return Descriptors.open().stream()
                .filter(Descriptor::isSocket)
                .map(Descriptor::target)
                .collect(Collectors.toSet());
    }
}
