package io.gyre.contract.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gyre.channel.CloseReason;
import io.gyre.codec.Codecs;
import io.gyre.contract.support.Internals;
import io.gyre.contract.support.Loops;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.loop.EventLoopGroup;
import io.gyre.spi.transport.Dial;
import io.gyre.udp.Datagram;
import io.gyre.udp.UdpBootstrap;
import io.gyre.udp.UdpChannel;
import io.gyre.udp.UdpHandler;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.net.ConnectException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

/** The system may give a client the very port that it dials, if that is free. A transport that always does shows it. */
class SelfConnectTest {
    private final Rig rig = new Rig(Setup.NIO);

    @Test
    void aTcpConnectToItselfFailsAndLeavesThePortFree() throws Exception {
        InetSocketAddress address;
        try (var free = new ServerSocket(0, 1, Rig.LOOPBACK)) {
            address = (InetSocketAddress) free.getLocalSocketAddress();
        }
        var group = groupThat((real, method, arguments) -> {
            if (!method.getName().equals("connect")) {
                return method.invoke(real, arguments);
            }
            var channel = SocketChannel.open().bind(address);
            channel.connect(address);
            rig.closeLater(channel);
            var socket = socketOf(channel);
            groups.getFirst().next().execute(() -> ((Dial.Events) arguments[2]).onConnected(socket));
            return (Dial) () -> {};
        });
        var client = rig.client(group).pipeline(p -> p.add(Codecs.lines()).handle((_, _) -> {}));
        assertThatThrownBy(() -> Rig.await(client.connect(address)))
                .hasCauseInstanceOf(ConnectException.class)
                .hasMessageContaining("refused");
        try (var server = new ServerSocket()) {
            server.setReuseAddress(false);
            server.bind(address);
        }
    }

    @Test
    void aUdpSocketThatGotItsPeersPortTakesAnother() throws Exception {
        InetSocketAddress address;
        try (var free = new DatagramSocket(0, Rig.LOOPBACK)) {
            address = (InetSocketAddress) free.getLocalSocketAddress();
        }
        var opened = new AtomicInteger();
        var group = groupThat((real, method, arguments) -> {
            if (method.getName().equals("openDatagrams") && opened.getAndIncrement() == 0) {
                arguments[0] = address;
            }
            return method.invoke(real, arguments);
        });
        var closes = new AtomicInteger();
        UdpChannel channel = Rig.await(new UdpBootstrap(group)
                .handle(new UdpHandler() {
                    @Override
                    public void onRead(UdpChannel channel, Datagram datagram) {}

                    @Override
                    public void onClose(UdpChannel channel, CloseReason reason) {
                        closes.incrementAndGet();
                    }
                })
                .connect(address));
        assertThat(channel.localAddress()).isNotEqualTo(address);
        group.close();
        assertThat(closes).hasValue(1);
    }

    private final List<EventLoopGroup> groups = new ArrayList<>();

    private EventLoopGroup groupThat(InvocationHandler intercept) {
        groups.add(rig.group(builder -> Internals.withTransport(builder, Loops.intercepted(rig, intercept))));
        return groups.getFirst();
    }

    private static io.gyre.spi.transport.Socket socketOf(SocketChannel channel) {
        return (io.gyre.spi.transport.Socket) Proxy.newProxyInstance(
                Dial.class.getClassLoader(),
                new Class<?>[] {io.gyre.spi.transport.Socket.class},
                (_, method, _) -> switch (method.getName()) {
                    case "localAddress" -> channel.getLocalAddress();
                    case "remoteAddress" -> channel.getRemoteAddress();
                    default -> {
                        channel.setOption(
                                        StandardSocketOptions.SO_LINGER,
                                        method.getName().equals("reset") ? 0 : -1)
                                .close();
                        yield null;
                    }
                });
    }
}
