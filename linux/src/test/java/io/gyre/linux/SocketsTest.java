package io.gyre.linux;

import static org.assertj.core.api.Assertions.assertThat;

import io.gyre.spi.transport.SocketOptions;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledOnOs(
        value = OS.LINUX,
        architectures = {"amd64", "aarch64"})
class SocketsTest {
    /** The last two columns are the level and number of the traffic class option. */
    @ParameterizedTest
    @CsvSource({"127.0.0.1, 0, 1", "::1, 41, 67"})
    void anAcceptedSocketInheritsTheListenersOptions(String host, int level, int trafficClass) throws Exception {
        try (var arena = Arena.ofConfined()) {
            var sockets = new Sockets(new Kernel(arena));
            var address = new InetSocketAddress(InetAddress.ofLiteral(host), 0);
            ListeningSocket listener =
                    sockets.bind(address, new SocketOptions(true, true, false, 20_000, 30_000, 32), 1);
            try (var client =
                    new Socket(address.getAddress(), ((InetSocketAddress) listener.localAddress()).getPort())) {
                LinuxSocket accepted = null;
                while (accepted == null) {
                    accepted = sockets.accept(listener);
                }
                assertThat(accepted.remoteAddress()).isEqualTo(client.getLocalSocketAddress());
                assertThat(sockets.get(accepted.fd, 6, 1)).as("TCP_NODELAY").isOne();
                assertThat(sockets.get(accepted.fd, 1, 9)).as("SO_KEEPALIVE").isOne();
                // The kernel doubles both sizes, to allow for its bookkeeping.
                assertThat(sockets.get(accepted.fd, 1, 7)).as("SO_SNDBUF").isEqualTo(40_000);
                assertThat(sockets.get(accepted.fd, 1, 8)).as("SO_RCVBUF").isEqualTo(60_000);
                assertThat(sockets.get(accepted.fd, level, trafficClass)).isEqualTo(32);
                accepted.close();
            } finally {
                listener.close();
            }
        }
    }
}
