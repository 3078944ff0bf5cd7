package io.gyre.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.Bootstrap;
import io.gyre.channel.Channel;
import io.gyre.channel.Client;
import io.gyre.channel.ProxyServer;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.fixtures.Program;
import io.gyre.http.HttpClient;
import io.gyre.http.HttpServer;
import io.gyre.http.Request;
import io.gyre.http.Response;
import io.gyre.loop.EventLoopGroup;
import io.gyre.testkit.Authority;
import io.gyre.tls.ClientTls;
import io.gyre.tls.ServerTls;
import java.net.ConnectException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Clients through a real SOCKS5 proxy and a real HTTP proxy, and at a Unix socket. */
class ProxiesTest {
    private final Authority authority = new Authority();
    private final ClientTls clientTls = ClientTls.trusting(authority.trust());
    private final ServerTls serverTls = ServerTls.of(authority.issue("localhost"));
    private final HttpServer http = HttpServer.of(request -> Response.ofText(request.scheme() + " " + request.host()));

    @TempDir
    Path folder;

    @ParameterizedTest
    @EnumSource(ProxyServer.Protocol.class)
    void requestsAndRawConnectionsGoThroughAndWrongCredentialsAreNamed(ProxyServer.Protocol protocol) throws Exception {
        int port;
        try (var free = new ServerSocket(0, 1, ExampleProcess.LOOPBACK)) {
            port = free.getLocalPort();
        }
        boolean socks = protocol == ProxyServer.Protocol.SOCKS5;
        Path config = Files.writeString(
                folder.resolve("config"), "Listen 127.0.0.1\nPort " + port + "\nBasicAuth me secret\n");
        ProxyServer bare = socks ? ProxyServer.socks5("127.0.0.1", port) : ProxyServer.http("127.0.0.1", port);
        ProxyServer proxy = bare.credentials("me", "secret");
        try (var _ = socks
                        ? Program.start("microsocks", "-i", "127.0.0.1", "-p", "" + port, "-u", "me", "-P", "secret")
                        : Program.start("tinyproxy", "-d", "-c", config.toString());
                var group = new EventLoopGroup(1);
                var client = HttpClient.builder(new Bootstrap(group))
                        .tls(clientTls)
                        .proxy(proxy)
                        .build()) {
            awaitListening(port);
            int plain = new ServerBootstrap(group).pipeline(http).bind(0).join().port();
            int secure = new ServerBootstrap(group)
                    .pipeline(p -> http.initialize(p.add(serverTls.stage())))
                    .bind(0)
                    .join()
                    .port();
            assertThat(client.send(Request.get("http://127.0.0.1:" + plain))
                            .join()
                            .text())
                    .isEqualTo("http 127.0.0.1:" + plain);
            assertThat(client.send(Request.get("https://localhost:" + secure))
                            .join()
                            .text())
                    .isEqualTo("https localhost:" + secure);

            var line = new CompletableFuture<String>();
            Client<String> lines = new Bootstrap(group)
                    .proxy(proxy)
                    .pipeline(p -> p.add(Codecs.lines()).handle((_, text) -> line.complete(text)));
            List.of("GET / HTTP/1.0", "")
                    .forEach(lines.connect("localhost", plain).join()::write);
            assertThat(line.join()).isEqualTo("HTTP/1.1 200 OK");
            assertThatThrownBy(lines.through(bare).connect("localhost", plain)::join)
                    .hasCauseInstanceOf(ConnectException.class)
                    .hasMessageContaining("credentials");
            assertThatThrownBy(lines.through(bare.credentials("me", "wrong")).connect("localhost", plain)::join)
                    .hasCauseInstanceOf(ConnectException.class);

            if (!socks) {
                // In a tunnel of the caller's own, too, TLS checks the name of the server and not the proxy's.
                var tunnel =
                        HttpClient.of(group).connect("http://127.0.0.1:" + port).join();
                var reply = new CompletableFuture<String>();
                Request connect = Request.of("CONNECT", "localhost:" + secure)
                        .header("proxy-authorization", proxy.authorization());
                Channel<String> inside = tunnel.<String>upgrade(
                                connect,
                                _ -> p -> p.add(clientTls.stage())
                                        .add(Codecs.lines())
                                        .handle((_, text) -> reply.complete(text)))
                        .join();
                List.of("GET / HTTP/1.0", "").forEach(inside::write);
                assertThat(reply.get(20, TimeUnit.SECONDS)).isEqualTo("HTTP/1.1 200 OK");
            }
        }
    }

    @Test
    void aUnixSocketStandsForEveryHost() {
        Path socket = folder.resolve("socket");
        try (var group = new EventLoopGroup(1);
                var client = HttpClient.builder(new Bootstrap(group))
                        .tls(clientTls)
                        .unixSocket(socket)
                        .build()) {
            new ServerBootstrap(group)
                    .pipeline(p -> http.initialize(p.add(serverTls.stage())))
                    .bind(UnixDomainSocketAddress.of(socket))
                    .join();
            assertThat(client.send(Request.get("https://localhost/")).join().text())
                    .isEqualTo("https localhost");
            assertThatThrownBy(client.send(Request.get("https://other.test/"))::join)
                    .hasMessageContaining("other.test");
        }
    }

    private static void awaitListening(int port) throws Exception {
        for (int tries = 0; ; tries++) {
            try {
                new Socket(ExampleProcess.LOOPBACK, port).close();
                return;
            } catch (ConnectException notYet) {
                assertThat(tries).isLessThan(1000);
                Thread.sleep(20);
            }
        }
    }
}
