package io.gyre.contract.transport;

import static io.gyre.contract.support.Rig.LOOPBACK;
import static io.gyre.contract.support.Rig.await;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gyre.buffer.Bytes;
import io.gyre.channel.ChannelClosedException;
import io.gyre.channel.CloseReason.Kind;
import io.gyre.contract.support.Bulk;
import io.gyre.contract.support.HeldLoop;
import io.gyre.contract.support.OffLoop;
import io.gyre.contract.support.OnEveryTransport;
import io.gyre.contract.support.Rig;
import io.gyre.contract.support.Setup;
import io.gyre.loop.TransportKind;
import io.gyre.udp.Datagram;
import io.gyre.udp.DatagramException;
import io.gyre.udp.UdpBootstrap;
import io.gyre.udp.UdpChannel;
import io.gyre.udp.UdpHandler;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.net.SocketException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.DatagramChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** UDP against the JDK's sockets. No burst is more than a default receive buffer holds, so nothing is lost. */
class UdpTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);
    private static final InetAddress LOOPBACK_V6 = InetAddress.ofLiteral("::1");
    private static final UdpHandler ECHO = (channel, datagram) -> channel.write(datagram);
    private static final int BURST = 100;

    /** Notes datagrams, errors and room for output in the order in which they come. */
    private static class Inbox implements UdpHandler {
        final BlockingQueue<Object> events = new LinkedBlockingQueue<>();

        @Override
        public void onRead(UdpChannel channel, Datagram datagram) {
            events.add(datagram);
        }

        @Override
        public void onWritable(UdpChannel channel) {
            events.add("writable");
        }

        @Override
        public void onError(UdpChannel channel, Exception cause) {
            events.add(cause);
        }

        <T> T next(Class<T> type) throws InterruptedException {
            Object event = events.poll(Rig.PATIENCE_SECONDS, SECONDS);
            assertThat(event).isInstanceOf(type);
            return type.cast(event);
        }

        String nextText() throws InterruptedException {
            return next(Datagram.class).payload().text();
        }
    }

    @OnEveryTransport
    void datagramsOfEverySizeAreEchoedWholeInBothFamilies(Rig rig) throws Exception {
        assumeTrue(NetworkInterface.getByInetAddress(LOOPBACK_V6) != null, "this system has no IPv6");
        // Linux refuses a datagram whose fragments do not fit in the send buffer.
        var bootstrap = new UdpBootstrap(rig.group()).handle(ECHO);
        int dualPort = await(bootstrap.bind(0)).localAddress().getPort();
        for (InetAddress host : List.of(LOOPBACK, LOOPBACK_V6)) {
            UdpChannel single = await(bootstrap.bind(host.getHostAddress(), 0));
            assertThat(single.localAddress().getAddress()).isEqualTo(host);
            DatagramSocket peer = peer(rig, host);
            for (var server : List.of(single.localAddress(), new InetSocketAddress(host, dualPort))) {
                for (int size : new int[] {0, 1, 1500, host.equals(LOOPBACK) ? 65_507 : 65_527}) {
                    var datagram = new Datagram(Bulk.noise(size), server);
                    send(peer, datagram);
                    assertThat(receive(peer)).isEqualTo(datagram);
                }
            }
        }
        Rig.assertSleeps(rig.loop());
    }

    /** Only Linux has 127.0.0.2. The JDK cannot tell which address a datagram came to, and then the system chooses. */
    @OnEveryTransport
    @EnabledOnOs(OS.LINUX)
    void aReplyLeavesFromTheAddressThatWasAsked(Rig rig) throws Exception {
        var bootstrap = new UdpBootstrap(rig.group())
                .handle((channel, asked) -> channel.write(asked.reply(Bytes.of(String.valueOf(asked.localAddress())))));
        boolean nio = rig.setup.kind == TransportKind.NIO;
        DatagramSocket peer = peer(rig, LOOPBACK);
        for (UdpChannel server : List.of(await(bootstrap.bind(0)), await(bootstrap.bind("0.0.0.0", 0)))) {
            int port = server.localAddress().getPort();
            for (String host : List.of("127.0.0.2", "127.0.0.3", "127.0.0.1")) {
                send(peer, text("?", new InetSocketAddress(host, port)));
                assertThat(receive(peer))
                        .isEqualTo(
                                nio
                                        ? text("null", new InetSocketAddress(LOOPBACK, port))
                                        : text("/" + host, new InetSocketAddress(host, port)));
            }
            // No reply can leave from a broadcast address.
            send(peer, text("?", new InetSocketAddress("127.255.255.255", port)));
            assertThat(receive(peer).address()).isEqualTo(new InetSocketAddress(LOOPBACK, port));
        }
    }

    @OnEveryTransport
    @EnabledOnOs(OS.LINUX)
    void aPortIsSharedWithAProgramThatSetEitherOption(Rig rig) throws Exception {
        for (var option : List.of(StandardSocketOptions.SO_REUSEADDR, StandardSocketOptions.SO_REUSEPORT)) {
            try (var other = DatagramChannel.open(StandardProtocolFamily.INET)) {
                var address = (InetSocketAddress)
                        other.setOption(option, true).bind(ANY_PORT).getLocalAddress();
                assertThatThrownBy(() -> await(udp(rig, ECHO).bind(address))).hasCauseInstanceOf(BindException.class);
                assertThat(await(udp(rig, ECHO).reusePort(true).bind(address)).localAddress())
                        .isEqualTo(address);
            }
        }
    }

    @OnEveryTransport
    void aConnectedChannelTalksToItsPeerAlone(Rig rig) throws Exception {
        var inbox = new Inbox();
        DatagramSocket peer = peer(rig, LOOPBACK);
        DatagramSocket stranger = peer(rig, LOOPBACK);
        UdpChannel channel = await(udp(rig, inbox).connect(address(peer)));
        assertThat(channel.remoteAddress()).isEqualTo(address(peer));

        channel.write(Bytes.of("hello"));
        assertThat(receive(peer)).isEqualTo(text("hello", channel.localAddress()));
        send(stranger, text("unheard", channel.localAddress()));
        send(peer, text("", channel.localAddress()));
        assertThat(inbox.next(Datagram.class)).isEqualTo(text("", address(peer)));
        assertThatThrownBy(() -> await(channel.send(text("astray", address(stranger)))))
                .hasCauseInstanceOf(DatagramException.class)
                .hasMessageContaining("connected to");

        var empty = channel.send(text("", address(peer)));
        if (rig.setup.kind == TransportKind.NIO) {
            assertThatThrownBy(() -> await(empty)).hasMessageContaining("empty datagram");
        } else {
            assertThat(receive(peer).payload()).isEqualTo(Bytes.EMPTY);
        }
    }

    @OnEveryTransport
    void aClosedPortIsReportedAndTheChannelGoesOn(Rig rig) throws Exception {
        var inbox = new Inbox();
        DatagramSocket gone = peer(rig, LOOPBACK);
        InetSocketAddress port = address(gone);
        UdpChannel channel = await(udp(rig, inbox).connect(port));
        // Connected elsewhere, it refuses the channel as a closed port does, and no other process can take the port.
        gone.connect(port);
        await(channel.send(text("refused", port)));
        inbox.next(PortUnreachableException.class);

        channel.pauseReading();
        await(channel.send(text("refused", port)));
        Rig.assertSleeps(rig.loop());
        gone.connect(channel.localAddress());
        channel.write(Bytes.of("heard"));
        assertThat(receive(gone).payload().text()).isEqualTo("heard");
        inbox.next(PortUnreachableException.class);

        gone.close();
        channel.resumeReading();
        channel.write(Bytes.of("refused"));
        inbox.next(PortUnreachableException.class);
        assertThat(channel.isOpen()).isTrue();
    }

    @OnEveryTransport
    void aDatagramThatCannotBeSentFailsAloneInItsBatch(Rig rig) throws Exception {
        var inbox = new Inbox();
        DatagramSocket peer = peer(rig, LOOPBACK);
        UdpChannel channel = await(udp(rig, inbox).bind(ANY_PORT));
        List<Datagram> bad = List.of(
                text("unresolved", InetSocketAddress.createUnresolved("localhost", peer.getLocalPort())),
                text("wrong family", new InetSocketAddress(LOOPBACK_V6, peer.getLocalPort())),
                new Datagram(Bulk.noise(65_508), address(peer)),
                new Datagram(Bulk.noise(Bulk.MIB), address(peer)));
        var receipt = Rig.callOn(rig.loop(), () -> {
            for (Datagram datagram : bad) {
                channel.write(text("good", address(peer)));
                channel.write(datagram);
            }
            var failing = channel.send(bad.getFirst());
            channel.write(text("last", address(peer)));
            return failing;
        });
        for (Datagram datagram : bad) {
            assertThat(receive(peer).payload().text()).isEqualTo("good");
            var error = inbox.next(DatagramException.class);
            assertThat(error.address()).isEqualTo(datagram.address());
            assertThat(error).hasMessageContaining(datagram.payload().size() + " bytes");
        }
        assertThat(receive(peer).payload().text()).isEqualTo("last");
        assertThatThrownBy(() -> await(receipt)).hasMessageContaining("unresolved");
        assertThat(inbox.events).isEmpty();
        assertThatIllegalStateException().isThrownBy(() -> channel.write(Bytes.EMPTY));
    }

    @OnEveryTransport
    void aDatagramPastTheLimitIsReportedAndNeverDeliveredCut(Rig rig) throws Exception {
        var inbox = new Inbox();
        DatagramSocket peer = peer(rig, LOOPBACK);
        UdpChannel channel = await(udp(rig, inbox).maxDatagramBytes(4).bind(ANY_PORT));
        send(peer, text("12345", channel.localAddress()));
        send(peer, text("1234", channel.localAddress()));
        assertThat(inbox.next(DatagramException.class)).hasMessageContaining("5 bytes; maxDatagramBytes is 4");
        assertThat(inbox.nextText()).isEqualTo("1234");
    }

    @OnEveryTransport
    void aPauseHoldsInTheMiddleOfABatchAndEachDatagramKeepsItsSender(Rig rig) throws Exception {
        var inbox = new Inbox() {
            @Override
            public void onRead(UdpChannel channel, Datagram datagram) {
                super.onRead(channel, datagram);
                if (datagram.payload().text().equals("2")) {
                    channel.pauseReading();
                    throw new IllegalStateException("planted");
                }
            }
        };
        List<DatagramSocket> peers = List.of(peer(rig, LOOPBACK), peer(rig, LOOPBACK));
        UdpChannel channel = await(udp(rig, inbox).bind(ANY_PORT));
        var held = new HeldLoop(rig, rig.loop());
        for (int i = 0; i < BURST; i++) {
            send(peers.get(i / 3 % 2), text("" + i, channel.localAddress()));
        }
        held.release();
        for (int i = 0; i < BURST; i++) {
            assertThat(inbox.next(Datagram.class)).isEqualTo(text("" + i, address(peers.get(i / 3 % 2))));
            if (i == 2) {
                inbox.next(IllegalStateException.class);
                OffLoop.letLoopSettle(rig);
                assertThat(inbox.events).isEmpty();
                channel.resumeReading();
            }
        }
    }

    @OnEveryTransport
    void writesFromTwoThreadsKeepTheirOrderAndACloseSendsThem(Rig rig) throws Exception {
        DatagramSocket peer = peer(rig, LOOPBACK);
        var bootstrap = udp(rig, ECHO);
        UdpChannel channel = await(bootstrap.bind(ANY_PORT));
        assertThatThrownBy(() -> await(bootstrap.bind(channel.localAddress())))
                .hasCauseInstanceOf(BindException.class)
                .hasMessageContaining("port " + channel.localAddress().getPort());

        var posted = new CompletableFuture<Void>();
        rig.loop().execute(() -> {
            posted.join();
            channel.write(text("" + (BURST - 1), address(peer)));
            channel.close();
        });
        for (int i = 0; i < BURST - 1; i++) {
            channel.write(text("" + i, address(peer)));
        }
        posted.complete(null);
        for (int i = 0; i < BURST; i++) {
            assertThat(receive(peer).payload().text()).isEqualTo("" + i);
        }
        assertThat(await(channel.closed()).isOrderly()).isTrue();
        assertThat(channel.write(text("late", address(peer)))).isFalse();
        assertThatThrownBy(() -> await(channel.send(text("late", address(peer)))))
                .hasCauseInstanceOf(ChannelClosedException.class);
    }

    @Test
    void aWriteThatRacesWithACloseIsSentOrRefused() throws Exception {
        var rig = new Rig(Setup.NIO);
        var datagram = text("", address(peer(rig, LOOPBACK)));
        var bootstrap = udp(rig, ECHO);
        for (int round = 0; round < 300; round++) {
            UdpChannel channel = await(bootstrap.bind(ANY_PORT));
            var closer = channel.send(datagram).thenRun(channel::close);
            CompletableFuture<Void> lastAccepted = closer;
            for (int i = 0; i < BURST && channel.isOpen(); i++) {
                var receipt = channel.send(datagram);
                lastAccepted = receipt.isCompletedExceptionally() ? lastAccepted : receipt;
            }
            await(lastAccepted);
            assertThat(await(channel.closed()).isOrderly()).isTrue();
        }
    }

    @OnEveryTransport
    void aFullQueueRefusesWritesAndAShutdownSendsWhatItHolds(Rig rig) throws Exception {
        var inbox = new Inbox();
        DatagramSocket peer = peer(rig, LOOPBACK);
        var bootstrap = udp(rig, inbox).maxQueuedOutputBytes(3 * (36 + 64));
        UdpChannel channel = await(bootstrap.bind(ANY_PORT));
        var datagram = new Datagram(Bulk.noise(36), address(peer));

        var held = new HeldLoop(rig, rig.loop());
        for (int i = 0; i < 3; i++) {
            assertThat(channel.isWritable()).isEqualTo(i < 2);
            assertThat(channel.write(datagram)).isTrue();
        }
        assertThat(channel.write(datagram)).isFalse();
        assertThatThrownBy(() -> await(channel.send(datagram))).hasMessageContaining("maxQueuedOutputBytes (300)");
        held.release();
        assertThat(inbox.next(String.class)).isEqualTo("writable");

        channel.write(text("last", address(peer)));
        await(rig.group().shutdown(Duration.ofSeconds(Rig.PATIENCE_SECONDS)));
        for (int i = 0; i < 3; i++) {
            assertThat(receive(peer).payload()).isEqualTo(datagram.payload());
        }
        assertThat(receive(peer).payload().text()).isEqualTo("last");
        assertThat(await(channel.closed()).kind()).isEqualTo(Kind.SHUTDOWN);
        assertThatThrownBy(() -> await(bootstrap.bind(ANY_PORT))).hasCauseInstanceOf(SocketException.class);
    }

    @OnEveryTransport
    void aMulticastReachesTheSocketsThatAreInItsGroup(Rig rig) throws Exception {
        var via = NetworkInterface.getByInetAddress(LOOPBACK);
        var group = InetAddress.ofLiteral("239.255.77.1");
        var otherGroup = InetAddress.ofLiteral("239.255.77.2");
        var staying = new Inbox();
        var leaving = new Inbox();
        var bootstrap = udp(rig, ECHO).multicastInterface(via).multicastHops(0);
        UdpChannel sender = await(bootstrap.bind(ANY_PORT));
        UdpChannel dual = await(bootstrap.reusePort(true).handle(staying).bind(0));
        int port = dual.localAddress().getPort();
        UdpChannel v4 = await(bootstrap.handle(leaving).bind("0.0.0.0", port));

        for (UdpChannel member : List.of(dual, v4, v4)) {
            await(member.joinGroup(group, via));
        }
        sender.write(text("both", new InetSocketAddress(group, port)));
        assertThat(staying.next(Datagram.class)).isEqualTo(text("both", sender.localAddress()));
        assertThat(leaving.nextText()).isEqualTo("both");

        await(v4.leaveGroup(group, via));
        await(v4.joinGroup(otherGroup, via));
        sender.write(text("one", new InetSocketAddress(group, port)));
        sender.write(text("other", new InetSocketAddress(otherGroup, port)));
        assertThat(staying.nextText()).isEqualTo("one");
        assertThat(leaving.nextText()).isEqualTo("other");

        assertThatIllegalArgumentException().isThrownBy(() -> v4.joinGroup(LOOPBACK, via));
        v4.close();
        await(v4.closed());
        assertThatThrownBy(() -> await(v4.joinGroup(group, via))).hasMessageContaining("closed");
    }

    private static UdpBootstrap udp(Rig rig, UdpHandler handler) {
        var bootstrap = new UdpBootstrap(rig.group()).handle(handler);
        return rig.setup.cramped ? bootstrap.sendBufferBytes(4096) : bootstrap;
    }

    private static DatagramSocket peer(Rig rig, InetAddress host) throws IOException {
        var socket = rig.closeLater(new DatagramSocket(0, host));
        socket.setSoTimeout(Rig.PATIENCE_SECONDS * 1000);
        return socket;
    }

    private static InetSocketAddress address(DatagramSocket socket) {
        return (InetSocketAddress) socket.getLocalSocketAddress();
    }

    private static Datagram text(String text, InetSocketAddress address) {
        return new Datagram(Bytes.of(text), address);
    }

    private static void send(DatagramSocket socket, Datagram datagram) throws IOException {
        socket.send(new DatagramPacket(
                datagram.payload().toArray(), datagram.payload().size(), datagram.address()));
    }

    private static Datagram receive(DatagramSocket socket) throws IOException {
        var packet = new DatagramPacket(new byte[65_536], 65_536);
        socket.receive(packet);
        return new Datagram(
                Bytes.copyOf(packet.getData(), 0, packet.getLength()), (InetSocketAddress) packet.getSocketAddress());
    }
}
