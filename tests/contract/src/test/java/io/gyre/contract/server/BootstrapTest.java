package io.gyre.contract.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gyre.buffer.Buffer;
import io.gyre.buffer.Payload;
import io.gyre.channel.Attribute;
import io.gyre.channel.Channel;
import io.gyre.channel.Connection;
import io.gyre.channel.Server;
import io.gyre.channel.ServerBootstrap;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Accepted;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Recorder;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Wire;
import io.gyre.loop.EventLoop;
import io.gyre.loop.EventLoopGroup;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

class BootstrapTest {
    private static final InetAddress IPV6_LOOPBACK = InetAddress.ofLiteral("::1");

    @OnEveryTransport
    void aSharedGroupServesOnAllItsLoopsAndKeepsEachConnectionOnOne(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.loops(2));
        assertServedBy(group, rig, new ServerBootstrap(group));
    }

    @OnEveryTransport
    void workersServeWhatTheBossAcceptsAndKeepEachConnectionOnOneLoop(Rig rig) throws Exception {
        var workers = rig.group(builder -> builder.loops(2));
        assertServedBy(workers, rig, rig.server(rig.group(), workers));
    }

    @OnEveryTransport
    void bothEndsKnowTheirIpv4AddressesAlsoAfterClosing(Rig rig) throws Exception {
        assertAddresses(rig, Rig.LOOPBACK);
    }

    @OnEveryTransport
    void bothEndsKnowTheirIpv6AddressesAlsoAfterClosing(Rig rig) throws Exception {
        assumeIpv6();
        assertAddresses(rig, IPV6_LOOPBACK);
    }

    @OnEveryTransport
    void aPortAloneIsBoundForBothFamilies(Rig rig) throws Exception {
        assumeIpv6();
        var server = Rig.await(rig.server()
                .pipeline(p -> p.add(Codecs.lines())
                        .handle((channel, _) -> channel.write(channel.connection()
                                        .localInetAddress()
                                        .getAddress() + " "
                                + channel.connection().remoteInetAddress().getAddress())))
                .bind(0));
        for (InetAddress host : List.of(Rig.LOOPBACK, IPV6_LOOPBACK)) {
            assertThat(ask(rig, host.getHostAddress(), server)).isEqualTo(host + " " + host);
        }
    }

    @OnEveryTransport
    void aHostNameIsLookedUpForBindAndForConnect(Rig rig) throws Exception {
        var server = Rig.await(echo(rig).bind("localhost", 0));
        assertThat(((InetSocketAddress) server.localAddress()).getAddress().isLoopbackAddress())
                .isTrue();
        assertThat(ask(rig, "localhost", server)).isEqualTo("hello");
    }

    @OnEveryTransport
    void aPortInUseFailsTheBindAndLeavesItsServerAlone(Rig rig) throws Exception {
        var server = Rig.bind(echo(rig));
        assertThatThrownBy(() -> Rig.await(echo(rig).bind(server.localAddress())))
                .cause()
                .isInstanceOf(BindException.class)
                .hasMessageContaining("" + server.port());
        assertThat(ask(rig, "127.0.0.1", server)).isEqualTo("hello");
    }

    @OnEveryTransport
    void aPortCanBeBoundAgainAsSoonAsItsServerHasClosed(Rig rig) throws Exception {
        var group = rig.group(builder -> builder.loops(2));
        var bootstrap = echo(rig.server(group, group));
        var server = Rig.bind(bootstrap);
        for (int i = 0; i < 20; i++) {
            assertThat(ask(rig, "127.0.0.1", server)).isEqualTo("hello");
            server.close();
            server = Rig.await(bootstrap.bind(server.localAddress()));
        }
    }

    @OnEveryTransport
    void attributesAreKeptByKeyAndByConnection(Rig rig) throws Exception {
        Attribute<String> user = Attribute.named("user");
        var connection = Accepted.lines(rig).channel().connection();
        assertThat(connection.get(user)).isNull();
        connection.set(user, "ada");
        assertThat(Rig.callOn(connection.loop(), () -> connection.get(user))).isEqualTo("ada");
        assertThat(connection.get(Attribute.<String>named("user"))).isNull();
        assertThat(Accepted.lines(rig).channel().connection().get(user)).isNull();
        Rig.await(rig.group().shutdown(Duration.ZERO));
        assertThat(connection.get(user)).isEqualTo("ada");
        connection.set(user, null);
        assertThat(connection.get(user)).isNull();
    }

    private static ServerBootstrap echo(Rig rig) {
        return echo(rig.server());
    }

    private static ServerBootstrap echo(ServerBootstrap bootstrap) {
        return bootstrap.pipeline(p -> p.handle(Channel::write));
    }

    private static Channel<String> connect(Rig rig, String host, Server server, Recorder<String, String> handler)
            throws Exception {
        return Rig.await(rig.client()
                .<String>pipeline(p -> p.add(Codecs.lines()).handle(handler))
                .connect(host, server.port()));
    }

    private static String ask(Rig rig, String host, Server server) throws Exception {
        var handler = new Recorder<String, String>();
        connect(rig, host, server, handler).write("hello");
        return handler.next();
    }

    private static void assumeIpv6() throws SocketException {
        assumeTrue(NetworkInterface.getByInetAddress(IPV6_LOOPBACK) != null, "this system has no IPv6 loopback");
    }

    private static void assertAddresses(Rig rig, InetAddress host) throws Exception {
        var handler = new Recorder<Buffer, Payload>();
        var server = Rig.await(rig.server().pipeline(p -> p.handle(handler)).bind(new InetSocketAddress(host, 0)));
        var client = connect(rig, host.getHostAddress(), server, new Recorder<>());
        Connection accepted = handler.channel().connection();
        client.abort();
        Rig.await(client.connection().closed());
        server.close();
        assertThat(server.port()).isPositive();
        assertThat(List.of(
                        server.localAddress(),
                        accepted.localAddress(),
                        client.connection().remoteAddress()))
                .containsOnly(new InetSocketAddress(host, server.port()));
        assertThat(accepted.remoteAddress()).isEqualTo(client.connection().localAddress());
        assertThat(accepted.remoteInetAddress().getAddress()).isEqualTo(host);
    }

    private static void assertServedBy(EventLoopGroup group, Rig rig, ServerBootstrap bootstrap) throws Exception {
        var server = Rig.bind(bootstrap.pipeline(p -> {
            EventLoop first = p.connection().loop();
            return p.add(Codecs.lines())
                    .handle((channel, _) -> channel.write(
                            first.inEventLoop()
                                    ? ""
                                            + group.loops()
                                                    .indexOf(
                                                            channel.connection().loop())
                                    : "moved"));
        }));
        Set<String> loops = new HashSet<>();
        for (int i = 0; i < 24; i++) {
            Socket socket = rig.connect(server);
            for (int round = 0; round < 3; round++) {
                Wire.write(socket, "where?\n");
                loops.add(Wire.readLine(socket));
            }
        }
        assertThat(loops).containsOnly("0", "1");
    }
}
